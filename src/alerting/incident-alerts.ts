import type { Alert } from '../core/model/alerts.js';
import { DAY, MINUTE, SECOND } from '../core/model/units.js';
import { findIncidents } from '../query/index.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { repeat } from '../runtime/waiting.js';
import type { AlertRecord } from '../storage/alert-records.js';
import type { Store } from '../storage/store.js';
import { type Change, decide, type Policy } from './decide.js';
import { incident } from './rules/incident.js';
import { conditionsOf, settingsOf } from './rules/index.js';
import type { Condition } from './rules/rule.js';

interface IncidentAlertsContext {
  store: Store;
  local: Store;
  policy: Policy;
  changes: Changes;
  clock: Clock;
  log: Log;
  record: (changes: Change[]) => Promise<void>;
}

/** The pause between searches grows with the last one's time, so that a long history cannot keep the service busy. */
const PAUSE = { leastMs: 3 * SECOND, ratio: 20, mostMs: 5 * MINUTE };
/** A change may take this long to show in Elasticsearch. */
const UNSEEN_MS = MINUTE;
const RECENT_ALERTS = { limit: 200 };

/** Searches for incidents while submissions change, and keeps one alert for each. */
export class IncidentAlerts {
  private changedAt: number;
  private searchedAt = -Infinity;
  private pauseMs = PAUSE.leastMs;

  constructor(private readonly context: IncidentAlertsContext) {
    this.changedAt = context.clock.now();
    context.changes.on('timelines', () => (this.changedAt = context.clock.now()));
  }

  async run(stop: AbortSignal): Promise<void> {
    const { policy, clock } = this.context;
    if (!settingsOf(policy.rules, incident.name).enabled) return;
    const pause = (): Promise<void> => clock.sleep(this.pauseMs, stop);
    await pause();
    await repeat('search for incidents', () => this.round(stop), pause, this.context, stop);
  }

  private async round(stop: AbortSignal): Promise<void> {
    const { store, local, policy, clock, record } = this.context;
    if (this.searchedAt > this.changedAt + (store === local ? 0 : UNSEEN_MS)) return;
    const began = clock.now();
    const firing = await local.records<Alert>(
      'alert',
      { name: incident.name, state: 'firing' },
      RECENT_ALERTS,
    );
    const since = Math.min(
      began - Math.max(DAY, policy.maxAgeMs),
      ...firing.map(({ time }) => Date.parse(time)),
    );
    const incidents = await findIncidents(store, { since }, stop);
    const now = clock.now();
    const conditions = incidents.flatMap((each) =>
      conditionsOf('fleet', { incident: each, now }, policy.rules),
    );
    const pairs = pairUp(conditions, conditions.length === 0 ? [] : await this.recentAlerts());
    await record(conditions.flatMap((each) => decide(each, pairs.get(each), policy, now) ?? []));
    this.searchedAt = began;
    this.pauseMs = Math.min(PAUSE.mostMs, Math.max(PAUSE.leastMs, PAUSE.ratio * (now - began)));
  }

  /** Newest first. Another writer may have raised one, or this one before it lost its journal. */
  private async recentAlerts(): Promise<AlertRecord[]> {
    const { store, local } = this.context;
    const found = await Promise.all(
      [...new Set([store, local])].map((each) =>
        each.records<Alert>('alert', { name: incident.name }, RECENT_ALERTS),
      ),
    );
    const byVersion = found.flat().sort((a, b) => a.version - b.version);
    return [...new Map(byVersion.map((record) => [record.id, record])).values()].reverse();
  }
}

/**
 * As runs come in, an incident's start can move, and it can turn out to be of another stage or of more nodes. It keeps
 * its alert through that: of those that overlap it in time, it takes the one that is most like it.
 */
function pairUp(conditions: Condition[], alerts: AlertRecord[]): Map<Condition, AlertRecord> {
  const pairs = new Map<Condition, AlertRecord>();
  const candidates = conditions.flatMap((condition) =>
    alerts.map((alert) => ({ condition, alert, likeness: likenessOf(condition, alert.body) })),
  );
  const taken = new Set<AlertRecord>();
  for (const { condition, alert, likeness } of candidates.sort((a, b) => b.likeness - a.likeness)) {
    if (likeness === 0 || pairs.has(condition) || taken.has(alert)) continue;
    pairs.set(condition, alert);
    taken.add(alert);
  }
  return pairs;
}

function likenessOf({ subject, stage, firstAt, lastAt, resolution }: Condition, alert: Alert): number {
  const [start, last] = [firstAt ?? 0, lastAt ?? 0];
  const kindOf = (text: string): string | undefined => text.split(' ')[0];
  const overlaps = start <= Date.parse(alert.last_at) && last >= Date.parse(alert.fired_at);
  // People were told that it was over, so they must be told again if it goes on.
  const hasResumed =
    resolution === null && last > Math.max(Date.parse(alert.resolved_at ?? ''), Date.parse(alert.last_at));
  if (!overlaps || hasResumed || kindOf(subject) !== kindOf(alert.subject)) return 0;
  return Number(stage === alert.stage) + Number(subject === alert.subject);
}
