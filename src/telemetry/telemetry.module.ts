import { Module } from '@nestjs/common';
import { HealthModule } from '../health/health.module.js';
import { Monitor } from '../health/index.js';
import { inBackground, provide, provideClass, RUNTIME } from '../runtime/providers.js';
import { ShippingModule } from '../storage/storage.module.js';
import { JOURNALED } from '../storage/tokens.js';
import { MetricsController } from './metrics.controller.js';
import { createMetrics, METRICS } from './metrics.js';
import { RunExporter } from './run-exporter.js';

@Module({
  imports: [HealthModule],
  controllers: [MetricsController],
  providers: [provide(METRICS, { ...RUNTIME, monitor: Monitor }, createMetrics)],
  exports: [METRICS],
})
export class MetricsModule {}

@Module({
  imports: [MetricsModule, ShippingModule],
  providers: [
    provideClass(RunExporter, { ...RUNTIME, ...JOURNALED, metrics: METRICS }),
    inBackground(RunExporter),
  ],
})
export class RunExportModule {}
