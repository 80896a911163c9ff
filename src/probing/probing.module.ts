import { Module } from '@nestjs/common';
import { HealthModule } from '../health/health.module.js';
import { IngestCounters } from '../health/index.js';
import { inBackground, provide, provideClass, RUNTIME, token } from '../runtime/providers.js';
import { ShippingModule } from '../storage/storage.module.js';
import { JOURNALED } from '../storage/tokens.js';
import { AutoProbes } from './auto-probes.js';
import type { ProbePolicy } from './plan.js';
import { ProbeQueueController } from './probe-queue.controller.js';
import { probePolicy } from './prober.js';
import { ProbesController } from './probes.controller.js';
import { ProbeQueue } from './queue.js';

const POLICY = token<ProbePolicy>('probe policy');
const NEEDS = { ...RUNTIME, ...JOURNALED, policy: POLICY };

/** Lists probes, for a replica. */
@Module({ controllers: [ProbesController] })
export class ProbeListModule {}

/** Lists and runs probes. */
@Module({
  imports: [HealthModule, ShippingModule],
  controllers: [ProbesController, ProbeQueueController],
  providers: [
    provide(POLICY, RUNTIME, ({ settings }) => probePolicy(settings)),
    provideClass(ProbeQueue, { ...NEEDS, counters: IngestCounters }),
    provideClass(AutoProbes, { ...NEEDS, queue: ProbeQueue }),
    inBackground(ProbeQueue),
  ],
})
export class ProbingModule {}
