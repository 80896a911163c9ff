import { crc32 } from 'node:zlib';

export const START_BYTES = 256;
/** Large enough to cover a saved page's header, which may be the only difference between two copies. */
export const HEAD_BYTES = 16 * 1024;
export const TAIL_BYTES = 1024;

/** The first and the latest bytes that were read. Checksums are made from these, as the file itself may have changed. */
export class Trail {
  private readonly latest: { from: number; bytes: Buffer }[];

  constructor(
    public end: number,
    private head: Buffer,
    tail: Buffer,
  ) {
    this.latest = [{ from: end - tail.length, bytes: tail }];
  }

  /** `at` will be asked for no offset that is more than `reach` before the end. */
  add(bytes: Buffer, reach: number): void {
    const room = HEAD_BYTES - this.head.length;
    if (room > 0) this.head = Buffer.concat([this.head, bytes.subarray(0, room)]);
    this.latest.push({ from: this.end, bytes });
    this.end += bytes.length;
    while ((this.latest[1]?.from ?? Infinity) <= this.end - reach - TAIL_BYTES) this.latest.shift();
  }

  at(offset: number): { offset: number; start: number; ends: number } {
    const head = this.head.subarray(0, offset);
    const tail = this.latest.map(({ from, bytes }) =>
      bytes.subarray(Math.max(0, offset - TAIL_BYTES - from), Math.max(0, offset - from)),
    );
    return {
      offset,
      start: crc32(head.subarray(0, START_BYTES)),
      ends: crc32(Buffer.concat([head, ...tail])),
    };
  }
}
