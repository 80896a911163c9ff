import { DoubtTally } from '../core/attribution/doubt.js';
import { dropOldest } from '../core/model/collections.js';
import type { LogEvent } from '../core/model/events.js';
import { LIMITS } from '../core/model/limits.js';
import type { Observation, Quote } from '../core/model/observations.js';
import type { Measurement } from '../core/model/timeline.js';
import { SECOND } from '../core/model/units.js';
import { firstLine } from '../core/model/wording.js';
import type { Status } from './status.js';

export interface LineCounts {
  lines: number;
  unknown: number;
}

export interface UnknownTrend {
  recent: LineCounts;
  earlier: LineCounts;
  examples: Quote[];
}

const MOST_STREAMS = 200;
const TROUBLE_MS = 30 * SECOND;
const KEPT_SECONDS = 3600;

/** Counts what has been read since the start. */
export class IngestCounters {
  private refusal: { why: string | null; at: number } = { why: null, at: 0 };
  private readonly total: LineCounts = { lines: 0, unknown: 0 };
  private gaps = 0;
  private readonly failedRequests: Status['failed_requests'] = { stress_check: 0, response: 0, probe: 0 };
  private lag_s: number | null = null;
  private readonly streams = new Map<string, Status['streams'][number]>();
  private readonly bySecond = new Map<number, LineCounts>();
  private readonly doubt = new DoubtTally();
  private examples: Quote[] = [];

  get figures(): Pick<
    Status,
    'streams' | 'doubt' | 'lines' | 'unknown_lines' | 'gaps' | 'failed_requests' | 'lag_s'
  > {
    const { total, gaps, lag_s } = this;
    return {
      streams: [...this.streams.values()].reverse(),
      doubt: this.doubt.doubts,
      lines: total.lines,
      unknown_lines: total.unknown,
      gaps,
      failed_requests: { ...this.failedRequests },
      lag_s,
    };
  }

  /** Why the journal took no lines when it was last asked to. It lapses, because a service that is not ready gets no push that could clear it. */
  journalTrouble(now: number): string | null {
    return now - this.refusal.at < TROUBLE_MS ? this.refusal.why : null;
  }

  noteJournal(why: string | null, at: number): void {
    this.refusal = { why, at };
  }

  /** `counts` leaves out events that may still grow, which `events` holds each time that they do. */
  count(source: string, events: LogEvent[], counts: LineCounts, now: number): void {
    const last = events.at(-1);
    if (last === undefined) return;
    const second = this.bySecond.get(Math.floor(now / SECOND)) ?? { lines: 0, unknown: 0 };
    this.bySecond.set(Math.floor(now / SECOND), second);
    for (const sum of [this.total, second]) {
      sum.lines += counts.lines;
      sum.unknown += counts.unknown;
    }
    for (const { kind, data } of events) {
      if (kind === 'gap') this.gaps++;
      else if (kind === 'request_failure') this.failedRequests.response++;
      else if (kind === 'stress_response' && data.result !== 'healthy') this.failedRequests.stress_check++;
    }
    const unknown = events.findLast(({ kind }) => kind === 'unknown');
    if (unknown !== undefined) {
      const example = {
        event: unknown.id,
        time: unknown.time,
        text: firstLine(unknown.message, LIMITS.quoteChars),
      };
      this.examples = [...this.examples.slice(1 - LIMITS.quotes), example];
    }

    const lag_s =
      last.time_source === 'observed' ? Math.max(0, now - Date.parse(last.time ?? '')) / SECOND : null;
    this.lag_s = lag_s ?? this.lag_s;
    const name = nameOfStream(source, last);
    const lines = (this.streams.get(source)?.lines ?? 0) + counts.lines;
    this.streams.delete(source);
    this.streams.set(source, { name, lines, read_at: new Date(now).toISOString(), lag_s });
    dropOldest(this.streams, MOST_STREAMS);
    dropOldest(this.bySecond, KEPT_SECONDS);
  }

  countDoubt(source: string, observations: Observation[]): void {
    this.doubt.add(observations, this.streams.get(source)?.name ?? source);
  }

  countProbe(result: Measurement): void {
    for (const { failed } of 'levels' in result ? result.levels : [result])
      this.failedRequests.probe += failed;
  }

  unknownTrend(window_s: number, now: number): UnknownTrend {
    const recent = { lines: 0, unknown: 0 };
    for (const [second, { lines, unknown }] of this.bySecond) {
      if (second < now / SECOND - window_s) continue;
      recent.lines += lines;
      recent.unknown += unknown;
    }
    const earlier = { lines: this.total.lines - recent.lines, unknown: this.total.unknown - recent.unknown };
    return { recent, earlier, examples: this.examples };
  }
}

/** A file or a pushed stream may hold the lines of many pods, so it goes by its own name. */
function nameOfStream(source: string, { pod }: LogEvent): string {
  const own = /^(?:path|push):(.*)/s.exec(source)?.[1];
  if (own !== undefined || pod === undefined || !/^(?:pod|otlp|demo):/.test(source)) return own ?? source;
  return pod.container === null ? pod.name : `${pod.name}/${pod.container}`;
}
