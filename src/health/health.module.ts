import { Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { provideClass, RUNTIME } from '../runtime/providers.js';
import { STORE } from '../storage/tokens.js';
import { IngestCounters } from './counters.js';
import { HealthController } from './health.controller.js';
import { Monitor } from './monitor.js';

@Module({
  // The shipper logs an outage once. Terminus would log it at every probe.
  imports: [TerminusModule.forRoot({ logger: false })],
  controllers: [HealthController],
  providers: [IngestCounters, provideClass(Monitor, { ...RUNTIME, store: STORE, counters: IngestCounters })],
  exports: [IngestCounters, Monitor],
})
export class HealthModule {}
