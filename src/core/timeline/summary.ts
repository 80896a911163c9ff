import { traitsOf } from '../model/records.js';
import type { ProfileSummary, Result, StageSummary, SubmissionSummary } from '../model/summary.js';
import type { Stage, Timeline } from '../model/timeline.js';
import { firstLine } from '../model/wording.js';

export function summaryOf(timeline: Timeline): SubmissionSummary {
  const { submission, runs, failure } = timeline;
  const stages = runs.flatMap((run) => run.stages);
  const deploy = runs.findLast(({ kind }) => kind === 'deploy');
  const failed = deploy?.stages.findLast(({ name }) => name === failure?.stage);
  return {
    ...traitsOf(submission),
    time: submission.time,
    time_to_deploy_s: submission.time_to_deploy_s,
    result: resultOf(timeline),
    failure: failure && {
      cause: failure.cause,
      owner: failure.owner,
      text: firstLine(failure.text),
      at: stages.findIndex((stage) => stage === failed),
    },
    service: serviceOf(timeline),
    profiles: profilesOf(timeline),
    stages: stages.map(stageSummaryOf),
  };
}

/** How its newest deploy run ended. A page without a log has only its status to go by. */
export function resultOf({ submission: { status }, failure, runs, statuses }: Timeline): Result | null {
  if (failure !== null) return 'failed';
  const outcome = runs.findLast(({ kind }) => kind === 'deploy')?.outcome;
  if (outcome === 'running') return null;
  const isServed = (each: string | null): boolean => each === 'deployed' || each === 'inactive';
  const wasServed = isServed(status) || statuses.some((change) => isServed(change.status));
  return wasServed || (outcome === 'succeeded' && status !== 'failed') ? 'deployed' : null;
}

function serviceOf(timeline: Timeline): SubmissionSummary['service'] {
  const { submission, runs, statuses } = timeline;
  const at = runs.findLastIndex(({ kind }) => kind === 'deploy');
  const isTornDown =
    submission.status === 'torndown' ||
    runs.slice(at + 1).some(({ kind, stages }) => kind === 'teardown' && stages.some(deletesService));
  if (isTornDown || runs[at]?.outcome === 'running') return null;
  const wait = runs[at]?.stages.flatMap(({ steps }) => steps).findLast(({ name }) => name === 'ready');
  if (wait?.outcome !== 'succeeded' && resultOf(timeline) !== 'deployed') return null;
  const deployed = statuses.findLast(({ status }) => status === 'deployed');
  return { since: wait?.start ?? deployed?.time ?? submission.time };
}

/** A teardown also deletes the model's files and the profiler's service. */
function deletesService({ name, outcome }: Stage): boolean {
  return outcome === 'succeeded' && !/Model|Profiler/.test(name);
}

function profilesOf({ profiles }: Timeline): ProfileSummary[] {
  return [...new Map(profiles.map((profile) => [profile.source, profile])).values()].map(
    ({ source, time, throughput_3p7s, budget_s, throughput_at_budget, throughput_at_budget_p90 }) => ({
      source,
      time,
      throughput_3p7s,
      budget_s,
      throughput_at_budget,
      throughput_at_budget_p90,
    }),
  );
}

function stageSummaryOf({ name, start, outcome, duration_s, node, steps }: Stage): StageSummary {
  return [
    name,
    start === null ? null : Date.parse(start),
    outcome,
    duration_s,
    node ?? null,
    steps.map((step) => [step.name, step.parent, step.outcome, step.duration_s]),
  ];
}
