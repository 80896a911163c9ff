import type { Fact, FactDraft } from '../model/facts.js';
import type { JsonObject } from '../model/json.js';
import { isProvisional } from '../model/observations.js';
import type { Run, Stage, Step, Timeline } from '../model/timeline.js';
import { tidy } from '../stats/percentiles.js';
import { totalOf } from './runs.js';
import { traceIdsOf } from './trace-ids.js';

/** `row` is its line in the timeline's outline, where each run is followed by its stages and each stage by its steps. */
interface PlacedRun {
  run: Run;
  trace: string | null;
  row: number;
  stages: { stage: Stage; row: number }[];
}

function outlineOf(timeline: Timeline): PlacedRun[] {
  const traces = traceIdsOf(timeline);
  let next = 0;
  const take = (rows: number): number => (next += rows) - rows;
  return timeline.runs.map((run, at) => ({
    run,
    trace: traces[at] ?? null,
    row: take(1),
    stages: run.stages.map((stage) => ({ stage, row: take(1 + stage.steps.length) })),
  }));
}

/** The submission's own fact, whose duration is its time to deploy. */
export function submissionFacts({ submission, runs, failure }: Timeline): FactDraft[] {
  if (isProvisional(submission.key)) return [];
  const { time, time_to_deploy_s: duration_s, cause, owner } = submission;
  const deploy = runs.findLast(({ kind, outcome }) => kind === 'deploy' && outcome === 'succeeded');
  const parts = duration_s === null || deploy === undefined ? {} : partsOf(deploy, duration_s);
  const stages = namesOf(runs.flatMap((run) => run.stages));
  const error = failure && { type: failure.cause, message: failure.text };
  const details = { stages, cause, owner, ...parts };
  return [{ name: 'submission', time, duration_s, run: 'deploy', error, details }];
}

/** The parts of a deploy run add up to its duration, so charts can stack their means. The remainder is `other_s`. */
function partsOf({ stages }: Run, whole_s: number): JsonObject {
  const steps = stages.flatMap((stage) => stage.steps);
  const spentOn = (step: string): number => totalOf(steps.filter(({ name }) => name === step));
  const [download_s, quantize_s, waiting_s] = [spentOn('download'), spentOn('quantize'), spentOn('ready')];
  const other_s = Math.max(0, tidy(whole_s - download_s - quantize_s - waiting_s));
  return { download_s, quantize_s, waiting_s, other_s };
}

export function runFacts(timeline: Timeline): FactDraft[] {
  return outlineOf(timeline).map(({ run: { kind, start, end, outcome, stages }, trace, row }) => {
    const isWhole = outcome === 'succeeded' && stages.every((stage) => stage.duration_s !== null);
    return {
      name: kind,
      time: start,
      end,
      outcome,
      duration_s: isWhole ? totalOf(stages) : null,
      run: kind,
      trace,
      error: errorOf(stages.findLast((stage) => stage.outcome === 'failed')),
      details: { row, stages: namesOf(stages) },
    };
  });
}

export function stageFacts(timeline: Timeline): FactDraft[] {
  return outlineOf(timeline).flatMap(({ run, trace, stages }) =>
    stages.map(({ stage, row }) => {
      const { name, start, end, duration_s, outcome } = stage;
      const { last_seen, time_source, attribution, implied, retries, reason } = stage;
      return {
        name,
        time: start,
        end,
        duration_s,
        outcome,
        run: run.kind,
        stage: name,
        trace,
        error: errorOf(stage),
        details: {
          row,
          last_seen,
          time_source,
          attribution,
          implied,
          retries,
          reason,
          ...causeOf(stage, timeline),
        },
      };
    }),
  );
}

export function stepFacts(timeline: Timeline): FactDraft[] {
  return outlineOf(timeline).flatMap(({ run, trace, stages }) =>
    stages.flatMap(({ stage, row }) =>
      stage.steps.map(({ name, parent, start, end, duration_s, outcome }, at) => ({
        name,
        time: start ?? stage.start,
        end,
        duration_s,
        outcome,
        run: run.kind,
        stage: stage.name,
        trace,
        details: {
          row: row + 1 + at,
          parent,
          node: stage.node ?? null,
          depth: depthUnder(parent, stage.steps.slice(0, at)),
          last_seen: end ?? stage.last_seen,
        },
      })),
    ),
  );
}

/** The submission's failure, on the one stage that it is about. */
function causeOf(stage: Stage, { failure, runs }: Timeline): JsonObject {
  const deploy = runs.findLast(({ kind }) => kind === 'deploy');
  const isIt = failure !== null && deploy?.stages.findLast(({ name }) => name === failure.stage) === stage;
  return isIt ? { cause: failure.cause, owner: failure.owner } : {};
}

/** A step comes before its parts. */
function depthUnder(parent: string | null, earlier: Step[]): number {
  const at = earlier.findLastIndex(({ name }) => name === parent);
  return at < 0 ? 0 : 1 + depthUnder(earlier[at]?.parent ?? null, earlier.slice(0, at));
}

/** Only a failed stage has an error. Its first exception is the cause, and later ones only report it. */
function errorOf(stage: Stage | undefined): Fact['error'] {
  if (stage?.outcome !== 'failed') return null;
  const [error] = stage.errors;
  return { type: error?.type ?? 'no exception', message: error?.root_cause ?? error?.text ?? stage.reason };
}

function namesOf(stages: Stage[]): string[] {
  return [...new Set(stages.map(({ name }) => name))];
}
