import {
  Global,
  Inject,
  Module,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { StagewatchError } from '../core/model/errors.js';
import { SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import { inBackground, provide, provideClass, RUNTIME } from '../runtime/providers.js';
import { finishesWithin, within } from '../runtime/waiting.js';
import { CheckpointMirror } from './checkpoint-mirror.js';
import { openStorage, openStore, type Storage } from './open.js';
import { Retention } from './retention.js';
import type { StorageSettings } from './settings.js';
import { Shipper } from './shipper.js';
import { withQueryThreads, withThreads } from './sqlite/threads.js';
import type { Store } from './store.js';
import { JOURNALED, STORE } from './tokens.js';

const FORMAT_CHECK_MS = 1500;
/** How long a stop waits for the store to take the backlog. The rest stays in the journal. */
const DRAIN_MS = 4 * SECOND;

/** The store alone, for a replica. */
@Global()
@Module({
  providers: [
    provide(STORE, RUNTIME, async ({ settings }) => withQueryThreads(await openStore(settings, 'create'))),
  ],
  exports: [STORE],
})
export class StoreModule implements OnModuleInit, OnApplicationShutdown {
  constructor(
    @Inject(STORE) private readonly store: Store,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
  ) {}

  onModuleInit(): Promise<void> {
    return refuseUnusable(this.store, this.clock);
  }

  async onApplicationShutdown(): Promise<void> {
    await finishesWithin(this.clock, SECOND, this.store.close());
  }
}

const { storage, shipper, writer } = JOURNALED;

/** The store behind a journal, for a writer. */
@Global()
@Module({
  providers: [
    provide(storage, RUNTIME, async (runtime) => {
      const settings: StorageSettings = runtime.settings;
      return withThreads(await openStorage(settings, runtime), settings.journal_limit_mb * 1e6);
    }),
    ...(['store', 'local', 'journal', 'alertJournal'] as const).map((part) =>
      provide<unknown, { storage: Storage }>(JOURNALED[part], { storage }, (needs) => needs.storage[part]),
    ),
    provide(shipper, { ...RUNTIME, storage, writer }, (needs) => {
      const { outbox, journal, store } = needs.storage;
      if (outbox === null) return null;
      const mirror = new CheckpointMirror(needs.writer, journal, store, needs.clock);
      return new Shipper({ ...needs, outbox, store, mirror });
    }),
  ],
  exports: Object.values(JOURNALED).filter((each) => each !== writer),
})
export class JournalModule implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  constructor(
    @Inject(storage) private readonly storage: Storage,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
  ) {}

  onModuleInit(): Promise<void> {
    return refuseUnusable(this.storage.store, this.clock);
  }

  onApplicationBootstrap(): Promise<void> {
    return this.storage.lock();
  }

  async onApplicationShutdown(): Promise<void> {
    await finishesWithin(this.clock, SECOND, this.storage.close());
  }
}

/** A writer's work on its store. Modules that write to the journal import it, so that it starts before them and stops after them. */
@Module({
  providers: [
    provideClass(Retention, { ...RUNTIME, storage }),
    inBackground(Retention),
    inBackground(shipper, DRAIN_MS),
  ],
})
export class ShippingModule implements OnApplicationBootstrap {
  constructor(
    @Inject(shipper) private readonly shipper: Shipper | null,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
  ) {}

  /** A new journal waits briefly for the store's copy of its checkpoints. Without it, sources start from their beginnings. */
  async onApplicationBootstrap(): Promise<void> {
    if (this.shipper !== null) await finishesWithin(this.clock, 3 * SECOND, this.shipper.restore());
  }
}

/** A store that can never be used stops the start. One that is down does not delay it, and a damaged one is alerted on. */
async function refuseUnusable(store: Store, clock: Clock): Promise<void> {
  await within(clock, FORMAT_CHECK_MS, store.ping()).catch((error: unknown) => {
    if (!(error instanceof StagewatchError && (error.isRetryable || error.fault === 'damaged'))) throw error;
  });
}
