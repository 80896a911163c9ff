import type { Correction, LogEvent } from './events.js';
import type { JsonObject } from './json.js';
import type {
  Bar,
  RequestFailure,
  RunKind,
  Stage,
  StatusChange,
  StressCheck,
  TimelineNotice,
} from './timeline.js';

/** A stage as one stream saw it. One with no name only holds what was printed outside any stage. */
export interface SeenStage extends Stage {
  /** If it is the first that was seen of its run, earlier ones may have been missed. */
  joined: boolean;
  bars: Bar[];
  checks: StressCheck[];
  /** What its lines said of the submission, such as the converter's version. */
  metadata: JsonObject;
}

type Seen =
  | { type: 'run'; kind: RunKind; ended: boolean; stages: SeenStage[] }
  | { type: 'header'; fields: JsonObject }
  | { type: 'labels'; submission_id: string | null; fields: JsonObject }
  | { type: 'status'; submission_id: string | null; change: StatusChange }
  | { type: 'request_failure'; submission_id: string; failure: RequestFailure }
  | { type: 'notice'; notice: TimelineNotice }
  /** It turned out to belong to another submission. */
  | { type: 'retracted' }
  /** Never kept: what its stream's lines were taken to say is dropped, because they are being read again. */
  | { type: 'reset' };

/**
 * What one stream says about one submission. Sightings never collide, because the id is that of their first
 * event; a timeline is made by reconciling all of a submission's sightings.
 */
export type Sighting = Seen & {
  id: string;
  stream: string;
  /** The submission's key, or a provisional key while it has none. */
  key: string;
  /** Grows with the evidence, so that the highest wins whatever order they are stored in. */
  revision: number;
};

export type SightingOf<Type extends Seen['type']> = Sighting & { type: Type };

/** All sightings of one submission, as the store keeps them. */
export interface Dossier {
  key: string;
  /** Versions the facts that are drawn from it. */
  version: number;
  sightings: Sighting[];
  /** Ids of facts that it once gave and gives no more. */
  retired: string[];
}

export function provisionalKey(runId: string): string {
  return `?${runId}`;
}

export function isProvisional(key: string): boolean {
  return key.startsWith('?');
}

/** What some lines amount to. A batch is stored whole, and storing it twice changes nothing. */
export interface Batch {
  events: LogEvent[];
  corrections: Correction[];
  sightings: Sighting[];
  /** Stored events as a changed grammar reads them. */
  amendments?: LogEvent[];
}

export function isEmpty(batch: Batch): boolean {
  return batch.events.length + batch.corrections.length + batch.sightings.length === 0;
}
