import { Controller, Get, Header, Inject } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorResult,
  HealthIndicatorService,
} from '@nestjs/terminus';
import type { Service } from '../app/parts.js';
import { messageOf } from '../core/model/errors.js';
import { InjectService } from '../http/decorators.js';
import { type Status, statusSchema } from './status.js';

@ApiTags('health')
@Controller()
export class HealthController {
  constructor(
    @Inject(HealthCheckService) private readonly health: HealthCheckService,
    @Inject(HealthIndicatorService) private readonly indicators: HealthIndicatorService,
    @InjectService() private readonly service: Service,
  ) {}

  @Get('healthz')
  @ApiOperation({ summary: 'The process is alive, whatever the state of the store' })
  @HealthCheck()
  alive(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  @Get('readyz')
  @ApiOperation({ summary: 'The store takes writes and answers queries' })
  @HealthCheck()
  ready(): Promise<HealthCheckResult> {
    return this.health.check([() => this.storeHealth()]);
  }

  @Get('metrics')
  @Header('Content-Type', 'text/plain; version=0.0.4; charset=utf-8')
  @ApiOperation({ summary: "Metrics, in Prometheus's text format" })
  metrics(): Promise<string> {
    return this.service.metrics.text();
  }

  @Get('api/v1/status')
  @ApiOperation({ summary: "This service's sources, lag and backlog" })
  @ApiResponse({ status: 200, description: 'Also while the store is away', standardSchema: statusSchema })
  status(): Promise<Status> {
    return this.service.monitor.checkedStatus();
  }

  private storeHealth(): Promise<HealthIndicatorResult> {
    const store = this.indicators.check('store');
    return this.service.monitor.checkReady().then(
      () => store.up(),
      (error: unknown) => store.down({ message: messageOf(error) }),
    );
  }
}
