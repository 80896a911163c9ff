import { applyDecorators, Controller, Get, Inject } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorResult,
  HealthIndicatorService,
} from '@nestjs/terminus';
import * as z from 'zod';
import { Answers, Summary } from '../http/decorators.js';
import { Monitor } from './monitor.js';
import { type Status, statusSchema } from './status.js';

const indicators = z.record(
  z.string(),
  z.looseObject({
    status: z.enum(['up', 'degraded', 'down']),
    responseTime: z.number().optional(),
    cachedResponse: z.boolean().optional(),
  }),
);
const checkSchema = z.object({
  status: z.enum(['ok', 'degraded', 'error', 'shutting_down']),
  info: indicators.optional(),
  error: indicators.optional(),
  details: indicators,
});

/** To document a check itself, Terminus would load a second copy of Swagger, beside the bundled one. */
function Checks(): MethodDecorator {
  return applyDecorators(
    HealthCheck({ swaggerDocumentation: false }),
    ApiResponse({ status: 200, description: 'The check passes', standardSchema: checkSchema }),
    ApiResponse({ status: 503, description: 'The check fails', standardSchema: checkSchema }),
  );
}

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
  @Checks()
  alive(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  @Get('readyz')
  @Summary('The store takes writes and answers queries')
  @Checks()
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
