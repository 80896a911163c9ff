import { groupBy } from '../core/model/collections.js';
import type { SeenStage } from '../core/model/observations.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { type Reconciled, reconcileWithEvidence } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import type { Evaluation } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { type AlertHistory, alertsAbout, BRIEF_MS, firingIn } from './alert-history.js';
import { alertId, type AlertRecord, type Change, decide, match, type Policy, resolve } from './decide.js';
import { gapCondition } from './health-rules.js';
import { conditionsOf } from './rules/index.js';
import type { Case, Condition } from './rules/rule.js';

/** An alert that is late already waits longer for the store, which may know that it has been sent. */
const PATIENT_MS = 5000;
const WITHDRAWN = 'Later lines showed that it was not so.';

export interface Reviewed extends Reconciled {
  /** The streams that have said anything of it. */
  streams: Set<string>;
  evaluations: Evaluation[];
}

export interface Reviewing {
  /** Holds this process's own submission records and alerts, and is never away. */
  local: Store;
  history: AlertHistory;
  /** Whether `hindsight` asks another store than `local`. */
  hasRemote: boolean;
  policy: Policy;
  ageOf: (stage: SeenStage, key: string, now: number) => number;
}

/** Runs the rules on submissions that have changed, and works out what that means for their alerts. */
export class RuleEvaluator {
  constructor(private readonly context: Reviewing) {}

  async review(evaluations: Evaluation[]): Promise<{ changes: Change[]; reviewed: Reviewed[] }> {
    const { local, history, hasRemote, policy } = this.context;
    const reviewed = await this.load(evaluations);
    const keys = reviewed.map(({ timeline }) => timeline.submission.key);
    const conditionsGiven = await this.rulesFor(reviewed, evaluations);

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
      const writtenBy = Math.max(...evaluations.map((review) => review.writtenBy));
      const isFresh = unheardOf.some(({ lastAt }) => Date.now() - (lastAt ?? writtenBy) < PATIENT_MS);
      const found = await history.alerts(keys, unheardOf.map(alertId), isFresh ? BRIEF_MS : PATIENT_MS);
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

  private async load(evaluations: Evaluation[]): Promise<Reviewed[]> {
    const reviewed: Reviewed[] = [];
    for (const [key, own] of groupBy(evaluations, (review) => review.key)) {
      const record = key === '' ? null : await this.context.local.submissionRecord(key);
      if (record === null || !hasEvidence(record)) continue;
      reviewed.push({
        ...reconcileWithEvidence(record),
        streams: new Set(record.observations.map(({ stream }) => stream)),
        evaluations: own,
      });
    }
    return reviewed;
  }

  private async rulesFor(
    reviewed: Reviewed[],
    evaluations: Evaluation[],
  ): Promise<(known: AlertRecord[]) => Condition[]> {
    const { history, policy, ageOf } = this.context;
    const stages = reviewed.flatMap((each) => each.stages);
    const [stageHistory, recentSubmissions] = await Promise.all([
      stages.some(({ outcome }) => outcome === 'running') ? history.stageHistory() : new StageHistory(),
      stages.some(({ checks }) => checks.some(({ summary }) => summary !== 'missing'))
        ? history.recentSubmissions()
        : [],
    ]);
    const gaps = evaluations.flatMap(({ key, gap }) => {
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
          dateOf: datingBy(each.evaluations, now),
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
function datingBy(evaluations: Evaluation[], now: number): Case['dateOf'] {
  const isLive = evaluations.some((review) => review.isLive);
  const writtenBy = Math.max(...evaluations.map((review) => review.writtenBy));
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
