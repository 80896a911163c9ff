import { Controller, Get, Inject } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorResult,
  HealthIndicatorService,
} from '@nestjs/terminus';
import { Answers, Summary } from '../http/decorators.js';
import { Monitor } from './monitor.js';
import { type Status, statusSchema } from './status.js';

@ApiTags('health')
@Controller()
export class HealthController {
  constructor(
    @Inject(HealthCheckService) private readonly health: HealthCheckService,
    @Inject(HealthIndicatorService) private readonly indicators: HealthIndicatorService,
    @Inject(Monitor) private readonly monitor: Monitor,
  ) {}

  @Get('healthz')
  @Summary('The process is alive, whatever the state of the store')
  @HealthCheck()
  alive(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  @Get('readyz')
  @Summary('The store takes writes and answers queries')
  @HealthCheck()
  ready(): Promise<HealthCheckResult> {
    return this.health.check([() => this.storeHealth()]);
  }

  @Get('api/v1/status')
  @Answers("This service's sources, lag and backlog", statusSchema, 'Also while the store is away')
  status(): Promise<Status> {
    return this.monitor.checkedStatus();
  }

  private async storeHealth(): Promise<HealthIndicatorResult> {
    const [store, message] = [this.indicators.check('store'), await this.monitor.whyNotReady()];
    return message === null ? store.up() : store.down({ message });
  }
}
