import { Controller, Get, Inject, Redirect } from '@nestjs/common';
import { ApiExcludeEndpoint, ApiOperation, ApiTags } from '@nestjs/swagger';
import {
  HealthCheck,
  HealthCheckService,
  HealthIndicatorService,
  type HealthCheckResult,
  type HealthIndicatorResult,
} from '@nestjs/terminus';
import { messageOf } from '../model/errors.js';
import { Follower } from '../usecases/follower.js';

@ApiTags('health')
@Controller()
export class HealthController {
  constructor(
    @Inject(HealthCheckService) private readonly health: HealthCheckService,
    @Inject(HealthIndicatorService) private readonly indicators: HealthIndicatorService,
    @Inject(Follower) private readonly follower: Follower,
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

  @Get()
  @ApiExcludeEndpoint()
  @Redirect('api/v1/submissions')
  home(): void {
    // The decorator answers.
  }

  private storeHealth(): Promise<HealthIndicatorResult> {
    const store = this.indicators.check('store');
    return this.follower.checkReady().then(
      () => store.up(),
      (error: unknown) => store.down({ message: messageOf(error) }),
    );
  }
}
