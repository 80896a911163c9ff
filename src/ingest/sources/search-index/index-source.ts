import { digestOf } from '../../../core/model/digest.js';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';
import { isoTime } from '../../../core/model/time.js';
import { DAY, MINUTE, SECOND } from '../../../core/model/units.js';
import { counted, spokenSeconds } from '../../../core/model/wording.js';
import type { Engine } from '../../../core/read/stream-reader.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import { repeat } from '../../../runtime/waiting.js';
import { BrokenFeed, type Intake, type Source, type SourceState } from '../source.js';
import { Supervisor } from '../supervisor.js';
import { streamsIn } from './indexed-lines.js';
import { IndexedStreams } from './indexed-streams.js';
import type { LogIndex, Period } from './log-index.js';

export interface IndexSourceContext {
  index: LogIndex;
  engine: Engine;
  /** Where it starts, the first time. */
  since: number | undefined;
  /** How far behind the newest document others are looked for. */
  lateMs: number;
  log: Log;
  clock: Clock;
}

/** What is known of the documents that have one time field. */
interface Watch {
  /** The documents in each span of the recent past. Null until the history has been read. */
  counts: Map<number, number> | null;
  /** The day before those spans, as it was last counted. */
  before?: { period: Period; count: number };
}

const POLL_MS = 2 * SECOND;
const SPAN_MS = 5 * SECOND;
const SURVEY_MS = MINUTE;

/**
 * Follows an index. Documents arrive in any order, so each look counts them by spans of a few seconds, and reads the
 * spans whose counts have changed. Each stream's cursor tells which of their lines are new.
 */
export class IndexSource implements Source {
  readonly state: SourceState;
  readonly supervisor: Supervisor;
  private watches = new Map<string, Watch>();
  private surveyAt = 0;

  constructor(private readonly context: IndexSourceContext) {
    this.state = { description: context.index.description, matched: null, streams: 0, trouble: null };
    this.supervisor = new Supervisor(context.log, context.clock);
  }

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    const { index, lateMs, clock } = this.context;
    const load = (): IndexedStreams => new IndexedStreams(intake, lateMs + 2 * SPAN_MS, clock);
    let streams = load();
    const look = async (): Promise<void> => {
      try {
        if (clock.now() >= this.surveyAt) await this.survey(intake);
        for (const [field, watch] of this.watches) await this.look(field, watch, intake, streams, stop);
        await streams.tick();
        Object.assign(this.state, { matched: streams.size, streams: streams.size, trouble: null });
      } catch (error) {
        // An index that is still to be made is looked for again, as a server that is away is.
        if (error instanceof StagewatchError) this.state.trouble = messageOf(error);
        if (error instanceof BrokenFeed) streams = load();
        for (const watch of this.watches.values()) watch.counts = null;
        throw error;
      }
    };
    await repeat(`read ${index.description}`, look, POLL_MS, this.context, stop).finally(() => index.close());
  }

  private async look(
    field: string,
    watch: Watch,
    intake: Intake,
    streams: IndexedStreams,
    stop: AbortSignal,
  ): Promise<void> {
    const { index, engine, clock } = this.context;
    const name = this.cursorName(field);
    // One document with a wild date must not carry the cursor past all that is still to come.
    const until = clock.now() + MINUTE;
    const read = async (period: Period): Promise<void> => {
      for await (const page of index.pages(field, period)) {
        await streams.add(streamsIn(page, engine).streams);
        const newest = page.at(-1)?.ms ?? 0;
        if (newest > (this.newest(field, intake) ?? -Infinity)) await intake.stream(name).commit({ newest });
        this.state.matched = this.state.streams = streams.size;
        if (stop.aborted) return;
      }
    };

    if (watch.counts === null) await read({ since: this.start(field, intake), until });
    const [since, newest = -Infinity] = [this.start(field, intake), this.newest(field, intake)];
    // Counting comes first, so that a document which arrives during the reading changes the next count.
    const counts = await index.histogram(field, { since, until }, SPAN_MS);
    for (const [start, count] of counts) {
      if (watch.counts?.get(start) === count || stop.aborted) continue;
      const isNewest = start + SPAN_MS > newest;
      await read({ since: Math.max(start, since ?? start), until: isNewest ? until : start + SPAN_MS });
      if (isNewest) break;
    }
    watch.counts = counts;
  }

  /** Finds the time fields that are in use, and any documents that came too late to be read. */
  private async survey(intake: Intake): Promise<void> {
    const { index, since: first = -Infinity, lateMs, log, clock } = this.context;
    const watches = new Map<string, Watch>();
    for (const field of await index.timeFields()) {
      const [watch = { counts: null }, until] = [this.watches.get(field), this.start(field, intake)];
      const { before } = watch;
      const missed = before === undefined ? 0 : (await index.count(field, before.period)) - before.count;
      if (missed > 0)
        log.warn(
          {},
          `${counted(missed, 'document')} reached ${index.description} over ${spokenSeconds(lateMs / SECOND)} late, and went unread. ` +
            `Raise from_late_s, and run \`stagewatch ingest --from-index\` with --since ${isoTime(before?.period.since ?? null) ?? ''}.`,
        );
      if (watch.counts !== null && until !== undefined) {
        const period = { since: Math.max(first, until - DAY), until };
        watch.before = { period, count: await index.count(field, period) };
      }
      watches.set(field, watch);
    }
    [this.watches, this.surveyAt] = [watches, clock.now() + SURVEY_MS];
  }

  private start(field: string, intake: Intake): number | undefined {
    const { since, lateMs } = this.context;
    const newest = this.newest(field, intake);
    // A moving `since`, such as 7d, must not skip what came while the service was stopped.
    if (newest === undefined) return since;
    const start = Math.floor((newest - lateMs) / SPAN_MS) * SPAN_MS;
    return since !== undefined && since <= newest ? Math.max(since, start) : start;
  }

  private newest(field: string, intake: Intake): number | undefined {
    return (intake.cursor(this.cursorName(field)) as { newest: number } | undefined)?.newest;
  }

  private cursorName(field: string): string {
    return `index-cursor:${digestOf(this.context.index.description, 16)}:${field}`;
  }
}
