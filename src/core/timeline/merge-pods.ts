import { causeOf, RANK, rankOf } from '../causes/classify.js';
import { compareText, groupBy } from '../model/collections.js';
import type { ObservationOf, PodError, PodOfWork, SeenStage } from '../model/observations.js';
import { progressOf } from '../model/start-steps.js';
import type { Step } from '../model/timeline.js';
import { MINUTE, SECOND } from '../model/units.js';
import type { MergedRun } from './merge-runs.js';

// Gives the stages what their pods said: the node, the steps of the start, and the errors.

type Start = ObservationOf<'start'>;

/** A pod's clock and the pipeline's may be this far apart. */
const SKEW_MS = 30 * SECOND;
/** An error this long after the pipeline gave up still says what the pod was stuck on. */
const LATE_MS = 5 * MINUTE;

const at = (time: string | null | undefined): number => Date.parse(time ?? '');

/** `late` are the errors that a serving predictor had while no stage was running. */
export function withPods(
  runs: MergedRun[],
  unordered: Start[],
  placements: ObservationOf<'placement'>[],
): { runs: MergedRun[]; late: PodError[] } {
  if (unordered.length + placements.length === 0) return { runs, late: [] };
  const starts = unordered.toSorted((a, b) => compareText(a.start ?? '', b.start ?? ''));
  const all = runs.length === 0 ? impliedRun(starts) : runs;
  const stages = all.flatMap((run) => run.stages);
  const startsOf = groupBy(starts, (start) => stageOf(start, stages)?.id ?? '');
  const placementsOf = groupBy(placements, (placement) => stageOf(placement, stages)?.id ?? '');
  const late: PodError[] = [];

  const merged = all.map((run) => {
    const own = run.stages.map((stage) => ({ ...stage }));
    for (const [index, original] of run.stages.entries()) {
      const [stage, ofStage] = [own[index] as SeenStage, startsOf.get(original.id) ?? []];
      const end = endOfWait(stage);
      const awaited = ofStage.filter(({ start }) => !(at(start) > end + (hasSucceeded(stage) ? 0 : LATE_MS)));
      const pod = (
        awaited.find(({ ready }) => ready !== null) ??
        awaited.findLast(({ steps }) => steps.length > 0) ??
        awaited.at(-1)
      )?.pod;
      const placed = placementsOf.get(original.id) ?? [];
      stage.node = (placed.find((each) => each.pod === pod) ?? placed.at(-1))?.node ?? stage.node ?? null;
      stage.steps = [
        ...stepsOf(
          awaited.filter((start) => start.pod === pod),
          stage,
        ),
        ...stage.steps,
      ];

      for (const start of ofStage.toReversed())
        for (const error of start.errors) {
          const isServing = error.after === 'ready' || (hasSucceeded(stage) && at(error.time) > end);
          if (isServing && start.work === 'service') {
            const host = own.slice(index).find((each) => wasRunningAt(each, error.time));
            if (!bearsOnServing(error)) continue;
            if (host !== undefined) addError(host, error);
            else if (rankOf(error.root) <= RANK.crash) late.push(error);
          } else if (
            !hasSucceeded(stage) &&
            !(at(error.time) > end + LATE_MS) &&
            !isGotPast(error, start, ofStage)
          )
            addError(stage, error);
        }
    }
    return { ...run, stages: own };
  });
  return { runs: merged, late };
}

function addError(stage: SeenStage, error: PodError): void {
  stage.podErrors = [...(stage.podErrors ?? []), error];
}

function waitOf({ steps }: SeenStage): Step | undefined {
  return steps.findLast(({ name }) => name === 'ready' || name === 'job');
}

function hasSucceeded(stage: SeenStage): boolean {
  return (waitOf(stage) ?? stage).outcome === 'succeeded';
}

/** NaN while it lasts, or where the pipeline's lines have no times. */
function endOfWait(stage: SeenStage): number {
  return stage.time_source === 'observed' && !stage.implied ? at(waitOf(stage)?.end ?? stage.end) : NaN;
}

function wasRunningAt(stage: SeenStage, time: string | null): boolean {
  const hasTrouble = stage.outcome === 'failed' || stage.checks.some(({ failed }) => failed > 0);
  if (time === null || stage.time_source !== 'observed') return hasTrouble;
  if (stage.outcome === 'running') return true;
  return hasTrouble && at(time) <= at(stage.end ?? stage.last_seen) + LATE_MS;
}

/** A second replica that cannot start takes nothing from the first. */
function bearsOnServing({ type }: PodError): boolean {
  return !/Schedul|Image|Mount|SandBox|^Failed$/i.test(type);
}

