import { type Attributes, type Meter, metrics as sdk } from '@opentelemetry/api';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import type { RunKind } from '../core/model/timeline.js';
import type { Monitor, Status } from '../health/index.js';
import type { Changes } from '../runtime/changes.js';
import { token } from '../runtime/providers.js';

export interface Metrics {
  stageEnded(stage: string, run: RunKind, duration_s: number): void;
  /** In Prometheus's text format. */
  text(): Promise<string>;
}

export const METRICS = token<Metrics>('metrics');

type Reading = number | null | [Attributes, number][];

/** Stages take from a tenth of a second to hours. */
const BUCKETS_S = [
  0.1, 0.5, 1, 2.5, 5, 10, 20, 30, 45, 60, 90, 120, 180, 240, 300, 450, 600, 900, 1800, 3600, 7200, 14_400,
];
/** Stage names come from logs, so there could be any number of them. */
const MOST_SERIES = 500;

const COUNTERS: Record<string, [help: string, read: (status: Status) => Reading]> = {
  lines: ['Events read; the lines of a bar, banner, header or traceback are one', ({ lines }) => lines],
  unknown_lines: ['Lines that no form knows', ({ unknown_lines }) => unknown_lines],
  gaps: ['Places where lines may have been missed', ({ gaps }) => gaps],
  failed_requests: [
    'Requests without a healthy response, by what told of them',
    ({ failed_requests }) => Object.entries(failed_requests).map(([source, count]) => [{ source }, count]),
  ],
};

const GAUGES: typeof COUNTERS = {
  lag_seconds: ["From the latest timestamped line's own time until it was on disk", ({ lag_s }) => lag_s],
  backlog_bytes: ['What waits in the journal for the store', ({ journal }) => journal?.backlog_bytes ?? null],
  backlog_batches: ['The same, in batches', ({ journal }) => journal?.backlog_batches ?? null],
  journal_limit_bytes: ['The backlog at which reading waits', ({ journal }) => journal?.limit_bytes ?? null],
  refused_records: [
    'Records that the store refused, and the journal keeps',
    ({ journal }) => journal?.refused ?? null,
  ],
  undelivered_alerts: [
    'Notifications that wait in the journal',
    ({ journal }) => journal?.undelivered_alerts ?? null,
  ],
  store_up: [
    '0 while the store fails to take writes',
    ({ store, journal }) => journal && Number((store.trouble ?? journal.trouble) === null),
  ],
  streams: [
    'Logs that are being read',
    ({ sources }) => sources.reduce((sum, { streams }) => sum + streams, 0),
  ],
};

/** `/metrics` has a provider of its own, so that it works without the SDK. Where that runs, it gets the same instruments. */
export function createMetrics({ monitor, changes }: { monitor: Monitor; changes: Changes }): Metrics {
  const reader = new PrometheusExporter({ preventServerStart: true });
  const views = [
    { instrumentName: 'stagewatch_stage_duration_seconds', aggregationCardinalityLimit: MOST_SERIES },
  ];
  const meters = [new MeterProvider({ readers: [reader], views }), sdk].map((provider) =>
    provider.getMeter('stagewatch'),
  );
  for (const meter of meters) observe(meter, () => monitor.status);
  const durations = meters.map((meter) =>
    meter.createHistogram('stagewatch_stage_duration_seconds', {
      description: 'Printed durations of the stages that succeeded',
      advice: { explicitBucketBoundaries: BUCKETS_S },
    }),
  );
  const alerts = meters.map((meter) =>
    meter.createCounter('stagewatch_alerts_total', { description: 'Alerts that fired, history left out' }),
  );
  changes.on('alerts', (notifications) => {
    for (const { rule, state } of notifications)
      if (state === 'firing') for (const counter of alerts) counter.add(1, { rule });
  });
  const serializer = new PrometheusSerializer(undefined, false, undefined, true, true);
  return {
    stageEnded: (stage, run, duration_s) =>
      durations.forEach((histogram) => histogram.record(duration_s, { stage: stage.slice(0, 100), run })),
    text: async () => serializer.serialize((await reader.collect()).resourceMetrics),
  };
}

function observe(meter: Meter, status: () => Status): void {
  const instruments = [
    ...Object.entries(COUNTERS).map(([name, [description, read]]) => ({
      read,
      instrument: meter.createObservableCounter(`stagewatch_${name}_total`, { description }),
    })),
    ...Object.entries(GAUGES).map(([name, [description, read]]) => ({
      read,
      instrument: meter.createObservableGauge(`stagewatch_${name}`, { description }),
    })),
  ];
  meter.addBatchObservableCallback(
    (observer) => {
      const now = status();
      for (const { read, instrument } of instruments) {
        const reading = read(now);
        if (typeof reading === 'number') observer.observe(instrument, reading);
        else for (const [attributes, value] of reading ?? []) observer.observe(instrument, value, attributes);
      }
    },
    instruments.map(({ instrument }) => instrument),
  );
}
