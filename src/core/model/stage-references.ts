import type { Run, Stage, StageReference, StressCheck } from './timeline.js';

// A stage can run more than once on a timeline, so its name alone does not say which run is meant.

export function stagesOf(runs: Run[]): Stage[] {
  return runs.flatMap((run) => run.stages);
}

/** `stages` are all of the timeline's, in its order. */
export function referenceTo<Named extends { name: string }>(
  stage: Named,
  stages: Named[],
): Required<StageReference> {
  return { stage: stage.name, nth: stages.filter(({ name }) => name === stage.name).indexOf(stage) + 1 };
}

export function stageAt({ stage, nth = 1 }: StageReference, runs: Run[]): Stage | undefined {
  return stagesOf(runs).filter(({ name }) => name === stage)[nth - 1];
}

/** Whether the pipeline ran the check. It may have run our probe to do so. */
export function isOfPipeline({ source, stage }: StressCheck): boolean {
  return source === 'log' || stage !== undefined;
}

/** A check that is still going has had no time to print its summary. */
export function isStillRunning(check: StressCheck, runs: Run[]): boolean {
  return check.summary === 'missing' && stageAt(check, runs)?.outcome === 'running';
}
