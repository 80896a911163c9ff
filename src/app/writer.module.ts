import { AlertHistory } from '../alerting/alert-history.js';
import { Alerter } from '../alerting/alerter.js';
import type { Policy } from '../alerting/decide.js';
import { Dispatcher } from '../alerting/dispatcher.js';
import type { Notifier } from '../alerting/notifiers/notifier.js';
import { Silences } from '../alerting/silences.js';
import { digestOf } from '../core/model/digest.js';
import type { Engine } from '../core/read/stream-reader.js';
import { Monitor, type WriterStatus } from '../health/monitor.js';
import { AbandonedStages } from '../ingest/abandoned-stages.js';
import { IngestCounters } from '../ingest/counters.js';
import { Follower } from '../ingest/follower.js';
import { JournalIntake } from '../ingest/intake.js';
import { Pushes } from '../ingest/pushes.js';
import type { Followed } from '../ingest/sources/configured.js';
import { decodedBody } from '../ingest/sources/pushed-body.js';
import type { Log, Source } from '../ingest/sources/source.js';
import { createProbeQueue } from '../probing/probing.module.js';
import { Queries } from '../query/queries.js';
import { Changes } from '../runtime/changes.js';
import type { Tracer } from '../runtime/tracing.js';
import { CheckpointMirror } from '../storage/checkpoint-mirror.js';
import type { Journal } from '../storage/journal.js';
import { observedJournal } from '../storage/observed-journal.js';
import type { Storage } from '../storage/open.js';
import { keepHouse } from '../storage/retention.js';
import { Shipper } from '../storage/shipper.js';
import type { Store } from '../storage/store.js';
import { createMetrics } from '../telemetry/metrics.js';
import { RunExporter } from '../telemetry/run-exporter.js';
import type { Service } from './parts.js';
import type { LoadedSettings } from './settings/load.js';

export interface WriterParts {
  settings: LoadedSettings;
  engine: Engine;
  followed: Followed;
  notifiers: Notifier[];
  storage: Storage;
  policy: Policy;
  tracer: Tracer | null;
  log: Log;
}

export function replicaOf(store: Store, tracer: Tracer | null): Service {
  return { ...answering(store, new Monitor(store, new IngestCounters(), null), tracer), writer: null };
}

function answering(store: Store, monitor: Monitor, tracer: Tracer | null): Omit<Service, 'writer'> {
  const metrics = createMetrics(() => monitor.status);
  return {
    store,
    queries: new Queries(store),
    silences: new Silences(store),
    monitor,
    changes: new Changes(),
    metrics,
    tracer,
  };
}

/** Joins the parts of a service that reads, stores and alerts. Nothing runs until its writer is started. */
export function writingService({
  settings,
  engine,
  followed,
  notifiers,
  storage,
  policy,
  tracer,
  log,
}: WriterParts): Service {
  const { store, local, outbox, alertJournal } = storage;
  const [counters, history] = [new IngestCounters(), new AlertHistory(store)];

  const writer = digestOf(settings.writer_name ?? followed.descriptions.join('\n'), 16);
  const mirror = outbox && new CheckpointMirror(writer, storage.journal, store);
  const shipper = outbox && mirror && new Shipper(outbox, store, mirror, tracer, log);
  const journal: Journal = observedJournal(storage.journal, tracer, (source) => {
    shipper?.wake(source);
    alerter.wake();
  });
  const intakeWith = (patience: AbortSignal | null): JournalIntake =>
    new JournalIntake({ engine, journal, counters, patience, log });
  const pushes = new Pushes(intakeWith(null), journal, log);

  const monitor = new Monitor(store, counters, () =>
    writerStatus(storage, followed.sources, settings, { counters, shipper, follower }),
  );
  const service = answering(store, monitor, tracer);
  const { changes, metrics } = service;
  const finalizer = new RunExporter({ local, journal, metrics, tracer, log });
  const flood = { limit: settings.alert_flood_limit, windowMs: settings.alert_flood_window_s * 1000 };
  const dispatcher = new Dispatcher({
    notifiers,
    rules: settings.alert_rules,
    flood,
    journal: alertJournal,
    local,
    history,
    log,
  });
  const alerter = new Alerter({
    journal: alertJournal,
    local,
    history,
    hasRemote: outbox !== null,
    writer,
    policy,
    dispatcher,
    status: () => monitor.status,
    unknownTrend: (window_s, now) => counters.unknownTrend(window_s, now),
    onReviewed: (reviewed) => {
      const timelines = reviewed.map(({ timeline }) => timeline);
      finalizer.note(timelines.map(({ submission }) => submission.key));
      changes.emit('timelines', timelines);
    },
    onChanged: (changed) => {
      shipper?.wake();
      for (const { rule, state } of changed.flatMap(({ news }) => news))
        if (state === 'firing') metrics.alertFired(rule);
      changes.emit(
        'alerts',
        changed.map(({ record }) => record.body),
      );
    },
    log,
  });
  const orphans = new AbandonedStages({
    store,
    journal,
    stageTimeLimitMs: engine.settings.stageTimeLimitMs,
    journalBegan: () => mirror?.journalBegan ?? null,
    isGone: followed.isPodGone ?? (() => Promise.resolve(false)),
  });
  const probes = createProbeQueue({ settings, store, local, journal, changes, counters, log });
  const retention = {
    eventsDays: settings.retention_events_days,
    timelinesDays: settings.retention_timelines_days,
  };
  const follower: Follower = new Follower({
    sources: followed.sources,
    intake: intakeWith,
    tasks: [
      (stop) => alerter.run(stop),
      (stop) => dispatcher.run(stop),
      (stop) => finalizer.run(stop),
      (stop) => pushes.run(stop),
      (stop) => probes.run(stop),
      (stop) => keepHouse({ store, workingCopies: outbox && local, journal, orphans, retention, log }, stop),
    ],
    shipper,
    log,
  });

  const naming = { submissionLabel: settings.submission_label, metadataLabels: settings.metadata_labels };
  return {
    ...service,
    writer: {
      pushes,
      probes,
      readText: decodedBody,
      readOtlp: async (body, encoding) =>
        (await import('../ingest/sources/otlp/streams.js')).streamsInOtlp(body, encoding, naming),
      start: () => storage.lock().then(() => follower.start()),
      stop: () => follower.stop(),
    },
  };
}

function writerStatus(
  { outbox, alertJournal }: Storage,
  sources: Source[],
  settings: LoadedSettings,
  { counters, shipper, follower }: { counters: IngestCounters; shipper: Shipper | null; follower: Follower },
): WriterStatus {
  const { batches = 0, bytes = 0 } = outbox?.backlog() ?? {};
  const limit_bytes = settings.journal_limit_mb * 1e6;
  return {
    journal: {
      trouble: counters.journalTrouble(Date.now()),
      backlog_batches: batches,
      backlog_bytes: bytes,
      limit_bytes,
      refused: outbox?.refusedCount() ?? 0,
      undelivered_alerts: alertJournal.undelivered(),
    },
    sources: sources.flatMap(({ state }) => state ?? []),
    shipping: shipper?.trouble ?? null,
    breakdown: follower.breakdown,
  };
}
