import { messageOf } from '../core/model/errors.js';
import { counted } from '../core/model/wording.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { sizeOf, type Tracer } from '../runtime/tracing.js';
import { backOffMs, Wakeup } from '../runtime/waiting.js';
import type { CheckpointMirror } from './checkpoint-mirror.js';
import type { Outbox } from './journal.js';
import type { Store } from './store.js';

const LONGEST_BACK_OFF_MS = 3000;
/** A command that writes to the same journal cannot wake this process. */
const LOOK_AGAIN_MS = 5000;
/** A refresh is costly for the server, so a trickle of lines shares one. */
const REFRESH_EVERY_MS = 1000;

export interface ShipperContext {
  outbox: Outbox;
  store: Store;
  mirror: CheckpointMirror;
  changes: Changes;
  tracer: Tracer | null;
  clock: Clock;
  log: Log;
}

/** Moves batches from the journal to a remote store. Each leaves the journal only once the store has it. */
export class Shipper {
  /** Why the last attempt failed; null if it did not. */
  trouble: string | null = null;
  private readonly wakeup: Wakeup;
  private isRefreshOwed = false;
  private nextRefreshAt = 0;
  private restoring: Promise<void> | null = null;

  constructor(private readonly context: ShipperContext) {
    this.wakeup = new Wakeup(context.clock);
    context.changes.on('alerts', this.wakeup.notify).on('commit', (source) => {
      if (source !== undefined) context.mirror.touch(source);
      this.wakeup.notify();
    });
  }

  /** Ships until `finish` and the outbox is empty, or the store fails after `finish`. */
  async run(finish: AbortSignal): Promise<void> {
    const { outbox, store, clock, log } = this.context;
    for (let failures = 0; ;) {
      const isLastRound = finish.aborted;
      try {
        await store.prepare();
        await this.restore();
        // Under a steady load the outbox is never empty.
        while (await this.shipOne()) await this.refreshIfDue(false);
        const pauseMs = await this.refreshIfDue(isLastRound);
        this.recover();
        failures = 0;
        await this.wakeup.wait(pauseMs, finish);
      } catch (error) {
        if (this.trouble === null)
          log.error(outbox.backlog(), `${messageOf(error)} Lines are kept in the journal meanwhile.`);
        this.trouble = messageOf(error);
        await clock.sleep(backOffMs(++failures, LONGEST_BACK_OFF_MS), finish);
      }
      if (isLastRound) return;
    }
  }

  /** Resolves once a new journal has the checkpoints that the store kept for it. */
  restore(): Promise<void> {
    const { mirror, log } = this.context;
    this.restoring ??= mirror.restore().then(
      (count) => {
        if (count > 0)
          log.info(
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

  /** Left alone, an index that nobody has searched lately does not refresh. Returns how long the shipper may rest. */
  private async refreshIfDue(isLastRound: boolean): Promise<number> {
    const { store, clock } = this.context;
    if (!this.isRefreshOwed) return LOOK_AGAIN_MS;
    const leftMs = this.nextRefreshAt - clock.now();
    if (leftMs > 0 && !isLastRound) return Math.min(leftMs, REFRESH_EVERY_MS);
    this.nextRefreshAt = clock.now() + REFRESH_EVERY_MS;
    await store.refresh();
    this.isRefreshOwed = false;
    return LOOK_AGAIN_MS;
  }

  private recover(): void {
    if (this.trouble === null) return;
    const { store, mirror, log } = this.context;
    log.info({}, `${store.location} takes writes again.`);
    this.trouble = null;
    mirror.touchAll();
  }

  private async shipOne(): Promise<boolean> {
    const { outbox, store, mirror, tracer, log } = this.context;
    // A checkpoint must never reach the store before the lines that it covers.
    const [shipment, copyCheckpoints] = outbox.atOneMoment(() => {
      const oldest = outbox.peek();
      return [oldest, (oldest?.isAll ?? true) ? mirror.snapshot() : null] as const;
    });
    if (shipment === null) return copyCheckpoints?.().then(() => false) ?? false;

    const end = tracer?.begin('write to store', sizeOf(shipment.batch));
    const refusals = await store.write(shipment.batch).catch((error: unknown) => {
      end?.(error);
      throw error;
    });
    end?.();
    await outbox.settle(shipment.upTo, refusals);
    this.recover();
    for (const { id, reason } of refusals)
      log.warn({ id, reason }, 'The store refused a record. `stagewatch refused` lists it.');
    this.isRefreshOwed = true;
    await copyCheckpoints?.();
    return true;
  }
}
