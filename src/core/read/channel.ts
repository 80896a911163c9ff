import type { Entry, Line, Origin, Place } from '../model/lines.js';
import { entriesOf } from '../parse/entries.js';
import { Placer, type PlacerState } from '../parse/placer.js';
import { type OpenKey, PrivateKeyMask } from '../parse/private-keys.js';
import type { ApiResponse } from '../unwrap/api-responses.js';
import { type Reading, type StreamChanges, StreamReader, type StreamState } from './stream-reader.js';

export interface ChannelState {
  origin: Origin;
  placer: PlacerState;
  stream: StreamState | null;
  afterBlank: boolean;
  openKey?: OpenKey | undefined;
  redraws: Redraws | null;
}

export type ChannelChanges = Omit<ChannelState, 'stream'> & { stream: StreamChanges | null };

/** The lines that seem to redraw the bar of the line before them. */
interface Redraws {
  label: string;
  lines: string[];
}

const MOST_REDRAWS = 128;

/** Reads the lines that one pod wrote in a document. Each saved page among them is a separate stream. */
export class Channel {
  /** Its document sets this, and clears it as it saves. */
  isUnsaved = true;
  private readonly placer: Placer;
  private reader: StreamReader | null;
  private readonly keys: PrivateKeyMask;
  private afterBlank: boolean;
  private redraws: Redraws | null;

  constructor(
    name: string,
    private readonly origin: Origin,
    private readonly reading: Reading,
    saved?: ChannelState,
  ) {
    this.placer = new Placer((entry, place) => this.read(entry, place), name, saved?.placer);
    const stream = saved?.stream ?? null;
    this.reader = stream === null ? null : new StreamReader(stream.fold.stream, origin, reading, stream);
    this.keys = new PrivateKeyMask(saved?.openKey);
    this.afterBlank = saved?.afterBlank ?? false;
    this.redraws = saved?.redraws ?? null;
  }

  get state(): ChannelState {
    const { origin, placer, reader, afterBlank, redraws } = this;
    return {
      origin,
      placer: placer.state,
      stream: reader?.state ?? null,
      afterBlank,
      redraws,
      openKey: this.keys.open,
    };
  }

  save(isWhole: boolean): ChannelChanges {
    return { ...this.state, stream: this.reader?.save(isWhole) ?? null };
  }

  /** Half of a page's lines are progress frames. Collecting them and parsing them together halves their cost. */
  takesAsRedraw(text: string): boolean {
    const { redraws } = this;
    if (redraws === null || !text.endsWith(']') || !text.startsWith(redraws.label)) return false;
    if (redraws.lines.push(text) === MOST_REDRAWS) this.readRedraws();
    return true;
  }

  push(line: Line): void {
    this.readRedraws();
    const entries = this.readLine(line);
    const first = entries[0];
    const isBareFrame =
      first?.statement.kind === 'progress' &&
      entries.length === 1 &&
      first.text === first.body &&
      first.time === null;
    const label =
      isBareFrame && this.placer.state.isPage ? first.text.slice(0, first.text.indexOf(':') + 1) : '';
    this.redraws = label === '' ? null : { label, lines: [] };
  }

  pushResponse({ fields, lines }: ApiResponse): void {
    const text = JSON.stringify(fields);
    this.placer.pushResponseHeader(
      { text, body: text, statement: { kind: 'header', fields }, job: null, time: null },
      fields,
    );
    for (const line of lines) this.readLine(line);
  }

  idle(name: string, silentMs: number): void {
    this.readRedraws();
    // A header may go on in the very next push.
    if (silentMs > 0 || this.placer.state.header === null) this.placer.release(name);
    this.reader?.tick(silentMs);
  }

  nextFile(name: string): void {
    this.readRedraws();
    this.redraws = null;
    this.placer.nextFile(name);
  }

  gap(name: string, reason: string, text: string, isSuspicion: boolean): void {
    this.readRedraws();
    this.placer.release(name);
    if (isSuspicion && this.placer.state.isPage) return;
    const time = this.reader?.state.fold.lastTime ?? null;
    this.placer.placeGap(name, { text, body: text, statement: { kind: 'gap', reason }, job: null, time });
  }

  publish(): void {
    this.reader?.publish();
  }

  end(now: number): void {
    this.readRedraws();
    this.placer.release();
    this.reader?.end({ type: 'end_of_copy', now });
  }

  private readRedraws(): void {
    if (this.redraws?.lines.length)
      this.readLine({ text: this.redraws.lines.splice(0).join('\n'), time: null });
  }

  private readLine(line: Line): Entry[] {
    const entries = entriesOf(this.keys.mask(line), this.reading.grammar, this.afterBlank);
    this.afterBlank = entries.length === 0;
    for (const entry of entries) this.placer.push(entry);
    return entries;
  }

  private read(entry: Entry, { stream, position, startsOver }: Place): void {
    if (this.reader === null || startsOver === true) {
      this.reader?.end({ type: 'end_of_copy', now: 0 });
      this.reader = new StreamReader(stream, this.origin, this.reading);
    }
    this.reader.push(entry, position, stream);
  }
}
