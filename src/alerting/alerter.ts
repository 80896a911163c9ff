import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Alert } from '../core/model/alerts.js';
import { StagewatchError } from '../core/model/errors.js';
import type { SeenStage } from '../core/model/observations.js';
import type { Status } from '../health/status.js';
import type { Log } from '../ingest/sources/source.js';
import { repeat, Wakeup } from '../runtime/waiting.js';
import type { AlertJournal, Evaluation } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { type AlertHistory, firingIn } from './alert-history.js';
import { type Change, decide, lapseOf, type Policy, resolve } from './decide.js';
import type { Dispatcher } from './dispatcher.js';
import { ailmentsOf, conditionOf, HEALTH_RULES, type UnknownTrend } from './health-rules.js';
import { type Reviewed, RuleEvaluator } from './rule-evaluator.js';

export interface Alerting {
  journal: AlertJournal;
  local: Store;
  history: AlertHistory;
  hasRemote: boolean;
  writer: string;
  policy: Policy;
  dispatcher: Dispatcher;
  status: () => Status;
  unknownTrend: (window_s: number, now: number) => UnknownTrend;
  /** Called before the evaluations are struck off, so that what it does is done at least once. */
  onReviewed: (reviewed: Reviewed[]) => void;
  onChanged: (changes: Change[]) => void;
  log: Log;
}

const REVIEWS_AT_ONCE = 50;
const SWEEP_MS = 1000;
/** Looking at all running stages is repeated after this many times as long as it took. */
const RUNNING_REST = 50;
/** Until its stream is this quiet, a stage may have ended in lines that are yet to be read. */
const CAUGHT_UP_MS = 3000;
/** An alert that is overdue by this long has lost the writer that raised it. */
const ORPHANED_MS = 600_000;

/** Raises and resolves alerts: as the journal asks for evaluations, and as time passes. */
export class Alerter {
  private readonly wakeup = new Wakeup();
  private readonly evaluator: RuleEvaluator;
  private readonly startedAt = Date.now();
  private readonly changedAt = new Map<string, number>();
  /** When each running stage without times was first seen, by its submission and its id. */
  private readonly firstSeen = new Map<string, Map<string, number>>();
  private ailingSince = new Map<string, number>();
  /** Health alerts that were sent although the disk would not record them. */
  private readonly unrecorded = new Set<string>();
  private readonly due = { sweep: 0, running: 0, orphans: 0 };

  constructor(private readonly context: Alerting) {
    this.evaluator = new RuleEvaluator({
      ...context,
      ageOf: (stage, key, now) => this.ageOf(stage, key, now),
    });
  }

  wake(): void {
    this.wakeup.notify();
  }

  run(stop: AbortSignal): Promise<void> {
    const round = async (): Promise<void> => {
      if (Date.now() >= this.due.sweep) await this.sweep();
      const evaluations = this.context.journal.evaluations(REVIEWS_AT_ONCE);
      if (evaluations.length === 0) return;
      for (const { key } of evaluations) this.changedAt.set(key, Date.now());
      const { changes, reviewed } = await this.evaluator.review(evaluations);
      this.context.onReviewed(reviewed);
      this.record(changes, evaluations);
      this.wakeup.notify();
      await yieldTurn();
    };
    return repeat(round, () => this.wakeup.wait(SWEEP_MS, stop), {
      what: 'run the alert rules',
      log: this.context.log,
      stop,
    });
  }

  private record(changes: Change[], evaluations: Evaluation[] = []): void {
    const { journal, dispatcher, onChanged } = this.context;
    const deliveries = changes.flatMap(({ news }) => news.flatMap((alert) => dispatcher.deliveriesOf(alert)));
    journal.decide(
      evaluations,
      changes.map(({ record }) => ({ ...record, writer: this.context.writer })),
      deliveries,
    );
    if (deliveries.length > 0) dispatcher.wake();
    if (changes.length > 0) onChanged(changes);
  }

