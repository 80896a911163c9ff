import { type DynamicModule, Inject, Module, type OnModuleDestroy } from '@nestjs/common';
import { AlertingModule, AlertsModule } from '../alerting/alerting.module.js';
import { digestOf } from '../core/model/digest.js';
import { HealthModule } from '../health/health.module.js';
import { IngestModule } from '../ingest/ingest.module.js';
import { type Followed, FOLLOWED } from '../ingest/sources/configured.js';
import { ProbeListModule, ProbingModule } from '../probing/probing.module.js';
import { QueryModule } from '../query/query.module.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { provide, RUNTIME } from '../runtime/providers.js';
import { JournalModule, StoreModule } from '../storage/storage.module.js';
import { JOURNALED } from '../storage/tokens.js';
import { MetricsModule, RunExportModule } from '../telemetry/telemetry.module.js';
import { AppModule } from './app.module.js';
import type { LoadedSettings } from './settings/load.js';

/** Makes the sources that a writer follows. */
export type Follow = (log: Log, clock: Clock) => Promise<Followed>;

const ANSWERING = [QueryModule, AlertsModule, HealthModule, MetricsModule];

/** The root of the service. Modules start after those that they import, and stop before them. */
@Module({})
export class RoleModule implements OnModuleDestroy {
  constructor(@Inject(RUNTIME.log) private readonly log: Log) {}

  /** Answers queries, and changes nothing. */
  static replica(settings: LoadedSettings): DynamicModule {
    return {
      module: RoleModule,
      imports: [AppModule.with(settings), StoreModule, ...ANSWERING, ProbeListModule],
    };
  }

  /** Also reads logs, alerts and runs probes. */
  static writer(settings: LoadedSettings, follow: Follow): DynamicModule {
    const app = AppModule.with(settings, [
      provide(FOLLOWED, RUNTIME, ({ log, clock }) => follow(log, clock)),
      provide(JOURNALED.writer, { followed: FOLLOWED }, ({ followed }) =>
        digestOf(settings.writer_name ?? followed.descriptions.join('\n'), 16),
      ),
    ]);
    return {
      module: RoleModule,
      imports: [
        app,
        JournalModule,
        ...ANSWERING,
        AlertingModule,
        RunExportModule,
        ProbingModule,
        IngestModule,
      ],
    };
  }

  onModuleDestroy(): void {
    this.log.info({}, 'Stopping.');
  }
}
