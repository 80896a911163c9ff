import type { JsonObject } from './json.js';
import type { Kind } from './statements.js';

export type TimeSource = 'observed' | 'estimated';

export interface PodIdentity {
  namespace: string | null;
  name: string;
  container: string | null;
}

/** A line, or a few that belong together, and what it says. Events are the evidence behind every fact. */
export interface LogEvent {
  /** The stream and the position in it, so reading the same log again gives the same id. */
  id: string;
  kind: Kind;
  time: string | null;
  time_source: TimeSource | null;
  submission: string | null;
  stage: string | null;
  job: string | null;
  level: string | null;
  message: string;
  data: JsonObject;
  stream: string;
  pod?: PodIdentity;
  /** The submission that a label, a prefix or a JSON field named outright. */
  tag?: string;
  /** The JSON record that the message was taken from. */
  original?: string;
  /** The line was too long, and goes on in the next event. */
  cut?: true;
  /** On the first event of a rotated log's file: the stream of the file before. */
  after?: string;
}

/** Enough to find a stored event: its id, and the observed time that decides its partition. */
export type EventRef = readonly [id: string, observedAt: string | null];

export function refOf(event: LogEvent): EventRef {
  return [event.id, event.time_source === 'observed' ? event.time : null];
}

/** Later lines showed where an event belongs. */
export interface Correction {
  event: EventRef;
  submission: string | null;
  stage: string | null;
}

/**
 * Of two readings of one position, the longer text wins, since a later copy can finish a cut line or a bar;
 * then the one that knows its submission. The spacing leaves room for corrections, which each add one.
 */
export function versionOf(event: LogEvent): number {
  return (event.message.length + 1) * 1024 + (event.submission === null ? 0 : 512);
}

export const EVENT_KINDS = Object.keys({
  header: 0,
  run_start: 0,
  run_end: 0,
  stage_start: 0,
  stage_end: 0,
  trigger: 0,
  scoring: 0,
  job_start: 0,
  job_wait: 0,
  job_end: 0,
  job_stop: 0,
  job_activity: 0,
  step: 0,
  banner: 0,
  upload: 0,
  progress: 0,
  service_create: 0,
  service_wait: 0,
  service_ready: 0,
  service_timeout: 0,
  service_teardown: 0,
  cleanup: 0,
  stress_response: 0,
  stress_summary: 0,
  retry: 0,
  connection_retry: 0,
  request_failure: 0,
  kubectl: 0,
  status: 0,
  pipeline_error: 0,
  signal: 0,
  traceback: 0,
  exception: 0,
  noise: 0,
  custom: 0,
  unknown: 0,
  gap: 0,
  pod_status: 0,
  server: 0,
  cluster_event: 0,
} satisfies Record<Kind, 0>) as [Kind, ...Kind[]];
