import { loadSettings } from '../../app/settings/load.js';
import { StagewatchError } from '../../core/model/errors.js';
import { counted } from '../../core/model/wording.js';
import type { InputSummary } from '../../core/read/input-report.js';
import { createEngine } from '../../ingest/engine.js';
import { type Importing, ingest, type IngestSummary } from '../../ingest/import.js';
import type { ReadObserver } from '../../ingest/read-inputs.js';
import { inputsAt } from '../../ingest/sources/files/inputs.js';
import { systemClock } from '../../runtime/clock.js';
import { keepHeapSmall } from '../../runtime/heap.js';
import { printable } from '../../runtime/printable.js';
import { publicUrlOf } from '../../runtime/setting-types.js';
import { within } from '../../runtime/waiting.js';
import { bulkWriterFor } from '../../storage/bulk-writer.js';
import { openStore } from '../../storage/open.js';
import type { Store } from '../../storage/store.js';
import { tracerFor } from '../../telemetry/configured.js';
import { exportRuns } from '../../telemetry/run-exporter.js';
import type { Flags } from '../flags.js';
import { importedAlerts } from '../imported-alerts.js';
import { print, printJson, reportFault, reportRefusals, warn } from '../output.js';
import { ProgressBar, redraw } from '../terminal/progress-bar.js';

const MOST_NAMED = 10;
const EXPORT_MS = 2000;

/** Reads what was asked for into the store. */
type Read = (importing: Importing, observer: ReadObserver) => Promise<IngestSummary>;

export async function ingestCommand(paths: string[], flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const engine = createEngine(settings);
  keepHeapSmall('import');
  // A settings file that names an index does so for `serve`, so only the flag counts here.
  const read =
    typeof flags.fromIndex === 'string'
      ? (await import('../backfilling.js')).backfilling(flags.fromIndex, paths, flags, settings)
      : readingFiles(paths, flags);
  const store = await openStore(settings, 'create');
  const writer = bulkWriterFor(store);
  const belowBar =
    <Message>(say: (message: Message) => void) =>
    (message: Message): void => {
      redraw(process.stderr);
      say(message);
    };

  const files: InputSummary[] = [];
  let summary: IngestSummary;
  try {
    const importing = { engine, store, writer, alerts: importedAlerts(store, settings), clock: systemClock };
    summary = await read(importing, {
      onFault: belowBar(reportFault),
      onWarning: belowBar(warn),
      onInput: (file) => files.push(file),
    });
    await exportTraces(store, summary.submissions, () => publicUrlOf(settings));
  } finally {
    redraw(process.stderr);
    await writer.close();
    await store.close();
  }

  reportRefusals(summary.refused, store.location, 'ingest');
  await (flags.json === true
    ? printJson({ ...summary, files })
    : print([...filesInWords(files), ...inWords(summary, store.location)]));
}

function readingFiles(paths: string[], flags: Flags): Read {
  if ((flags.since ?? flags.until ?? flags.fromFilter ?? flags.fromElasticsearch) !== undefined)
    throw new StagewatchError(
      'bad_input',
      '--since, --until, --from-filter and --from-elasticsearch need --from-index PATTERN.',
    );
  const inputs = inputsAt(paths, reportFault);
  if (inputs.length === 0 && process.exitCode === undefined)
    warn(`There are no files in ${paths.join(', ')}.`);
  const total = inputs.reduce((sum, { bytes }) => sum + (bytes ?? NaN), 0);
  const bar = new ProgressBar(process.stderr, Number.isNaN(total) ? null : total);
  return (importing, observer) =>
    ingest(inputs, importing, { ...observer, onBytes: (count) => bar.advance(count) });
}

async function exportTraces(store: Store, keys: string[], webUrl: () => string | null): Promise<void> {
  const tracer = await tracerFor(
    { ...process.env, OTEL_METRICS_EXPORTER: 'none' },
    webUrl,
    {
      warn: (_, message) => warn(message),
    },
    systemClock,
  );
  if (tracer === null) return;
  await exportRuns(store, keys, tracer, systemClock);
  await within(systemClock, EXPORT_MS, tracer.close()).catch(() => {
    warn('The collector did not take the traces in time. Check OTEL_EXPORTER_OTLP_ENDPOINT.');
    // Its retries would keep the process alive.
    setTimeout(() => process.stdout.write('', () => process.exit()), 500).unref();
  });
}

function filesInWords(files: InputSummary[]): string[] {
  const lines = files.slice(0, MOST_NAMED).map(({ name, format, events, unknown, submissions }) => {
    const found = `${counted(events, 'event')} (${unknown} unknown), ${counted(submissions, 'submission')}`;
    return printable(`Read ${name} as ${format}: ${found}.`);
  });
  const more = files.length - MOST_NAMED;
  return more > 0 ? [...lines, `Read ${counted(more, 'more input')}, which --json lists.`] : lines;
}

function inWords({ inputs, events, unknown, submissions }: IngestSummary, location: string): string[] {
  const read = `${counted(events, 'event')} (${unknown} unknown) from ${counted(inputs, 'input')}`;
  const more = submissions.length > MOST_NAMED ? [`and ${submissions.length - MOST_NAMED} more`] : [];
  return [
    `Stored ${read} in ${location}, about ${counted(submissions.length, 'submission')}${submissions.length > 0 ? ':' : '.'}`,
    ...[...submissions.slice(0, MOST_NAMED), ...more].map((name) => `  ${printable(name)}`),
  ];
}
