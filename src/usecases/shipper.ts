import { messageOf } from '../model/errors.js';
import type { Log } from '../model/source.js';
import type { Outbox, Store } from '../model/store.js';
import { backOffMs, Bell, pause } from './patience.js';

const LONGEST_BACK_OFF_MS = 3000;
/** A second writer of the same journal rings no bell. */
const LOOK_AGAIN_MS = 5000;

/** Moves batches from the journal to a remote store. Each leaves the journal only once the store has it. */
export class Shipper {
  /** Why the last attempt failed; null if it did not. */
  trouble: string | null = null;
  private readonly bell = new Bell();

  constructor(
    private readonly outbox: Outbox,
    private readonly store: Store,
    private readonly log: Log,
  ) {}

  wake(): void {
    this.bell.ring();
  }

  /** Ships until `finish` and the outbox is empty, or the store fails after `finish`. */
  async run(finish: AbortSignal): Promise<void> {
    for (let failures = 0; ;) {
      const isLastRound = finish.aborted;
      try {
        await this.store.prepare();
        while (await this.shipOne());
        if (this.trouble !== null) this.log.info({}, `${this.store.location} takes writes again.`);
        [this.trouble, failures] = [null, 0];
        await this.bell.wait(LOOK_AGAIN_MS, finish);
      } catch (error) {
        if (this.trouble === null)
          this.log.error(
            this.outbox.backlog(),
            `${messageOf(error)} Lines are kept in the journal meanwhile.`,
          );
        this.trouble = messageOf(error);
        await pause(backOffMs(++failures, LONGEST_BACK_OFF_MS), finish);
      }
      if (isLastRound) return;
    }
  }

  private async shipOne(): Promise<boolean> {
    const shipment = this.outbox.peek();
    if (shipment === null) return false;
    const refusals = await this.store.write(shipment.batch);
    this.outbox.settle(shipment.upTo, refusals);
    for (const { id, reason } of refusals)
      this.log.warn({ id, reason }, 'The store refused a record. It is kept in the journal.');
    // Left alone, an index that nobody has searched lately does not refresh.
    if (this.outbox.backlog().batches === 0) await this.store.refresh();
    return true;
  }
}