  private async sweep(): Promise<void> {
    const { local, history, hasRemote } = this.context;
    const now = Date.now();
    this.due.sweep = now + SWEEP_MS;
    await this.checkHealth(now);

    const firing = await firingIn(local);
    if (hasRemote && now >= this.due.orphans) {
      this.due.orphans = now + ORPHANED_MS;
      const orphans = (await history.firing()).filter(
        ({ body }) => lapseOf(body, now - ORPHANED_MS) !== null,
      );
      const own = new Set(
        (
          await local.recordsById(
            'alert',
            orphans.map(({ id }) => id),
          )
        ).map(({ id }) => id),
      );
      firing.push(...orphans.filter(({ id }) => !own.has(id)));
    }
    this.record(
      firing.flatMap((record) => {
        const lapse = lapseOf(record.body, now);
        return lapse === null ? [] : [resolve(record, lapse, now)];
      }),
    );
    if (now >= this.due.running) await this.lookAtRunning(now);
  }

  /** A stage can overrun while its log says nothing. */
  private async lookAtRunning(now: number): Promise<void> {
    const keys = new Set(await this.context.local.runningKeys());
    for (const [key, at] of this.changedAt) if (now - at > CAUGHT_UP_MS) this.changedAt.delete(key);
    for (const key of this.firstSeen.keys()) if (!keys.has(key)) this.firstSeen.delete(key);
    const evaluations = [...keys].flatMap((key) => {
      const arrival = this.context.journal.arrivalOf(key);
      return arrival === null ? [] : [{ ...arrival, seq: 0, key, gap: null }];
    });
    const { changes } = await this.evaluator.review(evaluations);
    this.record(changes.filter(({ record }) => record.name === 'stage_slow'));
    this.due.running = now + Math.min(30_000, (Date.now() - now) * RUNNING_REST);
  }

  private ageOf({ id, start, last_seen, time_source }: SeenStage, key: string, now: number): number {
    if (time_source === 'observed') {
      const isCaughtUp = now - (this.changedAt.get(key) ?? this.startedAt) > CAUGHT_UP_MS;
      return (isCaughtUp ? now : Date.parse(last_seen ?? '')) - Date.parse(start ?? '') || 0;
    }
    const seen = this.firstSeen.get(key) ?? new Map<string, number>();
    this.firstSeen.set(key, seen.set(id, seen.get(id) ?? now));
    return now - (seen.get(id) ?? now);
  }

  private async checkHealth(now: number): Promise<void> {
    const { local, policy, status, unknownTrend, dispatcher } = this.context;
    const { rules } = policy;
    const ailments = ailmentsOf(status(), unknownTrend(rules.unknown_lines.window_s, now), rules);
    const firing = (await firingIn(local)).filter(({ body }) =>
      HEALTH_RULES.some((rule) => rule === body.rule),
    );
    const place = ({ rule, subject }: Pick<Alert, 'rule' | 'subject'>): string => `${rule}\n${subject}`;
    this.ailingSince = new Map(
      ailments.map((ailment) => [place(ailment), this.ailingSince.get(place(ailment)) ?? now]),
    );

    const raised = ailments.flatMap((ailment) => {
      const since = this.ailingSince.get(place(ailment)) ?? now;
      const isNew =
        now - since >= ailment.forMs && !firing.some(({ body }) => place(body) === place(ailment));
      return (isNew ? decide(conditionOf(ailment, since), undefined, policy, now) : null) ?? [];
    });
    // Right after a start nothing has had time to fail.
    const cured =
      now - this.startedAt < CAUGHT_UP_MS * 3
        ? []
        : firing.filter(({ body }) => !this.ailingSince.has(place(body)));
    try {
      const changes = raised.map((change) =>
        this.unrecorded.has(change.record.id) ? { ...change, news: [] } : change,
      );
      this.record([...changes, ...cured.map((record) => resolve(record, 'It is no longer so.', now))]);
    } catch (error) {
      if (!(error instanceof StagewatchError)) throw error;
      for (const { record, news } of raised.filter((change) => !this.unrecorded.has(change.record.id))) {
        this.unrecorded.add(record.id);
        for (const alert of news) dispatcher.sendUnrecorded(alert);
      }
      throw error;
    }
  }
}
