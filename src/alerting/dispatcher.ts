import type { Alert } from '../core/model/alerts.js';
import { groupBy } from '../core/model/collections.js';
import { messageOf } from '../core/model/errors.js';
import { HOUR, WEEK } from '../core/model/units.js';
import { counted } from '../core/model/wording.js';
import type { Changes } from '../runtime/changes.js';
import { repeat } from '../runtime/waiting.js';
import type { NewDelivery } from '../storage/journal.js';
import type { Change } from './decide.js';
import { type DeliveryContext, DeliveryQueue } from './delivery-queue.js';
import type { Notifier } from './notifiers/notifier.js';

/** Takes alerts from the journal to the notifiers. Each has a queue of its own, so one that is down holds up no other. */
export class Dispatcher {
  private readonly queues: DeliveryQueue[];

  constructor(private readonly context: DeliveryContext & { notifiers: Notifier[]; changes: Changes }) {
    this.queues = context.notifiers.map((notifier) => new DeliveryQueue(notifier, context));
    for (const { wakeup } of this.queues) context.changes.on('alerts', wakeup.notify);
  }

  deliveriesOf({ notifications, record, rerouted }: Change): NewDelivery[] {
    return this.queues.flatMap((queue) =>
      (rerouted === undefined || queue.takes(rerouted) ? notifications : [record.body])
        .filter((alert) => queue.takes(alert))
        .map((alert) => ({ notifier: queue.notifier.name, alert })),
    );
  }

  /** One attempt, for when the journal itself is the trouble. */
  sendUnrecorded(alert: Alert): void {
    for (const { notifier } of this.queuesFor(alert)) {
      notifier
        .send(alert, new AbortController().signal)
        .catch((error: unknown) => this.context.log.error({}, messageOf(error)));
    }
  }

  async run(stop: AbortSignal): Promise<void> {
    const warning = repeat(
      'look for undeliverable notifications',
      () => this.warnOfUndeliverable(),
      HOUR,
      this.context,
      stop,
    );
    await Promise.all([...this.queues.map((queue) => queue.run(stop)), warning]);
  }

  /** Notifications for a notifier that is no longer set are kept for a week, in case it comes back. */
  private async warnOfUndeliverable(): Promise<void> {
    const { notifiers, alertJournal, clock, log } = this.context;
    const undeliverable = alertJournal.undeliverable(notifiers.map(({ name }) => name));
    for (const [notifier, waiting] of groupBy(undeliverable, (each) => each.notifier)) {
      const isGivenUp = waiting.every(({ alert }) => clock.now() - Date.parse(alert.last_at) > WEEK);
      if (isGivenUp) await alertJournal.remove(waiting);
      const fate = isGivenUp ? 'A week has passed, so delivery is given up.' : 'Set it again within a week.';
      log.warn(
        { notifier, alerts: waiting.slice(0, 20).map(({ alert }) => alert.id) },
        `${counted(waiting.length, 'notification waits', 'notifications wait')} for the notifier "${notifier}", which is no longer set. ${fate}`,
      );
    }
  }

  private queuesFor(alert: Alert): DeliveryQueue[] {
    return this.queues.filter((queue) => queue.takes(alert));
  }
}
