import type { RootError } from './causes.js';
import type { JsonObject } from './json.js';

/** One drawing of a progress bar. A frame cut at the terminal's width lacks its later fields. */
export interface Frame {
  label: string | null;
  percent: number | null;
  done: number | null;
  total: number | null;
  elapsed_s: number | null;
}

export type NoiseReason =
  | 'page_title'
  | 'page_furniture'
  | 'shutdown_handler'
  | 'stage_announcement'
  | 'connection_pool'
  | 'job_prefix'
  | 'empty_message'
  | 'configured';

export type TracebackPart = 'start' | 'frame' | 'link' | 'border' | 'ignored';

/** What one line says, and nothing of the lines around it. A placeholder left unfilled (`%s`) is null. */
export type Statement =
  | { kind: 'header'; fields: JsonObject }
  | { kind: 'run_start'; submission_id: string | null }
  | { kind: 'run_end' }
  | { kind: 'stage_start'; stage: string }
  | { kind: 'stage_end'; stage: string; duration_s: number }
  | { kind: 'trigger'; phase: 'requested' | 'starting' | 'triggered'; args: string | null }
  | { kind: 'scoring'; submission_id: string | null; threads: number | null }
  | { kind: 'job_start' | 'job_wait' | 'job_stop'; job: string }
  | { kind: 'job_end'; job: string; duration_s: number; status: string }
  | { kind: 'job_activity'; activity: 'quantizing' | 'saving'; path: string }
  | { kind: 'step'; step: string; duration_s: number; model_repo?: string }
  | { kind: 'banner'; version?: string; license_expires?: string }
  | {
      kind: 'upload';
      action: 'create_bucket' | 'bucket_created' | 'start' | 'copy';
      to: string;
      from?: string;
    }
  | { kind: 'progress'; frames: Frame[]; trailer?: string }
  | { kind: 'service_create' | 'service_wait' | 'service_timeout'; service: string }
  | { kind: 'service_ready'; service: string; duration_s: number }
  | { kind: 'service_teardown'; phase: 'checking' | 'started' | 'done' | 'skipped'; service: string | null }
  | { kind: 'cleanup'; object: string | null; bucket: string | null }
  | {
      kind: 'stress_response';
      result: 'healthy' | 'unhealthy' | 'no_response';
      latency_s: number | null;
      status_code: number | null;
    }
  | { kind: 'stress_summary'; figure: string; value: number | null }
  | { kind: 'retry'; reason: string | null; delay_s: number | null }
  | { kind: 'connection_retry'; reason: string | null; url: string | null }
  | { kind: 'request_failure'; submission_id: string | null; url: string | null; reason: string | null }
  | {
      kind: 'kubectl';
      verb: string;
      pod: string | null;
      namespace: string | null;
      flags: JsonObject;
      remote_flags: JsonObject;
    }
  | { kind: 'status'; submission_id: string | null; status: string; reason: string | null }
  | { kind: 'pipeline_error'; error: string | null; stage?: string | null; root?: RootError }
  | { kind: 'signal'; signal: number | null }
  | { kind: 'traceback'; part: TracebackPart }
  | { kind: 'exception'; type: string; text: string; root_cause?: string; root?: RootError }
  /** A model server's line. `step` is set where it marks the start or the end of one, and prints no duration. */
  | { kind: 'server'; phase: 'starting' | 'ready' | 'step_start' | 'step_end' | 'output'; step?: string }
  | { kind: 'noise'; reason: NoiseReason }
  | { kind: 'custom'; form: string; fields: JsonObject }
  | { kind: 'unknown' }
  | Notice;

/** What a source knows that no line says. */
export type Notice =
  | { kind: 'server'; phase: 'ready'; step?: undefined }
  | { kind: 'gap'; reason: string }
  | { kind: 'pod_status'; state: 'failed' | 'pending'; reason: string; exit_code: number | null }
  | {
      kind: 'cluster_event';
      reason: string;
      is_warning: boolean;
      container: string | null;
      pod_created: string | null;
    };

export type Kind = Statement['kind'];

/** The statements of the given kinds. */
export type Said<K extends Kind> = Statement & { kind: K };

/** What the prefixes before a statement say. */
export interface Prefixes {
  /** The job whose output the pipeline relayed. */
  job: string | null;
  level: string | null;
  /** Epoch milliseconds. */
  time: number | null;
  /** A submission that the logger names outright. */
  tag: string | null;
}

export interface ParsedLine extends Prefixes {
  statement: Statement;
  /** The line without its prefixes. */
  body: string;
  /** Only a catch-all form took it, so it may be another program's line, or a reworded one. */
  loose?: true;
}
