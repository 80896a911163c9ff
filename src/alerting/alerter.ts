import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { SeenStage } from '../core/model/observations.js';
import { MINUTE, SECOND } from '../core/model/units.js';
import type { IngestCounters, Monitor } from '../health/index.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { slicer } from '../runtime/turns.js';
import { repeat, Wakeup } from '../runtime/waiting.js';
import { type AlertRecord, alertsAbout, firingIn } from '../storage/alert-records.js';
import type { AlertJournal, Evaluation } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import type { AlertHistory } from './alert-history.js';
import { type Change, lapseOf, type Policy, resolve } from './decide.js';
import type { Dispatcher } from './dispatcher.js';
import { IncidentAlerts } from './incident-alerts.js';
import { RuleEvaluator } from './rule-evaluator.js';
import { ruleNamed } from './rules/index.js';
import { ServiceAlerts } from './service-alerts.js';

export interface AlerterContext {
  alertJournal: AlertJournal;
  store: Store;
  local: Store;
  history: AlertHistory;
  dispatcher: Dispatcher;
  monitor: Pick<Monitor, 'status'>;
  counters: IngestCounters;
  writer: string;
  policy: Policy;
  changes: Changes;
  clock: Clock;
  log: Log;
}

const EVALUATIONS_AT_ONCE = 10;
/** The pause after a round grows with the round's time, so that lines which come one at a time share an evaluation. */
const PAUSE = { ratio: 20, mostMs: 200 };
/** Running stages are checked every second, and less often where there are many: at this rate, but at least twice a minute. */
const RUNNING_PER_SECOND = 20;
/** Until its stream has been quiet this long, a stage may have ended in lines that are yet to be read. */
const CAUGHT_UP_MS = 3 * SECOND;
/** An alert that should have expired this long ago has lost the writer that raised it. */
const ABANDONED_MS = 10 * MINUTE;

/** Raises and resolves alerts: when the journal queues a submission for evaluation, and as time passes. */
export class Alerter {
  private readonly wakeup: Wakeup;
  private readonly evaluator: RuleEvaluator;
  private readonly serviceAlerts: ServiceAlerts;
  private readonly incidentAlerts: IncidentAlerts;
  private readonly startedAt: number;
  private readonly changedAt = new Map<string, number>();
  /** When each running stage without times was first seen, by its submission and its id. */
  private readonly firstSeen = new Map<string, Map<string, number>>();
  private readonly due = { sweep: 0, running: 0, abandoned: 0 };

  constructor(private readonly context: AlerterContext) {
    this.startedAt = context.clock.now();
    this.wakeup = new Wakeup(context.clock);
    this.evaluator = new RuleEvaluator({
      ...context,
      ageOf: (stage, key, now) => this.ageOf(stage, key, now),
    });
    this.serviceAlerts = new ServiceAlerts({ ...context, record: (changes) => this.record(changes) });
    this.incidentAlerts = new IncidentAlerts({ ...context, record: (changes) => this.record(changes) });
    context.changes.on('commit', this.wakeup.notify);
  }

  async run(stop: AbortSignal): Promise<void> {
    const pause = (): Promise<void> => this.wakeup.wait(SECOND, stop);
    await Promise.all([
      repeat('run the alert rules', () => this.round(stop), pause, this.context, stop),
      this.incidentAlerts.run(stop),
    ]);
  }

  private async round(stop: AbortSignal): Promise<void> {
    const { alertJournal, changes, clock } = this.context;
    if (clock.now() >= this.due.sweep) await this.sweep(clock.now());
    const evaluations = alertJournal.evaluations(EVALUATIONS_AT_ONCE);
    if (evaluations.length === 0) return;

    const began = clock.now();
    for (const { key } of evaluations) this.changedAt.set(key, began);
    const result = await this.evaluator.evaluate(evaluations);
    // Before the evaluations leave the queue, so that listeners hear of each at least once.
    changes.emit('timelines', result.timelines);
    await this.record(result.changes, evaluations);
    this.wakeup.notify();
    const isCaughtUp = evaluations.length < EVALUATIONS_AT_ONCE;
    await (isCaughtUp
      ? clock.sleep(Math.min(PAUSE.mostMs, PAUSE.ratio * (clock.now() - began)), stop)
      : yieldTurn());
  }

  private async record(changed: Change[], evaluations: Evaluation[] = []): Promise<void> {
    if (changed.length + evaluations.length === 0) return;
    const { alertJournal, dispatcher, writer, changes } = this.context;
    const notifications = changed.flatMap((change) => change.notifications);
    const records = changed.map(({ record }) => ({ ...record, writer }));
    await alertJournal.decide(
      evaluations,
      records,
      changed.flatMap((change) => dispatcher.deliveriesOf(change)),
    );
    if (changed.length > 0) changes.emit('alerts', notifications);
  }

  /** Does what only the passing of time calls for. */
  private async sweep(now: number): Promise<void> {
    this.due.sweep = now + SECOND;
    const firing = await firingIn(this.context.local).catch(async (error: unknown) => {
      // A journal that cannot be read is just what the service's own rules must report.
      await this.serviceAlerts.check([], now);
      throw error;
    });
    await this.serviceAlerts.check(firing, now);
    const expired = [...firing, ...(await this.abandoned(now))].flatMap((record) => {
      const lapse = lapseOf(record.body, now);
      return lapse === null ? [] : resolve(record, lapse, now);
    });
    await this.record(expired);
    if (now >= this.due.running) await this.checkRunning(now);
  }

  /** Alerts of other writers that nobody has resolved. */
  private async abandoned(now: number): Promise<AlertRecord[]> {
    const { store, local, history } = this.context;
    if (store === local || now < this.due.abandoned) return [];
    this.due.abandoned = now + ABANDONED_MS;
    const overdue = (await history.firing()).filter(({ body }) => lapseOf(body, now - ABANDONED_MS) !== null);
    const own = await alertsAbout(
      local,
      [],
      overdue.map(({ id }) => id),
    );
    return overdue.filter(({ id }) => !own.some((record) => record.id === id));
  }

  /** A stage can overrun while its log says nothing. */
  private async checkRunning(now: number): Promise<void> {
    const { local, alertJournal, clock } = this.context;
    const keys = new Set(await local.runningKeys());
    for (const [key, at] of this.changedAt) if (now - at > CAUGHT_UP_MS) this.changedAt.delete(key);
    for (const key of this.firstSeen.keys()) if (!keys.has(key)) this.firstSeen.delete(key);

    const evaluations = [...keys].flatMap((key) => {
      const arrival = alertJournal.arrivalOf(key);
      return arrival === null ? [] : [{ ...arrival, seq: 0, key, gap: null }];
    });
    const endSlice = slicer(clock);
    for (let at = 0; at < evaluations.length; at += EVALUATIONS_AT_ONCE) {
      const { changes } = await this.evaluator.evaluate(evaluations.slice(at, at + EVALUATIONS_AT_ONCE));
      await this.record(changes.filter(({ record }) => ruleNamed(record.name)?.followsClock));
      await endSlice();
    }
    this.due.running = now + Math.min(30, evaluations.length / RUNNING_PER_SECOND) * SECOND;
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
}
