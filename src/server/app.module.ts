import { Module, type BeforeApplicationShutdown, type DynamicModule } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import type { Service } from '../usecases/service.js';
import { AlertsController } from './alerts.controller.js';
import { InjectService, SERVICE } from './decorators.js';
import { HealthController } from './health.controller.js';
import { LiveController } from './live.controller.js';
import { LogsController } from './logs.controller.js';
import { PageController } from './page.controller.js';
import { ProbesController } from './probes.controller.js';
import { QueriesController } from './queries.controller.js';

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
