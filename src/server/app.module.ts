import { Inject, Module, type BeforeApplicationShutdown, type DynamicModule } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { Follower } from '../usecases/follower.js';
import { Queries } from '../usecases/queries.js';
import { HealthController } from './health.controller.js';
import { QueriesController } from './queries.controller.js';

export interface UseCases {
  queries: Queries;
  follower: Follower;
}

@Module({})
export class AppModule implements BeforeApplicationShutdown {
  constructor(@Inject(Follower) private readonly follower: Follower) {}

  static of({ queries, follower }: UseCases): DynamicModule {
    return {
      module: AppModule,
      // The shipper logs an outage once. Terminus would log it at every probe.
      imports: [TerminusModule.forRoot({ logger: false })],
      controllers: [QueriesController, HealthController],
      providers: [
        { provide: Queries, useValue: queries },
        { provide: Follower, useValue: follower },
      ],
    };
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.follower.stop();
  }
}
