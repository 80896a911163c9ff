import { groupBy } from '../core/model/collections.js';
import type { SeenStage } from '../core/model/observations.js';
import type { Timeline } from '../core/model/timeline.js';
import { MINUTE } from '../core/model/units.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { type Reconciled, reconcileWithEvidence } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import type { Clock } from '../runtime/clock.js';
import { slicer } from '../runtime/turns.js';
import { type AlertRecord, alertsAbout, firingIn } from '../storage/alert-records.js';
import type { Evaluation } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { type AlertHistory, BRIEF_MS } from './alert-history.js';
import { alertId, type Change, decide, holderOf, match, type Policy, resolve, WITHDRAWN } from './decide.js';
import { conditionsOf, ruleNamed, RULES } from './rules/index.js';
import type { Case, Condition } from './rules/rule.js';

/** An alert that is late already waits longer for the store, which may know that it has been sent. */
const LATE_MS = 5000;

interface Evaluated extends Reconciled {
  /** The streams that have said anything of it. */
  streams: Set<string>;
  evaluations: Evaluation[];
}

export interface EvaluatorContext {
  /** Holds this process's own submission records and alerts, and is never away. */
  local: Store;
  history: AlertHistory;
  store: Store;
  clock: Clock;
  policy: Policy;
  ageOf: (stage: SeenStage, key: string, now: number) => number;
}

/** Runs the rules on submissions that have changed, and works out what that means for their alerts. */
export class RuleEvaluator {
  constructor(private readonly context: EvaluatorContext) {}

  async evaluate(evaluations: Evaluation[]): Promise<{ changes: Change[]; timelines: Timeline[] }> {
    const { local, history, store, policy, clock } = this.context;
    const evaluated = await this.load(evaluations);
    const keys = evaluated.map(({ timeline }) => timeline.submission.key);
    const conditionsGiven = await this.rulesFor(evaluated, evaluations);

    const own = await alertsAbout(local, keys, []);
    for (const { name, spansSubmissions } of RULES)
      if (spansSubmissions) own.push(...(await firingIn(local, name)));
    let conditions = conditionsGiven(own);
    own.push(...(await alertsAbout(local, [], conditions.map(alertId))));
    let pairs = match(conditions, own);

    // Another writer may have raised it, or this one before it lost its journal.
    const unrecorded = [...pairs].flatMap(([condition, record]) =>
      record === undefined && condition.isFollowUp !== true ? [condition] : [],
    );
    let others: AlertRecord[] = [];
    if (store !== local && unrecorded.length > 0) {
      const writtenBy = Math.max(...evaluations.map((evaluation) => evaluation.writtenBy));
      const isFresh = unrecorded.some(({ lastAt }) => clock.now() - (lastAt ?? writtenBy) < LATE_MS);
      const found = await history.alerts(keys, unrecorded.map(alertId), isFresh ? BRIEF_MS : LATE_MS);
      others = found.filter(({ id }) => !own.some((record) => record.id === id));
      conditions = conditionsGiven([...own, ...others]);
      pairs = match(conditions, [...own, ...others]);
    }

    const now = clock.now();
    const changes = [...pairs].flatMap(([condition, record]) => {
      const adopted = record !== undefined && others.includes(record) ? { record, notifications: [] } : [];
      return decide(condition, record, policy, now) ?? adopted;
    });
    const claimed = new Set([...pairs.values()].map((record) => record?.id));
    const withdrawn = new Map(
      own
        .filter((record) => !claimed.has(record.id) && isRefuted(record, evaluated))
        .map((record) => [record.id, record]),
    );
    return {
      changes: [...changes, ...[...withdrawn.values()].map((record) => resolve(record, WITHDRAWN, now))],
      timelines: evaluated.map(({ timeline }) => timeline),
    };
  }

  private async load(evaluations: Evaluation[]): Promise<Evaluated[]> {
    const evaluated: Evaluated[] = [];
    const endSlice = slicer(this.context.clock);
    for (const [key, own] of groupBy(evaluations, (evaluation) => evaluation.key)) {
      await endSlice();
      const record = key === '' ? null : await this.context.local.submissionRecord(key);
      if (record === null || !hasEvidence(record)) continue;
      evaluated.push({
        ...reconcileWithEvidence(record),
        streams: new Set(record.observations.map(({ stream }) => stream)),
        evaluations: own,
      });
    }
    return evaluated;
  }

  private async rulesFor(
    evaluated: Evaluated[],
    evaluations: Evaluation[],
  ): Promise<(known: AlertRecord[]) => Condition[]> {
    const { history, policy, ageOf, clock } = this.context;
    const stages = evaluated.flatMap((each) => each.stages);
    const [stageHistory, recentSubmissions] = await Promise.all([
      stages.some(({ outcome }) => outcome === 'running') ? history.stageHistory() : new StageHistory(),
      stages.some(({ checks }) => checks.some(({ summary }) => summary !== 'missing'))
        ? history.recentSubmissions()
        : [],
    ]);
    const gaps = evaluations.flatMap(({ key, gap }) => {
      const submission =
        evaluated.find(({ timeline }) => timeline.submission.key === key)?.timeline.submission ?? null;
      return gap === null ? [] : conditionsOf('gaps', { gap, submission }, policy.rules);
    });
    return (known) => {
      const now = clock.now();
      const alerts = [...new Map(known.map(({ id, body }) => [id, body])).values()];
      const found = evaluated.flatMap((each) => {
        const { key } = each.timeline.submission;
        const subject: Case = {
          ...each,
          now,
          maxAgeMs: policy.maxAgeMs,
          past: alerts.filter(
            ({ submission, rule }) => submission === key || ruleNamed(rule)?.spansSubmissions,
          ),
          dateOf: datingBy(each.evaluations, now),
          ageOf: (stage) => ageOf(stage, key, now),
          stageHistory,
          recentSubmissions,
        };
        return conditionsOf('submissions', subject, policy.rules);
      });
      return [...found, ...gaps];
    };
  }
}

/** An estimate is all that a saved page has, but a line that was seen to arrive is new. */
function datingBy(evaluations: Evaluation[], now: number): Case['dateOf'] {
  const isLive = evaluations.some((evaluation) => evaluation.isLive);
  const writtenBy = Math.max(...evaluations.map((evaluation) => evaluation.writtenBy));
  return (time, isObserved) => {
    if (time !== null && isObserved) return Date.parse(time);
    if (isLive) return null;
    if (time !== null) return Math.min(Date.parse(time), writtenBy);
    return now - writtenBy > MINUTE ? writtenBy : null;
  };
}

/** Its own lines have been read again or moved, and no rule finds it there any more. */
function isRefuted(record: AlertRecord, evaluated: Evaluated[]): boolean {
  const { state, rule, lines } = record.body;
  const streams =
    evaluated.find(({ timeline }) => timeline.submission.key === holderOf(record))?.streams ?? [];
  const { isWithdrawn = false, followsClock = false } = ruleNamed(rule) ?? {};
  const isOwn = [...streams].some((stream) => lines[0]?.event.startsWith(`${stream}:`) ?? followsClock);
  return state === 'firing' && isOwn && isWithdrawn;
}
