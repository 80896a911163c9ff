import type { PushedStream } from '../model/lines.js';
import { containerName, originOfPod, type PodNaming } from '../model/pods.js';
import { fromJsonLogger } from './envelopes.js';
import { splitLines } from './pushed-text.js';
import { fromOwnLine } from './records.js';

/** Sorts out the records of a push that have a pod and a time. These tell a line's place, however it was batched. */
export class PushedRecords {
  private readonly byContainer = new Map<string, PushedStream>();

  constructor(
    private readonly naming: PodNaming | undefined,
    /** Containers whose lines are read as text already. They go on so, or their open stages would be split. */
    private readonly asText: Set<string>,
  ) {}

  get streams(): PushedStream[] {
    return [...this.byContainer.values()];
  }

  /** Takes the records out of some whole lines, and returns the rest. */
  take(piece: Buffer): Buffer {
    if (piece.indexOf('{') !== 0 && !piece.includes('\n{')) return piece;
    let [rest, wasCut] = ['', false];
    splitLines(piece, (text, cut) => {
      if (cut || wasCut || !this.add(text)) rest += cut ? text : `${text}\n`;
      wasCut = cut;
    });
    return Buffer.from(rest);
  }

  private add(line: string): boolean {
    const { pod, time, text, level, tag, output, isPart } =
      fromOwnLine(line) ?? fromJsonLogger({ text: line, time: null });
    if (pod === undefined || time === null) return false;
    const name = containerName(pod);
    if (this.asText.has(name)) return false;
    const stream = this.byContainer.get(name) ?? { name, origin: originOfPod(pod, this.naming), records: [] };
    this.byContainer.set(name, stream);
    stream.records.push({ text, nanos: BigInt(Math.round(time * 1000)) * 1000n, level, tag, output, isPart });
    return true;
  }
}