/** The latest stage that had begun to wait for this job or service when the pod was first seen. */
function stageOf({ work, resource, start }: PodOfWork, stages: SeenStage[]): SeenStage | undefined {
  const isProfiler = (name: string | null): boolean => name?.endsWith('-profiler') === true;
  const waiting = stages.filter((stage) => waitOf(stage)?.name === (work === 'job' ? 'job' : 'ready'));
  const named = waiting.filter((stage) => stage.resource === resource);
  const candidates =
    named.length > 0 ? named : waiting.filter((stage) => isProfiler(stage.resource) === isProfiler(resource));
  const hasBegun = (stage: SeenStage, skewMs: number): boolean =>
    stage.time_source !== 'observed' || !(at(stage.start) > at(start) + skewMs);
  return (
    candidates.findLast((stage) => hasBegun(stage, SECOND)) ??
    candidates.find((stage) => hasBegun(stage, stage.implied ? Infinity : SKEW_MS))
  );
}

/** Of each container's latest start that got anywhere, and of the cluster. */
function stepsOf(starts: Start[], stage: SeenStage): Step[] {
  const latest = [...groupBy(starts, ({ container }) => container ?? '').values()].flatMap(
    (own) => own.findLast(({ steps }) => steps.length > 0)?.steps ?? [],
  );
  const reached = Math.max(
    ...latest.map(({ name, outcome }) => (outcome === 'succeeded' ? progressOf(name) : -1)),
  );
  const isOver = (step: Step): boolean => hasSucceeded(stage) || progressOf(step.name) < reached;
  return latest
    .filter((step) => step.outcome !== 'running' || !isOver(step))
    .map((step) =>
      step.outcome === 'running' ? { ...step, outcome: (waitOf(stage) ?? stage).outcome } : step,
    )
    .map((step) => ({ ...step, parent: waitOf(stage)?.name ?? null }))
    .sort((a, b) => progressOf(a.name) - progressOf(b.name));
}

/** Whether the pod, or the one that replaced it, has since come further than where the error stopped it. */
function isGotPast(error: PodError, own: Start, starts: Start[]): boolean {
  const isLater = (start: Start, time: string | null): boolean =>
    time === null || error.time === null ? starts.indexOf(start) > starts.indexOf(own) : time > error.time;
  // A server may do without what it could not fetch.
  const isFatal = rankOf(error.root) <= RANK.crash && causeOf(error.root)?.cause !== 'network';
  const stopsStart = !bearsOnServing(error) || /Back-off pulling|was pending/.test(error.root.text);
  return starts.some((start) => {
    if (start.ready !== null && isLater(start, start.ready.time)) return true;
    // A container that prints has been placed and pulled, and the one before it has finished.
    const isNext =
      stopsStart || (own.container === 'storage-initializer' && start.container !== own.container);
    if (isNext && start.container !== null && isLater(start, start.start)) return true;
    // The other ranks of a start carry on for a while after one has failed.
    if (start === own && own.container !== null && isFatal) return false;
    const stoppedAt = own.container === null && !stopsStart ? Infinity : progressOf(error.after);
    return start.steps.some(
      ({ name, outcome, end }) =>
        outcome === 'succeeded' && progressOf(name) > stoppedAt && isLater(start, end),
    );
  });
}

/** A predictor's log alone still shows what its start was made of. */
function impliedRun(starts: Start[]): MergedRun[] {
  const first = starts.find(({ work }) => work === 'service') ?? starts[0];
  if (first === undefined) return [];
  const ready = starts.find((start) => start.ready !== null)?.ready ?? null;
  const outcome = ready === null ? 'unfinished' : 'succeeded';
  const [start, end] = [first.start, ready?.time ?? null];
  const stage: SeenStage = {
    id: first.id,
    name: first.work === 'job' ? 'MKMLizer' : 'MKMLDeployer',
    outcome,
    reason: null,
    start,
    end,
    duration_s: null,
    last_seen:
      starts
        .flatMap(({ last_seen }) => last_seen ?? [])
        .sort()
        .at(-1) ?? null,
    time_source: start === null ? 'estimated' : 'observed',
    attribution: 'named',
    implied: true,
    retries: 0,
    resource: first.resource,
    steps: [
      { name: first.work === 'job' ? 'job' : 'ready', parent: null, outcome, start, end, duration_s: null },
    ],
    errors: [],
    commands: [],
    quotes: [],
    joined: true,
    bars: [],
    checks: [],
    metadata: {},
  };
  return [{ kind: 'deploy', ended: false, stages: [stage], streams: new Set() }];
}
