import { byName, DIMENSION_NAMES, DIMENSIONS, UNKNOWN } from '../../core/model/dimensions.js';
import type { LogEvent, PodIdentity } from '../../core/model/events.js';
import type { Fact } from '../../core/model/facts.js';
import { isProvisional } from '../../core/model/observations.js';
import { type StoredRecord, type SubmissionTraits, TRAITS } from '../../core/model/records.js';
import type { Outcome, Timeline } from '../../core/model/timeline.js';
import { summaryOf } from '../../core/timeline/summary.js';
import { sortTime } from '../store.js';

// Documents carry ECS fields where ECS has one, so that Kibana's own tools work on them.

export interface EventDocument {
  '@timestamp': string | null;
  message: string;
  event: { id: string; action: LogEvent['kind']; ingested: string; original?: string | undefined };
  log: { level: string | null };
  kubernetes?:
    { namespace: string | null; pod: { name: string }; container: { name: string | null } } | undefined;
  submission: { key: string | null };
  stage: { name: string | null };
  stagewatch: Pick<LogEvent, 'stream' | 'time_source' | 'job' | 'data' | 'tag' | 'cut' | 'after'> & {
    sort_time: number;
  };
}

export function eventDocument(event: LogEvent, ingested: string): EventDocument {
  const { id, kind, time, time_source, job, data, stream, pod, tag, original, cut, after } = event;
  return {
    '@timestamp': time,
    message: event.message,
    event: { id, action: kind, ingested, original },
    log: { level: event.level },
    kubernetes: pod && {
      namespace: pod.namespace,
      pod: { name: pod.name },
      container: { name: pod.container },
    },
    submission: { key: event.submission },
    stage: { name: event.stage },
    stagewatch: { sort_time: sortTime(time), stream, time_source, job, data, tag, cut, after },
  };
}

export function eventOf(document: EventDocument): LogEvent {
  const { event, kubernetes, stagewatch } = document;
  const { id, action, original } = event;
  const { time_source, job, data, stream, tag, cut, after } = stagewatch;
  const pod: PodIdentity | undefined = kubernetes && {
    namespace: kubernetes.namespace,
    name: kubernetes.pod.name,
    container: kubernetes.container.name,
  };
  return {
    id,
    kind: action,
    time: document['@timestamp'],
    time_source,
    submission: document.submission.key,
    stage: document.stage.name,
    job,
    level: document.log.level,
    message: document.message,
    data,
    stream,
    ...(pod && { pod }),
    ...(tag !== undefined && { tag }),
    ...(original !== undefined && { original }),
    ...(cut && { cut }),
    ...(after !== undefined && { after }),
  };
}

const ECS_OUTCOMES: Record<Outcome, string> = {
  succeeded: 'success',
  failed: 'failure',
  running: 'unknown',
  unfinished: 'unknown',
};

/** Kibana cannot join, so every fact carries what panels slice by. */
export function factDocument(fact: Fact, timeline: Timeline, ingested: string): object {
  const { submission } = timeline;
  const { id, kind, name, time, end, duration_s, outcome, run, stage, trace, error, gpu, details } = fact;
  return {
    '@timestamp': time,
    event: {
      id,
      action: kind,
      start: time,
      end,
      ingested,
      duration: duration_s === null ? null : Math.round(duration_s * 1e9),
      outcome: outcome === null ? null : ECS_OUTCOMES[outcome],
    },
    error,
    trace: { id: trace },
    submission: submissionFields(gpu === null ? submission : { ...submission, gpu }),
    run: { kind: run },
    // A filter on a stage keeps the runs and submissions that have it, as --stage does.
    stage: { name: stage ?? details.stages ?? null },
    stagewatch: {
      sort_time: sortTime(time),
      name,
      outcome,
      duration_s,
      ...details,
      ...ownDimensions(fact),
      ...(kind === 'submission' && ownFields(timeline)),
    },
  };
}

/** The summary is called `fleet`, since a stress check's fact in the same index has a `summary`. */
function ownFields(timeline: Timeline): object {
  const summary = summaryOf(timeline);
  return {
    record: timeline.submission,
    fleet: summary,
    result: summary.result,
    service: summary.service && 'up',
  };
}

export function recordDocument(record: StoredRecord, ingested: string): object {
  const { kind, id, time, name, state, submission, summary } = record;
  return {
    '@timestamp': time,
    message: summary,
    event: { id, action: kind, ingested },
    submission: submissionFields(submission),
    stagewatch: { sort_time: sortTime(time), name, state, record },
  };
}

function submissionFields(submission: SubmissionTraits | null): Record<keyof SubmissionTraits, string> {
  const key = submission === null || isProvisional(submission.key) ? UNKNOWN : submission.key;
  return Object.assign(
    byName(TRAITS, (name) => submission?.[name] ?? UNKNOWN),
    { key, id: submission?.id ?? key },
  );
}

/** The dimensions that a fact does not take from its submission. */
function ownDimensions({ kind, time, details }: Fact): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const name of DIMENSION_NAMES) {
    const row = DIMENSIONS[name];
    if (row.of === 'time') values[name] = time?.slice(...row.slice) ?? UNKNOWN;
    if (row.of === 'stage' && kind === 'stage') values[name] = details[name] ?? UNKNOWN;
  }
  return values;
}
