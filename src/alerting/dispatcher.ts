import type { Alert } from '../core/model/alerts.js';
import { groupBy } from '../core/model/collections.js';
import { messageOf } from '../core/model/errors.js';
import type { Log } from '../ingest/sources/source.js';
import { backOffMs, pause, repeat, Wakeup } from '../runtime/waiting.js';
import type { AlertJournal, Delivery, NewDelivery } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { type AlertHistory, firingIn } from './alert-history.js';
import { groupedAlert, isSilenced } from './delivery-policy.js';
import { DeliveryError, type Notifier } from './notifiers/notifier.js';
import type { RuleSettings } from './rule-settings.js';
import { watchUndeliverable } from './undeliverable.js';

export interface Dispatching {
  notifiers: Notifier[];
  rules: RuleSettings;
  /** Beyond `limit` notifications of one rule in a window, the rest of them go as one at its end. */
  flood: { limit: number; windowMs: number };
  journal: AlertJournal;
  local: Store;
  history: AlertHistory;
  log: Log;
}

const LOOK_AGAIN_MS = 1000;
const LONGEST_BACK_OFF_MS = 15_000;
const SILENCE_CHECK_MS = 3000;
const REFUSAL_DELAYS_MS = [5000, 60_000, 600_000, 3_600_000];
const REMIND_MS = 60_000;

/** Takes alerts from the journal to the notifiers. Each has a queue of its own, so one that is down holds up no other. */
export class Dispatcher {
  private readonly queues: Queue[];

  constructor(private readonly context: Dispatching) {
    this.queues = context.notifiers.map((notifier) => new Queue(notifier, context));
  }

  deliveriesOf(alert: Alert): NewDelivery[] {
    return this.queuesFor(alert).map(({ notifier }) => ({ notifier: notifier.name, alert }));
  }

  /** One attempt, for when the journal itself is the trouble. */
  sendUnrecorded(alert: Alert): void {
    for (const { notifier } of this.queuesFor(alert)) {
      notifier
        .send(alert, new AbortController().signal)
        .catch((error: unknown) => this.context.log.error({}, messageOf(error)));
    }
  }

  wake(): void {
    for (const queue of this.queues) queue.wakeup.notify();
  }

  async run(stop: AbortSignal): Promise<void> {
    const { notifiers, journal, log } = this.context;
    const names = notifiers.map(({ name }) => name);
    await Promise.all([
      ...this.queues.map((queue) => queue.run(stop)),
      watchUndeliverable(names, journal, log, stop),
    ]);
  }

  private queuesFor(alert: Alert): Queue[] {
    return this.queues.filter(({ notifier }) => isRoutedTo(notifier, alert, this.context.rules));
  }
}

function isRoutedTo({ name }: Notifier, { rule }: Alert, rules: RuleSettings): boolean {
  return rule === 'test' || (rules[rule].notify?.includes(name) ?? true);
}

function floodOf({ alert }: Delivery): string {
  return `${alert.state} ${alert.rule}`;
}

class Queue {
  readonly wakeup = new Wakeup();
  private readonly windows = new Map<string, { endsAt: number; sent: number }>();
  private failures = 0;
  private remindAt = 0;

  constructor(
    readonly notifier: Notifier,
    private readonly context: Dispatching,
  ) {}

  run(stop: AbortSignal): Promise<void> {
    const { log } = this.context;
    return repeat(
      () => this.round(stop),
      () => this.wakeup.wait(LOOK_AGAIN_MS, stop),
      { what: `notify ${this.notifier.name}`, log, stop },
    );
  }

  private async round(stop: AbortSignal): Promise<void> {
    const { journal, history } = this.context;
    const due = journal.deliveries(this.notifier.name, Date.now());
    const floods = groupBy(
      due.filter(({ heldFor }) => heldFor === 'flood'),
      floodOf,
    );
    for (const held of floods.values()) {
      journal.strike(held, {
        notifier: this.notifier.name,
        alert: groupedAlert(held.map(({ alert }) => alert) as [Alert]),
      });
    }
    if (floods.size > 0) return this.round(stop);

    const silences = due.length === 0 ? [] : await history.silences();
    const putOff = new Set<string>();
    for (const delivery of due) {
      const { alert } = delivery;
      const now = Date.now();
      if (alert.state === 'firing' && isSilenced(alert, silences, now)) {
        putOff.add(alert.id);
        journal.postpone({ ...delivery, heldFor: 'silence' }, now + SILENCE_CHECK_MS);
      } else if (putOff.has(alert.id)) journal.strike(due.filter((each) => each.alert.id === alert.id));
      else if (!this.holdForFlood(delivery, now) && !(await this.send(delivery, stop))) return;
    }
    if (due.length > 0) this.wakeup.notify();
    else if (this.notifier.tracksAlerts && Date.now() >= this.remindAt) await this.remind(stop);
  }

  private holdForFlood(delivery: Delivery, now: number): boolean {
    const { flood, journal } = this.context;
    const window = this.windows.get(floodOf(delivery));
    const isOver = window !== undefined && now < window.endsAt && window.sent >= flood.limit;
    if (!isOver || this.notifier.tracksAlerts || delivery.alert.grouped !== undefined) return false;
    journal.postpone({ ...delivery, heldFor: 'flood' }, window.endsAt);
    return true;
  }

  /** Whether the next one may be tried. */
  private async send(delivery: Delivery, stop: AbortSignal): Promise<boolean> {
    const { journal, flood, log } = this.context;
    const about = { notifier: this.notifier.name, alert: delivery.alert.id };
    try {
      await this.notifier.send(delivery.alert, stop);
    } catch (error) {
      if (stop.aborted) return false;
      if (!(error instanceof DeliveryError)) throw error;
      if (!error.isRefusal) {
        if (this.failures === 0) log.warn(about, `${error.message} It is kept, and tried again.`);
        await pause(error.retryAfterMs ?? backOffMs(++this.failures, LONGEST_BACK_OFF_MS), stop);
        this.wakeup.notify();
        return false;
      }
      const delayMs = REFUSAL_DELAYS_MS[delivery.refusals];
      log.error(about, `${error.message} It is ${delayMs === undefined ? 'given up' : 'tried again later'}.`);
      if (delayMs === undefined) journal.strike([delivery]);
      else
        journal.postpone(
          { ...delivery, heldFor: 'refusal', refusals: delivery.refusals + 1 },
          Date.now() + delayMs,
        );
      return true;
    }
    this.failures = 0;
    journal.strike([delivery]);
    const window = this.windows.get(floodOf(delivery));
    if (window !== undefined && Date.now() < window.endsAt) window.sent++;
    else this.windows.set(floodOf(delivery), { endsAt: Date.now() + flood.windowMs, sent: 1 });
    return true;
  }

  private async remind(stop: AbortSignal): Promise<void> {
    const { local, history, rules } = this.context;
    this.remindAt = Date.now() + REMIND_MS;
    const firing = (await firingIn(local))
      .map(({ body }) => body)
      .filter((alert) => !alert.historic && isRoutedTo(this.notifier, alert, rules));
    const silences = firing.length === 0 ? [] : await history.silences();
    for (const alert of firing)
      if (!isSilenced(alert, silences, Date.now())) await this.notifier.send(alert, stop);
  }
}
