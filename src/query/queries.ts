import { byName, FILTER_DIMENSIONS } from '../core/model/dimensions.js';
import { StagewatchError } from '../core/model/errors.js';
import type { LogEvent } from '../core/model/events.js';
import { withoutDots } from '../core/model/names.js';
import type { Report } from '../core/model/fleet.js';
import type { SubmissionRecord } from '../core/model/observations.js';
import type { Distribution, StageStatistics, Submission, Timeline } from '../core/model/timeline.js';
import { distributionsOf } from '../core/stats/distributions.js';
import { placeOf, stageStatistics, type StageTally } from '../core/stats/stage-statistics.js';
import { compare, type Comparison } from '../core/timeline/findings/comparison.js';
import { findingsOf } from '../core/timeline/findings/findings.js';
import { reconcile } from '../core/timeline/reconcile.js';
import { withStoppedRunsEnded } from '../core/timeline/runs.js';
import type { Clock } from '../runtime/clock.js';
import { type EventFilter, type SortKey, sortTime, type Store } from '../storage/store.js';
import { requireSubmissionRecord } from './find-submission.js';
import { makeReport } from './fleet.js';
import type { ComparisonQuery, EventsQuery, FleetQuery, StagesQuery, SubmissionsQuery } from './inputs.js';
import { type Listing, listingOf } from './listing.js';
import { withVersions } from './model-versions.js';
import { StageHistoryCache } from './stage-history-cache.js';
import { stepTallies } from './step-tallies.js';

/** The questions that people ask, answered alike from any store. */
export class Queries {
  private readonly history: StageHistoryCache;

  constructor(
    readonly store: Store,
    private readonly clock: Clock,
  ) {
    this.history = new StageHistoryCache(store, clock);
  }

  async timeline(spelling: string): Promise<Timeline> {
    return this.timelineOf(await requireSubmissionRecord(this.store, spelling));
  }

  async timelineOf(record: SubmissionRecord): Promise<Timeline> {
    const timeline = reconcile(record);
    timeline.runs = withStoppedRunsEnded(timeline.runs, this.clock.now());
    return {
      ...timeline,
      findings: findingsOf(
        timeline,
        timeline.runs.length === 0 ? undefined : await this.history.get(),
        this.clock.now(),
      ),
    };
  }

  async submissions({ limit, cursor, outcome, ...filter }: SubmissionsQuery): Promise<Listing<Submission>> {
    const ofStage = { outcome, ...byName(FILTER_DIMENSIONS, (name) => filter[name]) };
    const having = Object.values(ofStage).some(Boolean) ? { ...ofStage, stage: filter.stage } : undefined;
    const found = await this.store.submissions(
      await withVersions(this.store, { ...filter, ...byName(FILTER_DIMENSIONS, () => undefined), having }),
      {
        limit: limit + 1,
        after: cursor,
      },
    );
    return listingOf(found, limit, ({ time, key }) => [sortTime(time), key]);
  }

  async events({
    limit,
    cursor,
    order,
    start,
    submission,
    developer,
    model,
    status,
    ...filter
  }: EventsQuery & Pick<EventFilter, 'storedAfter'>): Promise<Listing<LogEvent>> {
    let submissions =
      (developer ?? model ?? status) === undefined
        ? undefined
        : await this.store.submissionKeys(await withVersions(this.store, { developer, model, status }));
    if (submission !== undefined) {
      const { key } = await requireSubmissionRecord(this.store, submission);
      // A search server keeps the first lines of a name with dots under its service's spelling.
      submissions = submissions?.filter((each) => each === key) ?? [...new Set([key, withoutDots(key)])];
    }
    const wanted = { ...filter, submissions };
    const keyOf = ({ time, id }: LogEvent): SortKey => [sortTime(time), id];
    const first = start === undefined || cursor !== undefined ? [] : [await this.event(start, wanted)];
    const after = cursor ?? first.map(keyOf)[0];
    const rest = await this.store.events(wanted, { limit: limit + 1, after, order });
    return listingOf([...first, ...rest], limit, keyOf);
  }

  private async event(id: string, filter: EventFilter): Promise<LogEvent> {
    const [event] = await this.store.events({ ...filter, id }, { limit: 1 });
    if (event !== undefined) return event;
    throw new StagewatchError('not_found', `No event that passes the filters has the id ${id}.`);
  }

  async stages({ limit, cursor, ...query }: StagesQuery): Promise<Listing<StageStatistics>> {
    return stageListing(stageStatistics(await this.tallies(query)), limit, cursor);
  }

  private async tallies({
    group_by,
    steps,
    ...query
  }: Omit<StagesQuery, 'limit' | 'cursor'>): Promise<StageTally[]> {
    const filter = await withVersions(this.store, query);
    const stages = await this.store.stageTallies(filter, group_by ?? null);
    return steps === true ? stages.concat(await stepTallies(this.store, filter, group_by ?? null)) : stages;
  }

  async distributions({ limit, cursor, group_by, ...filter }: StagesQuery): Promise<Listing<Distribution>> {
    // Every timeline in the web UI asks for these, so they share the history behind its findings.
    const isHistory = Object.keys(filter).length === 0 && (group_by ?? 'model_size') === 'model_size';
    const tallies = isHistory
      ? (await this.history.get()).tallies
      : await this.tallies({ ...filter, group_by });
    const grouped = group_by === undefined ? tallies.map((tally) => ({ ...tally, group: null })) : tallies;
    return stageListing(distributionsOf(grouped), limit, cursor);
  }

  report(query: FleetQuery): Promise<Report> {
    return makeReport(this.store, query, this.clock.now());
  }

  async comparison({ a, b }: ComparisonQuery): Promise<Comparison> {
    return compare(
      reconcile(await requireSubmissionRecord(this.store, a)),
      reconcile(await requireSubmissionRecord(this.store, b)),
    );
  }
}

function stageListing<Row extends StageStatistics>(
  rows: Row[],
  limit: number,
  cursor?: SortKey,
): Listing<Row> {
  const keyOf = (row: Row): SortKey => [0, placeOf(row)];
  return listingOf(
    rows.filter((row) => keyOf(row)[1] > (cursor?.[1] ?? '')),
    limit,
    keyOf,
  );
}
