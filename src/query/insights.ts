import { setImmediate as yieldTurn } from 'node:timers/promises';
import { stagesOf } from '../core/model/stage-references.js';
import type { Submission } from '../core/model/timeline.js';
import { succeededDurations } from '../core/stats/stage-statistics.js';
import { TemplateMiner } from '../core/stats/templates.js';
import { reconcile } from '../core/timeline/reconcile.js';
import { type SortKey, sortTime, type Store } from '../storage/store.js';
import { totalsOf } from './fleet.js';
import {
  type DeployTimesQuery,
  MOST_PER_LISTING,
  type SlowestQuery,
  type UnknownLinesQuery,
} from './inputs.js';
import type { DeployTimes, SlowRun, UnknownLines } from './insight-schemas.js';
import { withVersions } from './model-versions.js';

// Questions about many submissions at once.

const MOST_UNKNOWN_LINES = 20_000;

function named({ id, key, model_size, gpu }: Submission): SlowRun['submission'] {
  return { id, key, model_size, gpu };
}

/** The percentiles are of the whole period, however few of its submissions are listed. */
export async function deployTimes(store: Store, { limit, ...query }: DeployTimesQuery): Promise<DeployTimes> {
  const filter = await withVersions(store, query);
  const submissions = await store.submissions(filter, { limit });
  const deployed = submissions.flatMap((submission) => {
    const { time, time_to_deploy_s } = submission;
    return time_to_deploy_s === null ? [] : [{ ...named(submission), time, time_to_deploy_s }];
  });
  const { p50, p90 } = (await totalsOf(store, filter)).figures().time_to_deploy_s;
  const failed = submissions.filter((each) => each.failed_stages.length + each.failed_requests > 0).length;
  return { submissions: submissions.length, failed, p50_s: p50, p90_s: p90, deployed };
}

/** The tallies say how slow the slowest are, and the store then says whose they are. */
export async function slowestRuns(store: Store, { limit, ...filter }: SlowestQuery): Promise<SlowRun[]> {
  let passed = 0;
  const slowest = succeededDurations(await store.stageTallies(filter, null))
    .reverse()
    .filter(([, count]) => (passed += count) - count < limit);
  // Any number of runs may tie for the last place, and must not crowd out those above it.
  const found = await Promise.all(
    slowest
      .slice(-2)
      .map(([least_s]) =>
        store.submissions({ having: { ...filter, outcome: 'succeeded', least_s } }, { limit }),
      ),
  );
  const submissionRecords = await Promise.all(
    [...new Set(found.flat().map(({ key }) => key))].map((key) => store.submissionRecord(key)),
  );

  const { since, until } = filter;
  const isInPeriod = (time: string | null): boolean =>
    time === null
      ? (since ?? until) === undefined
      : sortTime(time) >= (since ?? -Infinity) && sortTime(time) < (until ?? Infinity);
  return submissionRecords
    .flatMap((record) => (record === null ? [] : reconcile(record)))
    .flatMap(({ submission, runs }) =>
      stagesOf(runs)
        .filter(({ name }) => name === filter.stage)
        .flatMap(({ outcome, start, duration_s }, at) =>
          outcome === 'succeeded' && duration_s !== null && isInPeriod(start ?? submission.time)
            ? { submission: named(submission), nth: at + 1, start, duration_s }
            : [],
        ),
    )
    .sort((a, b) => b.duration_s - a.duration_s)
    .slice(0, limit);
}

/** Lines without a time sort as the oldest, however new they are. So they get a share of their own. */
export async function unknownLines(
  store: Store,
  { limit, ...period }: UnknownLinesQuery,
  most: number = MOST_UNKNOWN_LINES,
): Promise<UnknownLines> {
  const miner = new TemplateMiner();
  const atOnce = Math.min(most, MOST_PER_LISTING);
  let lines = 0;
  /** Mines the newest lines from there on, and gives the place of the last if any are left. */
  const mine = async (after?: SortKey): Promise<SortKey | undefined> => {
    const enough = lines + most;
    do {
      const events = await store.events(
        { ...period, kind: 'unknown' },
        { limit: atOnce + 1, after, order: 'newest' },
      );
      const listing = events.slice(0, atOnce);
      for (const { message } of listing) miner.add(message);
      lines += listing.length;
      const last = events.length > atOnce ? listing.at(-1) : undefined;
      after = last && [sortTime(last.time), last.id];
      await yieldTurn();
    } while (after !== undefined && lines < enough);
    return after;
  };
  const end = await mine();
  if (end !== undefined && end[0] > sortTime(null)) await mine([sortTime(null) + 1, '']);
  return { lines, complete: end === undefined, templates: miner.templates.slice(0, limit) };
}
