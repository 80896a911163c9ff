import { randomBytes } from 'node:crypto';
import {
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
  TraceFlags,
} from '@opentelemetry/api';
import { core, NodeSDK, resources } from '@opentelemetry/sdk-node';
import { messageOf } from '../core/model/errors.js';
import { MINUTE } from '../core/model/units.js';
import { VERSION } from '../core/model/version.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import type { FinalRun, Tracer } from '../runtime/tracing.js';
import { spansOf } from './run-spans.js';

export interface Signals {
  traces: boolean;
  metrics: boolean;
}

const COMPLAIN_EVERY_MS = 10 * MINUTE;

/** Starts the SDK, which the standard `OTEL_*` variables set up. */
export function startTracer(
  signals: Signals,
  webUrl: () => string | null,
  log: Pick<Log, 'warn'>,
  clock: Clock,
): Tracer {
  // The API has no way to give a span its id, so the generator is told which comes next.
  let next: { traceId: string; spanId: string } | null = null;
  const sdk = new NodeSDK({
    resource: resources
      .defaultResource()
      .merge(resources.resourceFromAttributes({ 'service.name': 'stagewatch', 'service.version': VERSION })),
    // The process's detector would export our command line, and any secret in it.
    resourceDetectors: [resources.envDetector, resources.hostDetector],
    idGenerator: {
      generateTraceId: () => next?.traceId ?? randomBytes(16).toString('hex'),
      generateSpanId: () => next?.spanId ?? randomBytes(8).toString('hex'),
    },
    logRecordProcessors: [],
    ...(!signals.traces && { spanProcessors: [] }),
    ...(!signals.metrics && { metricReaders: [] }),
  });
  sdk.start();

  let quietUntil = 0;
  const complain = (error: unknown): void => {
    if (clock.now() < quietUntil) return;
    quietUntil = clock.now() + COMPLAIN_EVERY_MS;
    log.warn(
      {},
      `Cannot export telemetry, and some is dropped: ${messageOf([error].flat()[0])}. Check OTEL_EXPORTER_OTLP_ENDPOINT.`,
    );
  };
  core.setGlobalErrorHandler(complain);
  const tracer = trace.getTracer('stagewatch', VERSION);

  const exportRun = (run: FinalRun): void => {
    const { traceId } = run;
    let traceFlags: number = TraceFlags.SAMPLED;
    for (const { id, parentId, name, start, end, attributes, failure } of spansOf(run, webUrl())) {
      const parent =
        parentId === null
          ? ROOT_CONTEXT
          : trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags });
      next = { traceId, spanId: id };
      const span = tracer.startSpan(
        name,
        {
          kind: parentId === null ? SpanKind.SERVER : SpanKind.INTERNAL,
          startTime: core.millisToHrTime(start),
          attributes,
        },
        parent,
      );
      next = null;
      if (parentId === null) ({ traceFlags } = span.spanContext());
      if (failure !== null) fail(span, failure, String(attributes['error.type'] ?? '_OTHER'));
      span.end(core.millisToHrTime(end));
    }
  };

  return {
    exportRun,
    begin(name, attributes) {
      const span = tracer.startSpan(name, { attributes });
      return (error) => {
        if (error !== undefined) fail(span, messageOf(error), '_OTHER');
        span.end();
      };
    },
    serve({ method, route, headers }, handle): void {
      const caller = propagation.extract(ROOT_CONTEXT, headers);
      const attributes = { 'http.request.method': method, 'http.route': route };
      const span = tracer.startSpan(
        `${method} ${route ?? ''}`.trim(),
        { kind: SpanKind.SERVER, attributes },
        caller,
      );
      const end = (status: number): void => {
        span.setAttribute('http.response.status_code', status);
        if (status >= 500) fail(span, '', String(status));
        span.end();
      };
      context.with(trace.setSpan(caller, span), () => handle(end));
    },
    async flush(): Promise<void> {
      const proxy = trace.getTracerProvider() as unknown as {
        getDelegate(): { forceFlush?: () => Promise<void> };
      };
      await proxy.getDelegate().forceFlush?.().catch(complain);
    },
    close: () => sdk.shutdown().catch(complain),
  };
}

function fail(span: Span, message: string, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR, message });
}
