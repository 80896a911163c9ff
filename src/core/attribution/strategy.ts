import type { Role } from '../fold/stage-names.js';
import type { RunState, Spot, StressLine } from '../fold/state.js';
import type { LogEvent } from '../model/events.js';
import { keyOfResource } from '../model/names.js';
import type { Kind, Said } from '../model/statements.js';
import type { RunKind } from '../model/timeline.js';
import { remembering } from '../fold/memo.js';

/** What a line says of the work that it belongs to. */
export interface Work {
  role: Role;
  /** The job or the inference service. */
  resource: string | null;
  key: string | null;
  kind: Kind;
  /** The line that `opens` work comes right after its stage starts, and the one that `ends` it right before the stage ends. */
  phase: 'opens' | 'waits' | 'goes_on' | 'ends';
}

/** Decides which stage printed a line. The fold then does to that stage what the line says. */
export interface Strategy {
  /** A submission's open runs, oldest first. */
  runsOf(key: string): RunState[];
  /** `run pipeline <key>`. */
  herald(event: LogEvent, key: string): void;
  startStage(event: LogEvent, name: string): Spot;
  endStage(event: LogEvent, said: Said<'stage_end'>): Spot;
  /** Work that no stage can have printed gets a stage of its own. */
  stageOfWork(event: LogEvent, work: Work): Spot;
  /** For work that is not worth a stage of its own. */
  stageOfChore(event: LogEvent, work: Work): Spot | null;
  /** For a line that names nothing. With `costOf` the line follows its stage's last at once, so a guess will do. */
  likelyStage(role: Role | null, costOf?: (spot: Spot) => number): Spot | null;
  /** Adds the line to the stage's check. */
  addStressLine(event: LogEvent, line: StressLine): Spot;
  /** `text` may name the submission. */
  stageOfError(event: LogEvent, text: string): Spot | null;
  stageOfRetry(reason: string): Spot | null;
  endRun(): Spot | null;
  applyStatus(event: LogEvent, key: string, said: Said<'status'>): void;
}

const keyOf = remembering(keyOfResource);

export function workOf(role: Role, resource: string, kind: Kind, phase: Work['phase']): Work {
  return { role, resource, key: keyOf(resource), kind, phase };
}

export function runKindOf({ role, resource }: Pick<Work, 'role' | 'resource'>): RunKind {
  if (role === 'profiler' || resource?.endsWith('-profiler') === true) return 'profile';
  return role === 'scorer' ? 'score' : role === 'teardown' ? 'teardown' : 'deploy';
}

const ROLE_COSTS = { unknown: 2, other: 6 };

/** The cost of a stage whose name hints at `own` doing work of this role. */
export function roleCost(own: Role | null, role: Role): number {
  return own === role ? 0 : own === null ? ROLE_COSTS.unknown : ROLE_COSTS.other;
}

export function mayHaveRole(own: Role | null, role: Role): boolean {
  return own === role || own === null;
}
