import type { Alert } from '../core/model/alerts.js';
import { StagewatchError } from '../core/model/errors.js';
import { SECOND } from '../core/model/units.js';
import type { IngestCounters, Monitor, UnknownTrend } from '../health/index.js';
import type { AlertRecord } from '../storage/alert-records.js';
import { type Change, decide, type Policy, resolve } from './decide.js';
import type { Dispatcher } from './dispatcher.js';
import { conditionsOf, ruleNamed } from './rules/index.js';

interface ServiceAlertsContext {
  monitor: Pick<Monitor, 'status'>;
  counters: IngestCounters;
  dispatcher: Dispatcher;
  policy: Policy;
  record: (changes: Change[]) => Promise<void>;
}

/** Right after a start nothing has had time to fail, so an earlier process's alerts are left firing this long. */
const START_UP_MS = 9 * SECOND;

function placeOf({ rule, subject }: Pick<Alert, 'rule' | 'subject'>): string {
  return `${rule}\n${subject}`;
}

/** Runs the rules that watch the service itself. Each alert fires while its condition lasts. */
export class ServiceAlerts {
  private firstCheck: number | undefined;
  /** When each present condition was first found. */
  private since = new Map<string, number>();
  /** Alerts that were sent although the disk would not record them. */
  private readonly unrecorded = new Set<string>();

  constructor(private readonly context: ServiceAlertsContext) {}

  async check(allFiring: AlertRecord[], now: number): Promise<void> {
    const { monitor, counters, dispatcher, policy, record } = this.context;
    const unknownTrend = (window_s: number): UnknownTrend => counters.unknownTrend(window_s, now);
    const conditions = conditionsOf('service', { status: monitor.status, unknownTrend }, policy.rules);
    const firing = allFiring.filter(({ name }) => ruleNamed(name)?.watches === 'service');
    this.since = new Map(conditions.map(placeOf).map((place) => [place, this.since.get(place) ?? now]));

    const raised = conditions.flatMap((condition) => {
      const firstAt = this.since.get(placeOf(condition)) ?? now;
      if (
        now - firstAt < (condition.forMs ?? 0) ||
        firing.some(({ body }) => placeOf(body) === placeOf(condition))
      )
        return [];
      const change = decide(
        { ...condition, evidence: `${condition.subject}\n${firstAt}`, firstAt },
        undefined,
        policy,
        now,
      );
      return change === null
        ? []
        : this.unrecorded.has(change.record.id)
          ? { ...change, notifications: [] }
          : change;
    });
    const isStarting = now - (this.firstCheck ??= now) < START_UP_MS;
    const over = firing.filter(({ body }) => !isStarting && !this.since.has(placeOf(body)));
    try {
      await record([...raised, ...over.map((alert) => resolve(alert, 'The problem has cleared.', now))]);
    } catch (error) {
      for (const alert of error instanceof StagewatchError
        ? raised.flatMap(({ notifications }) => notifications)
        : []) {
        this.unrecorded.add(alert.id);
        dispatcher.sendUnrecorded(alert);
      }
      throw error;
    }
  }
}
