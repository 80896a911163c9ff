import { DAY, SECOND } from '../../../core/model/units.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Intake } from '../source.js';
import { INDEXED, type IndexedStream } from './indexed-lines.js';

type Cursor = {
  /** When its latest line was read, and that line's own time. */
  readAt: number;
  lastMs: number;
  /** All lines up to this time count as read. */
  settledMs: number;
  /** The lines after it that have been read, each as its time and its fingerprint. */
  recent: string[];
};

interface Quiet extends Pick<Cursor, 'readAt' | 'lastMs'> {
  /** Its reader is next told of the silence once that has lasted this long. */
  dueMs: number;
}

const MOST_RECENT = 5000;
const FIRST_TICK_MS = SECOND;
const TICK_GROWTH = 1.25;
/** By now a stream's stages have been closed, and can no longer be corrected. */
const FORGET_MS = 3 * DAY;

/** Takes each line of a followed index into the journal once, however often it is fetched. */
export class IndexedStreams {
  private readonly streams = new Map<string, Quiet>();
  /** The time that reading has got to. */
  private reachedMs = -Infinity;

  constructor(
    private readonly intake: Intake,
    private readonly rememberedMs: number,
    private readonly clock: Clock,
  ) {
    for (const name of intake.names(INDEXED)) this.note(name, intake.cursor(name) as Cursor);
  }

  get size(): number {
    return this.streams.size;
  }

  async add(streams: IndexedStream[]): Promise<void> {
    for (const { name, origin, lines } of streams) {
      const before = this.intake.cursor(name) as Cursor | undefined;
      const seen = new Set(before?.recent);
      const fresh = lines.filter(
        ({ ms, fingerprint }) => ms > (before?.settledMs ?? -Infinity) && !seen.has(`${ms} ${fingerprint}`),
      );
      if (fresh.length === 0) continue;
      for (const { ms, fingerprint } of fresh) seen.add(`${ms} ${fingerprint}`);
      const cursor = this.cursorOf([...seen].sort(), before?.settledMs ?? 0);
      await this.intake.addLines(name, origin, fresh, cursor);
      this.note(name, cursor);
    }
    this.reachedMs = Math.max(...streams.map(({ lines }) => lines.at(-1)?.ms ?? -Infinity));
    await this.tick();
  }

  /** Lets time pass for quiet streams. While history is read, the index's own times tell how long they were quiet. */
  async tick(): Promise<void> {
    const { intake, streams } = this;
    for (const [name, stream] of streams) {
      const silentMs = Math.max(
        this.clock.now() - stream.readAt,
        this.reachedMs - stream.lastMs - this.rememberedMs,
      );
      if (silentMs < stream.dueMs) continue;
      const feed = intake.stream(name);
      if (feed.idle(silentMs)) await feed.commit(intake.cursor(name) ?? null);
      stream.dueMs = silentMs * TICK_GROWTH;
      // Its cursor is needed for as long as its lines may be fetched again.
      if (this.reachedMs - stream.lastMs < FORGET_MS + this.rememberedMs) continue;
      await intake.forget(name);
      streams.delete(name);
    }
  }

  private cursorOf(read: string[], settledBefore: number): Cursor {
    const msAt = (at: number): number => Number.parseInt(read.at(at) ?? '0');
    const lastMs = msAt(-1);
    const settledMs = Math.max(settledBefore, lastMs - this.rememberedMs, msAt(-MOST_RECENT - 1));
    const recent = read.filter((line) => Number.parseInt(line) > settledMs);
    return { readAt: this.clock.now(), lastMs, settledMs, recent };
  }

  private note(name: string, { readAt, lastMs }: Cursor): void {
    this.streams.set(name, { readAt, lastMs, dueMs: FIRST_TICK_MS });
  }
}
