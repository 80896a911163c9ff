const DOCKER_PART_BYTES = 16_384;
const HEAD_BYTES = 48;
const STAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d) /;
const CRI_HEAD = new RegExp(`${STAMP.source}(stdout|stderr) ([FP]) `);
/** The first bytes of a UTF-8 character without its last, read as Latin-1. */
const OPEN_CHARACTER = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;

/** Container runtimes cut long lines by bytes, even inside a character. So their cuts are mended before decoding. */
export class RuntimeCuts {
  /** By output stream, the bytes of a character that the next CRI record completes. */
  private readonly open = new Map<string, Buffer>();

  decode(bytes: Buffer, start: number, end: number): string {
    const mayBeCut = this.open.size > 0 || (bytes[end - 1] ?? 0) >= 0x80 || end - start > DOCKER_PART_BYTES;
    return mayBeCut ? this.mended(bytes.subarray(start, end)).toString() : bytes.toString('utf8', start, end);
  }

  private mended(line: Buffer): Buffer {
    const [head, output = '', flag] = CRI_HEAD.exec(line.toString('latin1', 0, HEAD_BYTES)) ?? [];
    if (head === undefined) return withoutRepeatedStamps(line);
    const before = this.open.get(output);
    this.open.delete(output);
    const whole = before
      ? Buffer.concat([line.subarray(0, head.length), before, line.subarray(head.length)])
      : line;
    const open =
      flag === 'P' ? OPEN_CHARACTER.exec(whole.toString('latin1', whole.length - 3))?.[0] : undefined;
    if (open === undefined) return whole;
    this.open.set(output, Buffer.from(open, 'latin1'));
    return whole.subarray(0, -open.length);
  }
}

/** `docker logs --timestamps` prints a time again after each 16 KiB of one line. */
function withoutRepeatedStamps(line: Buffer): Buffer {
  const stampAt = (at: number): number =>
    STAMP.exec(line.toString('latin1', at, at + HEAD_BYTES))?.[0].length ?? 0;
  if (line.length <= DOCKER_PART_BYTES || stampAt(0) === 0) return line;
  const parts: Buffer[] = [];
  let [from, cut] = [0, stampAt(0) + DOCKER_PART_BYTES];
  for (; stampAt(cut) > 0; cut = from + DOCKER_PART_BYTES) {
    parts.push(line.subarray(from, cut));
    from = cut + stampAt(cut);
  }
  return Buffer.concat([...parts, line.subarray(from)]);
}
