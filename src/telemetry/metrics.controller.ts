import { Controller, Get, Header, Inject } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Summary } from '../http/decorators.js';
import { METRICS, type Metrics } from './metrics.js';

@ApiTags('health')
@Controller()
export class MetricsController {
  constructor(@Inject(METRICS) private readonly registry: Metrics) {}

  @Get('metrics')
  @Header('Content-Type', 'text/plain; version=0.0.4; charset=utf-8')
  @Summary("Metrics, in Prometheus's text format")
  metrics(): Promise<string> {
    return this.registry.text();
  }
}
