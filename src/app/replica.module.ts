import { Module, type BeforeApplicationShutdown, type DynamicModule } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import type { Service } from './parts.js';
import { AlertsController } from '../alerting/alerts.controller.js';
import { InjectService, SERVICE } from '../http/decorators.js';
import { HealthController } from '../health/health.controller.js';
import { LiveController } from '../query/changes.controller.js';
import { LogsController } from '../ingest/logs.controller.js';
import { PageController } from './web.controller.js';
import { ProbesController } from '../probing/probes.controller.js';
import { QueriesController } from '../query/queries.controller.js';

@Module({})
export class AppModule implements BeforeApplicationShutdown {
  constructor(@InjectService() private readonly service: Service) {}

  static of(service: Service): DynamicModule {
    return {
      module: AppModule,
      // The shipper logs an outage once. Terminus would log it at every probe.
      imports: [TerminusModule.forRoot({ logger: false })],
      controllers: [
        QueriesController,
        AlertsController,
        LogsController,
        ProbesController,
        LiveController,
        HealthController,
        PageController,
      ],
      providers: [{ provide: SERVICE, useValue: service }],
    };
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.service.writer?.stop();
  }
}
