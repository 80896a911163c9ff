import type { LogEvent, PodIdentity } from '../../core/model/events.js';
import type { Fact } from '../../core/model/facts.js';
import { isProvisional } from '../../core/model/observations.js';
import type { StoredRecord, SubmissionTraits } from '../../core/model/records.js';
import type { Outcome, Submission } from '../../core/model/timeline.js';
import { sortTime, UNKNOWN } from '../store.js';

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
  const {
    id,
    kind,
    time,
    time_source,
    submission,
    stage,
    job,
    level,
    message,
    data,
    stream,
    pod,
    tag,
    original,
    cut,
    after,
  } = event;
  return {
    '@timestamp': time,
    message,
    event: { id, action: kind, ingested, original },
    log: { level },
    kubernetes: pod && {
      namespace: pod.namespace,
      pod: { name: pod.name },
      container: { name: pod.container },
    },
    submission: { key: submission },
    stage: { name: stage },
    stagewatch: { sort_time: sortTime(time), stream, time_source, job, data, tag, cut, after },
  };
}

export function eventOf(document: EventDocument): LogEvent {
  const {
    event: { id, action, original },
    kubernetes,
    stagewatch,
  } = document;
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
export function factDocument(fact: Fact, submission: Submission, ingested: string): object {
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
    submission: submissionFields({ ...submission, gpu: gpu ?? submission.gpu }),
    run: { kind: run },
    // A filter on a stage keeps the runs and submissions that have it, as --stage does.
    stage: { name: stage ?? details.stages ?? null },
    stagewatch: {
      sort_time: sortTime(time),
      name,
      outcome,
      duration_s,
      day: time?.slice(0, 10) ?? UNKNOWN,
      ...details,
      ...(kind === 'submission' && { record: submission }),
    },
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
  return {
    key,
    id: submission?.id ?? key,
    status: submission?.status ?? UNKNOWN,
    developer: submission?.developer ?? UNKNOWN,
    model: submission?.model ?? UNKNOWN,
    model_size: submission?.model_size ?? UNKNOWN,
    gpu: submission?.gpu ?? UNKNOWN,
    mkmlizer_version: submission?.mkmlizer_version ?? UNKNOWN,
  };
}
