import type { Alert } from '../core/model/alerts.js';
import { groupBy } from '../core/model/collections.js';
import { HOUR, MINUTE, SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { backOffMs, repeat, Wakeup } from '../runtime/waiting.js';
import { firingIn } from '../storage/alert-records.js';
import type { AlertJournal, Delivery } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import type { AlertHistory } from './alert-history.js';
import { groupedAlert, isOfOneFailure, isSilenced, jointAlert } from './delivery-policy.js';
import { DeliveryError, type Notifier } from './notifiers/notifier.js';
import { routingOf } from './rules/index.js';
import type { AlertSettings } from './settings.js';

export interface DeliveryContext {
  settings: Pick<AlertSettings, 'alert_rules' | 'alert_flood_limit' | 'alert_flood_window_s'>;
  alertJournal: AlertJournal;
  local: Store;
  history: AlertHistory;
  clock: Clock;
  log: Log;
}

const LONGEST_BACK_OFF_MS = 15 * SECOND;
const SILENCE_CHECK_MS = 3 * SECOND;
const REFUSAL_DELAYS_MS = [5 * SECOND, MINUTE, 10 * MINUTE, HOUR];
const REMIND_MS = MINUTE;

function floodOf({ alert }: Delivery): string {
  return `${alert.state} ${alert.rule}`;
}

/** Sends one notifier its notifications in order: holds back those that are silenced, groups floods, and retries. */
export class DeliveryQueue {
  readonly wakeup: Wakeup;
  private readonly windows = new Map<string, { endsAt: number; sent: number }>();
  private failures = 0;
  private remindAt = 0;

  constructor(
    readonly notifier: Notifier,
    private readonly context: DeliveryContext,
  ) {
    this.wakeup = new Wakeup(context.clock);
  }

  /** Whoever was told of an alert hears of its end, even if its owner has changed since. */
  takes({ rule, owner, labels }: Alert): boolean {
    return [owner, labels.owner].some(
      (each) =>
        routingOf(this.context.settings.alert_rules, rule, each).notify?.includes(this.notifier.name) ?? true,
    );
  }

  run(stop: AbortSignal): Promise<void> {
    const pause = (): Promise<void> => this.wakeup.wait(SECOND, stop);
    return repeat(`notify ${this.notifier.name}`, () => this.round(stop), pause, this.context, stop);
  }

  private async round(stop: AbortSignal): Promise<void> {
    const { alertJournal: journal, history, clock } = this.context;
    const due = journal.deliveries(this.notifier.name, clock.now());
    const floods = groupBy(
      due.filter(({ heldFor }) => heldFor === 'flood'),
      floodOf,
    );
    for (const held of floods.values()) {
      await journal.remove(held, {
        notifier: this.notifier.name,
        alert: groupedAlert(held.map(({ alert }) => alert) as [Alert]),
      });
    }
    if (floods.size > 0) return this.round(stop);

    const silences = due.length === 0 ? [] : await history.silences();
    const putOff = new Set<string>();
    // After a restart, what a silence held stays held until the store can say that the silence is over.
    const isHeld = ({ alert, heldFor }: Delivery): boolean =>
      alert.state === 'firing' &&
      (silences === null ? heldFor === 'silence' : isSilenced(alert, silences, clock.now()));
    const left = [...due];
    for (let delivery = left.shift(); delivery !== undefined; delivery = left.shift()) {
      const { alert } = delivery;
      const now = clock.now();
      if (isHeld(delivery)) {
        putOff.add(alert.id);
        await journal.postpone({ ...delivery, heldFor: 'silence' }, now + SILENCE_CHECK_MS);
      } else if (putOff.has(alert.id)) await journal.remove(due.filter((each) => each.alert.id === alert.id));
      else if (!(await this.holdForFlood(delivery, now))) {
        // An alert's resolution must not overtake it.
        const isNext = (each: Delivery): boolean =>
          !putOff.has(each.alert.id) && left.find((other) => other.alert.id === each.alert.id) === each;
        const others = this.notifier.tracksAlerts
          ? []
          : left.filter((each) => isOfOneFailure(alert, each.alert) && !isHeld(each) && isNext(each));
        for (const other of others) left.splice(left.indexOf(other), 1);
        if (!(await this.send(delivery, others, stop))) return;
      }
    }
    if (due.length > 0) this.wakeup.notify();
    else if (this.notifier.tracksAlerts && clock.now() >= this.remindAt) await this.remind(stop);
  }

  private async holdForFlood(delivery: Delivery, now: number): Promise<boolean> {
    const { settings, alertJournal: journal } = this.context;
    const window = this.windows.get(floodOf(delivery));
    const isOver = window !== undefined && now < window.endsAt && window.sent >= settings.alert_flood_limit;
    if (!isOver || this.notifier.tracksAlerts || delivery.alert.grouped !== undefined) return false;
    await journal.postpone({ ...delivery, heldFor: 'flood' }, window.endsAt);
    return true;
  }

  /** Sends `others` in the same message. Returns whether the next one may be tried. */
  private async send(delivery: Delivery, others: Delivery[], stop: AbortSignal): Promise<boolean> {
    const { alertJournal: journal, settings, clock, log } = this.context;
    const about = { notifier: this.notifier.name, alert: delivery.alert.id };
    try {
      await this.notifier.send(jointAlert([delivery.alert, ...others.map(({ alert }) => alert)]), stop);
    } catch (error) {
      if (stop.aborted) return false;
      if (!(error instanceof DeliveryError)) throw error;
      if (!error.isRefusal) {
        if (this.failures === 0) log.warn(about, `${error.message} It is kept, and tried again.`);
        await clock.sleep(error.retryAfterMs ?? backOffMs(++this.failures, LONGEST_BACK_OFF_MS), stop);
        this.wakeup.notify();
        return false;
      }
      const delayMs = REFUSAL_DELAYS_MS[delivery.refusals];
      log.error(about, `${error.message} It is ${delayMs === undefined ? 'given up' : 'tried again later'}.`);
      if (delayMs === undefined) await journal.remove([delivery]);
      else
        await journal.postpone(
          { ...delivery, heldFor: 'refusal', refusals: delivery.refusals + 1 },
          clock.now() + delayMs,
        );
      return true;
    }
    this.failures = 0;
    await journal.remove([delivery, ...others]);
    const window = this.windows.get(floodOf(delivery));
    if (window !== undefined && clock.now() < window.endsAt) window.sent++;
    else
      this.windows.set(floodOf(delivery), {
        endsAt: clock.now() + settings.alert_flood_window_s * SECOND,
        sent: 1,
      });
    return true;
  }

  private async remind(stop: AbortSignal): Promise<void> {
    const { local, history, clock } = this.context;
    this.remindAt = clock.now() + REMIND_MS;
    const firing = (await firingIn(local))
      .map(({ body }) => body)
      .filter((alert) => !alert.historic && this.takes(alert));
    const silences = firing.length === 0 ? [] : ((await history.silences()) ?? []);
    for (const alert of firing)
      if (!isSilenced(alert, silences, clock.now())) await this.notifier.send(alert, stop);
  }
}
