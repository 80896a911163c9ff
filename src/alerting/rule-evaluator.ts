import type { Case, Condition } from './rules/rule.js';
import {
  alertId,
  decide,
  match,
  resolve,
  type AlertRecord,
  type Change,
  type Policy,
} from './decide.js';
import { gapCondition } from './health-rules.js';
import { conditionsOf } from './rules/index.js';
import { groupBy } from '../core/model/collections.js';
import type { Review } from '../storage/journal.js';
import type { SeenStage } from '../core/model/observations.js';
import type { Store } from '../storage/store.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import { reconcileWithEvidence, type Reconciled } from '../core/timeline/reconcile.js';
import { alertsAbout, BRIEF_MS, firingIn, type Hindsight } from './alert-history.js';

/** An alert that is late already waits longer for the store, which may know that it has been sent. */
const PATIENT_MS = 5000;
const WITHDRAWN = 'Later lines showed that it was not so.';

export interface Reviewed extends Reconciled {
  /** The streams that have said anything of it. */
  streams: Set<string>;
  reviews: Review[];
}

export interface Reviewing {
  /** Holds this process's own dossiers and alerts, and is never away. */
  local: Store;
  hindsight: Hindsight;
  /** Whether `hindsight` asks another store than `local`. */
  hasRemote: boolean;
  policy: Policy;
  ageOf: (stage: SeenStage, key: string, now: number) => number;
}

/** Runs the rules on submissions that have changed, and works out what that means for their alerts. */
export class Reviewer {
  constructor(private readonly context: Reviewing) {}

  async review(reviews: Review[]): Promise<{ changes: Change[]; reviewed: Reviewed[] }> {
    const { local, hindsight, hasRemote, policy } = this.context;
    const reviewed = await this.load(reviews);
    const keys = reviewed.map(({ timeline }) => timeline.submission.key);
    const conditionsGiven = await this.rulesFor(reviewed, reviews);

    const own = [...(await alertsAbout(local, keys, [])), ...(await firingIn(local, 'license_expiring'))];
    let conditions = conditionsGiven(own);
    own.push(...(await alertsAbout(local, [], conditions.map(alertId))));
    let pairs = match(conditions, own);

    // Another writer may have raised it, or this one before it lost its journal.
    const unheardOf = [...pairs].flatMap(([condition, record]) =>
      record === undefined && condition.isFollowUp !== true ? [condition] : [],
    );
    let others: AlertRecord[] = [];
    if (hasRemote && unheardOf.length > 0) {
      const writtenBy = Math.max(...reviews.map((review) => review.writtenBy));
      const isFresh = unheardOf.some(({ lastAt }) => Date.now() - (lastAt ?? writtenBy) < PATIENT_MS);
      const found = await hindsight.alerts(keys, unheardOf.map(alertId), isFresh ? BRIEF_MS : PATIENT_MS);
      others = found.filter(({ id }) => !own.some((record) => record.id === id));
      conditions = conditionsGiven([...own, ...others]);
      pairs = match(conditions, [...own, ...others]);
    }

    const now = Date.now();
    const changes = [...pairs].flatMap(([condition, record]) => {
      const adopted = record !== undefined && others.includes(record) ? { record, news: [] } : [];
      return decide(condition, record, policy, now) ?? adopted;
    });
    const claimed = new Set([...pairs.values()].map((record) => record?.id));
    const withdrawn = new Map(
      own
        .filter((record) => !claimed.has(record.id) && isRefuted(record, reviewed))
        .map((record) => [record.id, record]),
    );
    return {
      changes: [...changes, ...[...withdrawn.values()].map((record) => resolve(record, WITHDRAWN, now))],
      reviewed,
    };
  }

  private async load(reviews: Review[]): Promise<Reviewed[]> {
    const reviewed: Reviewed[] = [];
    for (const [key, own] of groupBy(reviews, (review) => review.key)) {
      const dossier = key === '' ? null : await this.context.local.dossier(key);
      if (dossier === null || !hasEvidence(dossier)) continue;
      reviewed.push({
        ...reconcileWithEvidence(dossier),
        streams: new Set(dossier.sightings.map(({ stream }) => stream)),
        reviews: own,
      });
    }
    return reviewed;
  }

  private async rulesFor(
    reviewed: Reviewed[],
    reviews: Review[],
  ): Promise<(known: AlertRecord[]) => Condition[]> {
    const { hindsight, policy, ageOf } = this.context;
    const stages = reviewed.flatMap((each) => each.stages);
    const [stageHistory, recentSubmissions] = await Promise.all([
      stages.some(({ outcome }) => outcome === 'running') ? hindsight.stageHistory() : new StageHistory(),
      stages.some(({ checks }) => checks.some(({ summary }) => summary !== 'missing'))
        ? hindsight.recentSubmissions()
        : [],
    ]);
    const gaps = reviews.flatMap(({ key, gap }) => {
      const submission =
        reviewed.find(({ timeline }) => timeline.submission.key === key)?.timeline.submission ?? null;
      return gap === null ? [] : [gapCondition(gap, submission, policy.rules)];
    });
    return (known) => {
      const now = Date.now();
      const alerts = [...new Map(known.map(({ id, body }) => [id, body])).values()];
      const found = reviewed.flatMap((each) => {
        const { key } = each.timeline.submission;
        return conditionsOf({
          ...each,
          rules: policy.rules,
          now,
          maxAgeMs: policy.maxAgeMs,
          past: alerts.filter(({ submission, rule }) => submission === key || rule === 'license_expiring'),
          dateOf: datingBy(each.reviews, now),
          ageOf: (stage) => ageOf(stage, key, now),
          stageHistory,
          recentSubmissions,
        });
      });
      return [...found, ...gaps];
    };
  }
}

/** An estimate is all that a saved page has, but a line that was seen to arrive is new. */
function datingBy(reviews: Review[], now: number): Case['dateOf'] {
  const isLive = reviews.some((review) => review.isLive);
  const writtenBy = Math.max(...reviews.map((review) => review.writtenBy));
  return (time, isObserved) => {
    if (time !== null && isObserved) return Date.parse(time);
    if (isLive) return null;
    if (time !== null) return Math.min(Date.parse(time), writtenBy);
    return now - writtenBy > 60_000 ? writtenBy : null;
  };
}

/** Its own lines have been read again or moved, and no rule finds it there any more. */
function isRefuted({ body: { state, rule, submission, lines } }: AlertRecord, reviewed: Reviewed[]): boolean {
  const streams = reviewed.find(({ timeline }) => timeline.submission.key === submission)?.streams ?? [];
  const isOwn = [...streams].some(
    (stream) => lines[0]?.event.startsWith(`${stream}:`) ?? rule === 'stage_slow',
  );
  return state === 'firing' && isOwn && (rule === 'failed_requests' || rule === 'stage_slow');
}
