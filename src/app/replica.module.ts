import { type BeforeApplicationShutdown, type DynamicModule, Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { AlertsController } from '../alerting/alerts.controller.js';
import { HealthController } from '../health/health.controller.js';
import { InjectService, SERVICE } from '../http/decorators.js';
import { LogsController } from '../ingest/logs.controller.js';
import { ProbesController } from '../probing/probes.controller.js';
import { ChangesController } from '../query/changes.controller.js';
import { QueriesController } from '../query/queries.controller.js';
import type { Service } from './parts.js';
import { WebController } from './web.controller.js';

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
        ChangesController,
        HealthController,
        WebController,
      ],
      providers: [{ provide: SERVICE, useValue: service }],
    };
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.service.writer?.stop();
  }
}
