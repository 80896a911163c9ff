import type { Outcome, Run, Stage, Step } from '../../core/model/timeline.js';
import { HOUR, SECOND } from '../../core/model/units.js';

/** Where something is drawn, in seconds from the start of its run. */
export interface Span {
  from_s: number;
  /** Its printed duration; or else how long it has run, or was seen at work. */
  length_s: number;
}

export interface PlacedStep extends Span {
  step: Step;
  depth: number;
}

export interface PlacedStage extends Span {
  stage: Stage;
  /** Whether its length is the time since it began, and so grows. */
  isGrowing: boolean;
  steps: PlacedStep[];
}

export interface PlacedRun {
  run: Run;
  length_s: number;
  stages: PlacedStage[];
}

/** A stage that has been silent this long is from an old log, and its age would squash all else. */
const LONGEST_SILENCE_MS = 6 * HOUR;

/** An unfinished bar fades out beyond the last that was seen of it. */
export const ROOM_TO_FADE = 1.1;

export function isWaiting({ name }: Step): boolean {
  return name === 'ready';
}

export function endOf({ from_s, length_s }: Span): number {
  return from_s + length_s;
}

function elapsed(from: string | null, to: string | number | null): number {
  return from === null || to === null ? 0 : Math.max(0, new Date(to).getTime() - Date.parse(from)) / SECOND;
}

/** Printed durations decide lengths, since times can be missing or those of a replay. Times only add the pauses. */
export function place(run: Run, now: number): PlacedRun {
  const stages: PlacedStage[] = [];
  let free_s = 0;
  for (const stage of run.stages) {
    const { start, end, last_seen, outcome, time_source, duration_s } = stage;
    const isGrowing =
      outcome === 'running' &&
      time_source === 'observed' &&
      now - Date.parse(last_seen ?? start ?? '') < LONGEST_SILENCE_MS;
    const until = isGrowing ? now : (end ?? last_seen);
    const from_s = Math.max(free_s, elapsed(run.start, start));
    const steps = placeSteps(stage, until, { whole: stage, name: null, from_s, depth: 1 });
    const length_s =
      duration_s ?? Math.max(elapsed(start, until), ...steps.map((step) => endOf(step) - from_s));
    stages.push({ stage, isGrowing, from_s, length_s, steps });
    free_s = from_s + length_s;
  }
  return { run, stages, length_s: free_s };
}

interface Parent {
  whole: { start: string | null; duration_s: number | null; outcome: Outcome };
  name: string | null;
  from_s: number;
  depth: number;
}

function placeSteps(
  stage: Stage,
  until: string | number | null,
  { whole, name, from_s, depth }: Parent,
): PlacedStep[] {
  const children = stage.steps.filter(({ parent }) => parent === name);
  // Steps are pulled forward as far as they must be to fit in what holds them.
  let lastStart_s =
    from_s + (whole.duration_s ?? Infinity) - children.reduce((sum, step) => sum + (step.duration_s ?? 0), 0);
  let free_s = from_s;
  return children.flatMap((step) => {
    const own = {
      step,
      depth,
      from_s: Math.max(free_s, Math.min(lastStart_s, from_s + elapsed(whole.start, step.start))),
      length_s: step.duration_s ?? elapsed(step.start, step.end ?? until),
    };
    free_s = own.from_s + (step.duration_s ?? 0);
    lastStart_s += step.duration_s ?? 0;
    const isLastAttempt = step === children.findLast((other) => other.name === step.name);
    const inner = isLastAttempt
      ? placeSteps(stage, until, { whole: step, name: step.name, from_s: own.from_s, depth: depth + 1 })
      : [];
    return [own, ...inner];
  });
}
