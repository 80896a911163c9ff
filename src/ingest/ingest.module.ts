import { Module } from '@nestjs/common';
import { alertPolicy, ImportedAlerts } from '../alerting/index.js';
import { MINUTE } from '../core/model/units.js';
import type { Engine } from '../core/read/stream-reader.js';
import { HealthModule } from '../health/health.module.js';
import { IngestCounters, Monitor } from '../health/index.js';
import { inBackground, provide, provideClass, RUNTIME, token } from '../runtime/providers.js';
import { ShippingModule } from '../storage/storage.module.js';
import { JOURNALED, STORE } from '../storage/tokens.js';
import { AbandonedStages } from './abandoned-stages.js';
import { createEngine } from './engine.js';
import { Follower } from './follower.js';
import { Linker } from './linker.js';
import { LogsController } from './logs.controller.js';
import { Pushes } from './pushes.js';
import { FOLLOWED } from './sources/configured.js';
import { UploadsController } from './uploads.controller.js';
import { Uploads } from './uploads.js';

const ENGINE = token<Engine>('engine');
const NEEDS = {
  ...RUNTIME,
  ...JOURNALED,
  engine: ENGINE,
  counters: IngestCounters,
  followed: FOLLOWED,
  linker: Linker,
};

/** Reads sources and pushes into the journal. */
@Module({
  imports: [HealthModule, ShippingModule],
  controllers: [LogsController, UploadsController],
  providers: [
    provide(ENGINE, RUNTIME, ({ settings }) => createEngine(settings)),
    provide(Linker, JOURNALED, ({ local }) => new Linker(local)),
    provideClass(Follower, { ...NEEDS, monitor: Monitor }),
    provideClass(Pushes, NEEDS),
    provide(Uploads, { ...RUNTIME, engine: ENGINE, store: STORE }, (needs) => {
      const policy = alertPolicy(needs.settings, needs.webUrl);
      return new Uploads({ ...needs, newAlerts: () => new ImportedAlerts({ ...needs, policy }) });
    }),
    provideClass(AbandonedStages, NEEDS),
    // A source that is stopped still commits what it has read.
    inBackground(Follower, MINUTE),
    inBackground(Pushes),
    inBackground(AbandonedStages),
  ],
})
export class IngestModule {}
