import { groupBy } from '../../model/collections.js';
import { START_STEPS } from '../../model/start-steps.js';
import type { Finding, Stage, Timeline } from '../../model/timeline.js';
import { listed, spokenSeconds } from '../../model/wording.js';
import { sum } from '../../stats/percentiles.js';
import { LATENCY_BUDGET_S } from '../../stats/throughput.js';
import { totalOf } from '../runs.js';

// Findings that explain a healthy submission, such as where its time went.

/** Parts of the time to deploy that are smaller than this share go unmentioned. */
const NOTABLE_SHARE = 0.03;
const MOST_PARTS = 8;

export function explanationsOf(timeline: Timeline): Finding[] {
  return [...whereTimeWent(timeline), ...leftRunning(timeline), ...missingThroughput(timeline)];
}

function whereTimeWent({ time_to_deploy_s: total, runs }: Timeline): Finding[] {
  const deploy = runs.findLast(({ kind, outcome }) => kind === 'deploy' && outcome === 'succeeded');
  if (total === null || total === 0 || deploy === undefined) return [];
  const parts = deploy.stages
    .flatMap(partsOf)
    .filter(([, seconds]) => seconds / total >= NOTABLE_SHARE)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_PARTS)
    .map(([what, seconds]) => `${spokenSeconds(seconds)} ${what}`);
  const text = `Deployed in ${spokenSeconds(total)}: ${listed(parts)}.`;
  return [{ code: 'time_to_deploy', severity: 'info', text }];
}

const ACTIVITIES = new Map([
  ['download', 'downloading'],
  ['quantize', 'quantizing'],
  ...[...START_STEPS].map(([name, { activity }]) => [name, activity] as const),
]);

type Part = [what: string, seconds: number];

/** Steps nest, so no part is counted beside its whole. What they leave of a wait or a stage is a part too. */
function partsOf({ name, duration_s, steps }: Stage): Part[] {
  const counted = steps.filter(
    (step) => ACTIVITIES.has(step.name) && !ACTIVITIES.has(step.parent ?? '') && step.duration_s !== null,
  );
  const parts = [...groupBy(counted, (step) => ACTIVITIES.get(step.name) ?? '')].map(([what, own]): Part => [
    what,
    totalOf(own),
  ]);
  const inWait = counted.filter(({ parent }) => parent === 'ready');
  const waited_s = totalOf(steps.filter((step) => step.name === 'ready'));
  if (waited_s > 0)
    parts.push([
      inWait.length === 0 ? 'waiting for the service' : 'elsewhere in the wait for the service',
      Math.max(0, waited_s - totalOf(inWait)),
    ]);
  const rest = (duration_s ?? 0) - sum(parts, ([, seconds]) => seconds);
  return [...parts, [parts.length === 0 ? `in ${name}` : `elsewhere in ${name}`, rest]];
}

function leftRunning({ submission, runs }: Timeline): Finding[] {
  const findings: Finding[] = [];
  const created = (kind: string): Stage | undefined =>
    runs
      .filter((run) => run.kind === kind)
      .flatMap((run) => run.stages)
      .findLast((stage) => stage.steps.some((step) => step.name === 'ready'));
  const isOver = submission.status === 'inactive' || submission.status === 'failed';
  const service = created('deploy')?.resource;
  if (isOver && service != null && !runs.some((run) => run.kind === 'teardown')) {
    const text = `Its status is ${submission.status}, but no teardown of the inference service ${service} was seen.`;
    findings.push({ code: 'not_torn_down', severity: 'info', text });
  }
  const profiler = created('profile');
  const profile = runs.findLast((run) => profiler !== undefined && run.stages.includes(profiler));
  if (
    profiler?.resource != null &&
    profile?.outcome !== 'running' &&
    profile?.stages.at(-1)?.name.includes('Deleter') === false
  ) {
    const text = `No teardown of the profiler's inference service ${profiler.resource} was seen.`;
    findings.push({ code: 'not_torn_down', severity: 'info', text });
  }
  return findings;
}

function missingThroughput({ profiles, runs, time_to_deploy_s }: Timeline): Finding[] {
  const hasFigure = profiles.some((each) => (each.throughput_3p7s ?? each.throughput_at_budget) !== null);
  if (hasFigure || (profiles.length === 0 && time_to_deploy_s === null)) return [];
  const { levels = [], budget_s = LATENCY_BUDGET_S } = profiles.at(-1) ?? {};
  const latencies = levels.flatMap((level) => level.latency_mean ?? []);
  const run = runs.findLast(({ kind }) => kind === 'profile');
  const last = run?.stages.at(-1);
  let why = "the profiler's results are only in a page's header, and none that has them was read";
  if (latencies.length > 0)
    why = `every level's mean latency is ${Math.min(...latencies) > budget_s ? 'above' : 'below'} ${budget_s} s`;
  else if (profiles.length > 0) why = 'no level of the profile had a healthy reply';
  else if (last === undefined) why = 'no profile run was seen';
  else if (last.outcome === 'running') why = 'the profile run is still going';
  else if (last.outcome !== 'succeeded') why = `the profile run got no further than ${last.name}`;
  const text = `There is no throughput figure, because ${why}.`;
  return [{ code: 'no_throughput', severity: 'info', text }];
}
