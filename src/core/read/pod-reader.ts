import type { Line, Origin } from '../model/lines.js';
import type { Notice } from '../model/statements.js';
import { entriesOf } from '../parse/entries.js';
import { padded } from '../parse/placer.js';
import { type OpenKey, PrivateKeyMask } from '../parse/private-keys.js';
import { maskSecrets } from '../parse/secrets.js';
import { fromJsonLogger } from '../unwrap/envelopes.js';
import { type Reading, type StreamChanges, StreamReader, type StreamState } from './stream-reader.js';

export interface PodState {
  origin: Origin;
  stream: StreamState;
  afterBlank: boolean;
  openKey?: OpenKey | undefined;
}

export type PodChanges = Omit<PodState, 'stream'> & { stream: StreamChanges };

/** Reads a container's lines, which come with their times and positions. */
export class PodReader {
  private readonly reader: StreamReader;
  private readonly keys: PrivateKeyMask;
  private afterBlank: boolean;

  constructor(
    stream: string,
    private readonly origin: Origin,
    private readonly reading: Reading,
    saved?: PodState,
  ) {
    this.reader = new StreamReader(stream, origin, reading, saved?.stream);
    this.keys = new PrivateKeyMask(saved?.openKey);
    this.afterBlank = saved?.afterBlank ?? false;
  }

  /** Valid right after `publish`. */
  get state(): PodState {
    return {
      origin: this.origin,
      stream: this.reader.state,
      afterBlank: this.afterBlank,
      openKey: this.keys.open,
    };
  }

  save(isWhole: boolean): PodChanges {
    return { ...this.state, stream: this.reader.save(isWhole) };
  }

  push(line: Line, position: string): void {
    const entries = entriesOf(this.keys.mask(fromJsonLogger(line)), this.reading.grammar, this.afterBlank);
    this.afterBlank = entries.length === 0;
    for (const [index, entry] of entries.entries()) {
      this.reader.push(entry, index === 0 ? position : `${position}.${padded(index, 5)}`);
    }
  }

  notice(statement: Notice, text: string, time: number | null, position: string): void {
    const body = maskSecrets(text);
    this.reader.push({ text: body, body, statement, time, job: null }, position);
  }

  tick(silentMs: number): void {
    this.reader.tick(silentMs);
  }

  publish(): void {
    this.reader.publish();
  }

  end(clean: boolean): void {
    this.reader.end({ type: 'exit', clean });
  }

  /** No more of its log is at hand, though the container may have gone on. */
  endCopy(now: number): void {
    this.reader.end({ type: 'end_of_copy', now });
  }
}
