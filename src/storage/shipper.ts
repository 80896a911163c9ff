import { messageOf } from '../core/model/errors.js';
import { counted } from '../core/model/wording.js';
import type { Log } from '../ingest/sources/source.js';
import { sizeOf, type Tracer } from '../runtime/tracing.js';
import { backOffMs, pause, Wakeup } from '../runtime/waiting.js';
import type { CheckpointMirror } from './checkpoint-mirror.js';
import type { Outbox } from './journal.js';
import type { Store } from './store.js';

const LONGEST_BACK_OFF_MS = 3000;
/** A second writer of the same journal rings no bell. */
const LOOK_AGAIN_MS = 5000;

/** Moves batches from the journal to a remote store. Each leaves the journal only once the store has it. */
export class Shipper {
  /** Why the last attempt failed; null if it did not. */
  trouble: string | null = null;
  private readonly wakeup = new Wakeup();
  private restoring: Promise<void> | null = null;

  constructor(
    private readonly outbox: Outbox,
    private readonly store: Store,
    private readonly mirror: CheckpointMirror,
    private readonly tracer: Tracer | null,
    private readonly log: Log,
  ) {}

  wake(source?: string): void {
    if (source !== undefined) this.mirror.touch(source);
    this.wakeup.notify();
  }

  /** Ships until `finish` and the outbox is empty, or the store fails after `finish`. */
  async run(finish: AbortSignal): Promise<void> {
    for (let failures = 0; ;) {
      const isLastRound = finish.aborted;
      try {
        await this.store.prepare();
        await this.restore();
        while (await this.shipOne());
        this.recover();
        failures = 0;
        await this.wakeup.wait(LOOK_AGAIN_MS, finish);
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

  /** Resolves once a new journal has the checkpoints that the store kept for it. */
  restore(): Promise<void> {
    this.restoring ??= this.mirror.restore().then(
      (count) => {
        if (count > 0)
          this.log.info(
            {},
            `The journal is new. Going on from the store's copy of ${counted(count, 'checkpoint')}.`,
          );
      },
      (error: unknown) => {
        this.restoring = null;
        throw error;
      },
    );
    return this.restoring;
  }

  private recover(): void {
    if (this.trouble === null) return;
    this.log.info({}, `${this.store.location} takes writes again.`);
    this.trouble = null;
    this.mirror.touchAll();
  }

  private async shipOne(): Promise<boolean> {
    const shipment = this.outbox.peek();
    const copyCheckpoints = (shipment?.isAll ?? true) ? this.mirror.snapshot() : null;
    if (shipment === null) return copyCheckpoints?.().then(() => false) ?? false;

    const end = this.tracer?.begin('write to store', sizeOf(shipment.batch));
    const refusals = await this.store.write(shipment.batch).catch((error: unknown) => {
      end?.(error);
      throw error;
    });
    end?.();
    this.outbox.settle(shipment.upTo, refusals);
    this.recover();
    for (const { id, reason } of refusals)
      this.log.warn({ id, reason }, 'The store refused a record. `stagewatch refused` lists it.');
    // Left alone, an index that nobody has searched lately does not refresh.
    await Promise.all([copyCheckpoints?.(), shipment.isAll && this.store.refresh()]);
    return true;
  }
}
