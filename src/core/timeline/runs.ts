import { RANK, rankOf } from '../causes/classify.js';
import { compareText } from '../model/collections.js';
import { quoted } from '../model/limits.js';
import type { PodError, SeenError, SeenStage } from '../model/observations.js';
import { START_STEPS } from '../model/start-steps.js';
import type { Outcome, Run, RunKind, Stage, StageError, StatusChange, Step } from '../model/timeline.js';
import { HOUR } from '../model/units.js';
import { sum, tidy } from '../stats/percentiles.js';
import type { MergedRun } from './merge-runs.js';

/** A submission's latest status, and the change that set it if one was logged. */
export interface Standing {
  status: string | null;
  change: StatusChange | undefined;
  /** The lines that told of that status. */
  lines: { id: string; stream: string }[];
  /** Whether it ever was deployed, by its status lines or by its header alone. */
  deployed: 'logged' | 'implied' | 'no';
}

const KIND_ORDER: RunKind[] = ['deploy', 'profile', 'score', 'other', 'teardown'];

/** Sorts runs by time if their times are comparable, and otherwise in the usual order of run kinds. */
export function inOrder(runs: MergedRun[]): MergedRun[] {
  const firsts = runs.map((run) => run.stages[0]);
  const isOneClock = firsts.every(
    (stage) => stage?.start != null && stage.time_source === firsts[0]?.time_source,
  );
  const byTime = (a: MergedRun, b: MergedRun): number =>
    compareText(a.stages[0]?.start ?? '', b.stages[0]?.start ?? '');
  const byKind = (a: MergedRun, b: MergedRun): number =>
    KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind);
  return runs.toSorted((a, b) => (isOneClock ? byTime(a, b) || byKind(a, b) : byKind(a, b) || byTime(a, b)));
}

export function runOf(run: MergedRun, standing: Standing): Run {
  const stages = run.stages.map((stage) => stageOf(overtaken(stage, run.kind, standing)));
  const outcomes = stages.map((stage) => stage.outcome);
  const worst = (['failed', 'running'] as const).find((outcome) => outcomes.includes(outcome));
  const isCutShort = run.kind === 'deploy' && !run.ended && standing.deployed !== 'logged';
  const cutShort: Outcome =
    standing.status === null || standing.status === 'pending' ? 'running' : 'unfinished';
  const outcome =
    worst ?? (outcomes.at(-1) === 'unfinished' ? 'unfinished' : isCutShort ? cutShort : 'succeeded');
  const end = outcome === 'running' ? null : (stages.at(-1)?.end ?? null);
  return { kind: run.kind, outcome, start: stages[0]?.start ?? null, end, stages };
}

/** A run's next stage follows within seconds. */
const LONGEST_PAUSE_MS = HOUR;

/** A log may end between two stages. Such a run is over once another has begun, or after a long pause. */
export function withStoppedRunsEnded(runs: Run[], now: number): Run[] {
  return runs.map((run, at) => {
    const isBetweenStages =
      run.outcome === 'running' && run.stages.every(({ outcome }) => outcome !== 'running');
    const end = run.stages.at(-1)?.end ?? null;
    const hasStopped =
      now - Date.parse(end ?? '') > LONGEST_PAUSE_MS ||
      runs.slice(at + 1).some(({ kind }) => kind === run.kind);
    return isBetweenStages && hasStopped ? { ...run, outcome: 'unfinished', end } : run;
  });
}

/** A status that one stream saw ends a stage that another left running. */
export function overtaken(stage: SeenStage, kind: RunKind, { status, change, lines }: Standing): SeenStage {
  const endsIt =
    status === 'torndown'
      ? kind !== 'teardown'
      : kind === 'deploy' && ['deployed', 'inactive', 'failed'].includes(status ?? '');
  if (stage.outcome !== 'running' || !endsIt) return stage;
  const beside = lines.filter(({ stream }) => stage.id.startsWith(`${stream}:`));
  const beganLater = beside.length > 0 && beside.every(({ id }) => id < stage.id);
  const isAfter =
    change !== undefined &&
    ((stage.time_source === 'estimated' && !beganLater) ||
      (change.time_source === 'observed' && (change.time ?? '') > (stage.start ?? '')));
  if (!isAfter) return stage;
  const outcome = status === 'failed' ? 'failed' : 'unfinished';
  const end = outcome === 'failed' && change.time_source === 'observed' ? change.time : stage.end;
  return { ...stage, outcome, end, reason: `the submission became ${status}` };
}

function stageOf(seen: SeenStage): Stage {
  const { id, quotes, joined, bars, checks, metadata, podErrors = [], ...stage } = seen;
  const stillOpen: Outcome = stage.outcome === 'succeeded' ? 'unfinished' : stage.outcome;
  const steps = nested(stage.steps).map((step) =>
    step.outcome === 'running' ? { ...step, outcome: stillOpen } : step,
  );
  const errors = [...stage.errors.map(stageErrorOf), ...shownErrors(podErrors)];
  return Object.assign(stage, { node: stage.node ?? null, steps, errors });
}

/** A pod's errors, oldest first. Wrappers are left out, and what the cluster said is among the notices. */
export function shownErrors(errors: PodError[]): StageError[] {
  return errors
    .filter(({ root, isNotice }) => isNotice !== true && rankOf(root) < RANK.symptom)
    .map(({ type, root, time }) => ({
      type,
      text: quoted(root.text.startsWith(`${type}: `) ? root.text.slice(type.length + 2) : root.text),
      root_cause: null,
      time,
    }))
    .sort((a, b) => compareText(a.time ?? '', b.time ?? ''));
}

export function stageErrorOf({ type, text, root_cause, time }: SeenError): StageError {
  return { type, text, root_cause, time };
}

/** Download and quantize make up process, which is part of the job. Each step comes right before its parts. */
function nested(steps: Step[]): Step[] {
  const has = (name: string): boolean => steps.some((step) => step.name === name);
  const parentOf = ({ name, parent }: Step): string | null => {
    if ((name === 'download' || name === 'quantize') && has('process')) return 'process';
    const whole = START_STEPS.get(name)?.whole;
    if (whole !== undefined && has(whole)) return whole;
    if (name === 'job' || name === 'ready') return null;
    return has('job')
      ? 'job'
      : has('ready') && (parent === 'ready' || START_STEPS.has(name))
        ? 'ready'
        : null;
  };
  const all = steps.map((step) => ({ ...step, parent: parentOf(step) }));
  const partsOf = (parent: string | null): Step[] => {
    const parts = all.filter((step) => step.parent === parent);
    return parts.flatMap((step) => [
      step,
      ...(parts.findLast(({ name }) => name === step.name) === step ? partsOf(step.name) : []),
    ]);
  };
  return partsOf(null);
}

/** The total duration of the run that deployed it. Null if the run's start or end was not seen, as the sum would be too small. */
export function timeToDeploy(runs: MergedRun[], standing: Standing): number | null {
  const stages =
    runs.findLast((run) => run.kind === 'deploy' && runOf(run, standing).outcome === 'succeeded')?.stages ??
    [];
  const isWhole = stages[0]?.joined === false && stages.every((stage) => stage.duration_s !== null);
  return standing.deployed === 'no' || !isWhole ? null : totalOf(stages);
}

export function totalOf(parts: { duration_s: number | null }[]): number {
  return tidy(sum(parts, (part) => part.duration_s));
}
