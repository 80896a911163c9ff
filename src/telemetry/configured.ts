import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import type { Tracer } from '../runtime/tracing.js';

/** Null unless an `OTEL_*` variable names a collector or an exporter. The SDK is slow to load, and would call localhost unasked. */
export async function tracerFor(
  environment: NodeJS.ProcessEnv,
  webUrl: () => string | null,
  log: Pick<Log, 'warn'>,
  clock: Clock,
): Promise<Tracer | null> {
  const isWanted = (signal: string): boolean => {
    const exporter = environment[`OTEL_${signal}_EXPORTER`];
    return (
      exporter !== 'none' &&
      Boolean(
        exporter ||
        environment[`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`] ||
        environment.OTEL_EXPORTER_OTLP_ENDPOINT,
      )
    );
  };
  const signals = { traces: isWanted('TRACES'), metrics: isWanted('METRICS') };
  if (!(signals.traces || signals.metrics) || environment.OTEL_SDK_DISABLED?.toLowerCase() === 'true')
    return null;
  return (await import('./tracer.js')).startTracer(signals, webUrl, log, clock);
}
