import { groupBy } from '../model/collections.js';
import type { ObservationOf, SeenStage } from '../model/observations.js';
import type { RunKind } from '../model/timeline.js';
import { HOUR, MINUTE, SECOND } from '../model/units.js';
import { mergeStages, startedAt } from './merge-stages.js';

/** One run, from all the streams that saw it. */
export interface MergedRun {
  kind: RunKind;
  ended: boolean;
  stages: SeenStage[];
  /** The streams that saw its stages themselves, not only their work. */
  streams: Set<string>;
}

type RunObservation = ObservationOf<'run'>;

/** Two sources give the same line timestamps that are at most this far apart. */
const SAME_START_MS = 5 * SECOND;
/** The work in a job's own pod starts at most this far outside its stage. */
const NEAR_MS = 2 * MINUTE;
const SAME_RUN_MS = 6 * HOUR;

/**
 * Decides which observations are of the same run: a pod's and a page's, or a job's own and the relayed one.
 * They are, unless their printed durations or their observed times say otherwise, so a second deployment
 * of one submission never overwrites the first.
 */
export function mergeRuns(observations: RunObservation[]): MergedRun[] {
  const merged: MergedRun[] = [];
  const streams = [...groupBy(observations, ({ stream }) => stream).values()].sort(
    (a, b) => quality(b) - quality(a),
  );
  for (const own of streams) {
    const pairs = own
      .flatMap((observation) =>
        merged.map((run) => ({ observation, run, score: likeness(run, observation) })),
      )
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);
    const taken = new Set<MergedRun | RunObservation>();
    for (const { observation, run, score } of pairs) {
      if (taken.has(observation) || (taken.has(run) && score < 10)) continue;
      taken.add(observation).add(run);
      absorb(run, observation);
    }

    const added: MergedRun[] = [];
    for (const observation of own.filter((each) => !taken.has(each))) {
      // Reading a pod again after its log has rotated gives a second observation from the same stream.
      const reread = added.find((run) => isReadAgain(run, observation));
      if (reread === undefined)
        added.push({ kind: observation.kind, ended: false, stages: [], streams: new Set() });
      absorb(reread ?? (added.at(-1) as MergedRun), observation);
    }
    merged.push(...added);
  }
  return merged;
}

function quality(observations: RunObservation[]): number {
  const stages = observations.flatMap((observation) => observation.stages).filter((stage) => !stage.implied);
  return stages.length === 0 ? 0 : stages.some((stage) => stage.time_source === 'observed') ? 2 : 1;
}

/** For each stage of an observation, the index of the same stage in the run, or -1. */
function counterparts(run: MergedRun, stages: SeenStage[]): number[] {
  const used = new Set<number>();
  return stages.map((stage) => {
    const index = run.stages.findIndex((other, at) => {
      const isSameWork =
        (stage.implied || other.implied) && stage.resource !== null && stage.resource === other.resource;
      return !used.has(at) && (other.name === stage.name || isSameWork);
    });
    used.add(index);
    return index;
  });
}

function pairsOf(run: MergedRun, { stages }: RunObservation): [SeenStage, SeenStage][] {
  return counterparts(run, stages).flatMap((index, at) => {
    const [a, b] = [run.stages[index], stages[at]];
    return a === undefined || b === undefined ? [] : [[a, b]];
  });
}

/** How strongly an observation matches a run; 0 if they cannot be the same run. */
function likeness(run: MergedRun, observation: RunObservation): number {
  if (run.kind !== observation.kind) return 0;
  const pairs = pairsOf(run, observation);
  const [first, other] = [run.stages[0], observation.stages[0]];
  if (pairs.length === 0)
    return first !== undefined && other !== undefined && apartMs(first, other) > SAME_RUN_MS ? 0 : 0.5;

  let [measured, timed, isApart] = [0, 0, false];
  for (const [a, b] of pairs) {
    if (a.duration_s !== null && b.duration_s !== null && a.duration_s !== b.duration_s) return 0;
    const durations = new Set([a, ...a.steps].map(({ duration_s }) => duration_s));
    const printed = [b, ...b.steps].flatMap(({ duration_s }) => duration_s ?? []);
    // Short stages take the same time again and again.
    const shared = printed.filter((duration_s) => duration_s >= 1 && durations.has(duration_s)).length;
    const stepsDisagree = b.steps.some(
      (step) =>
        step.duration_s !== null &&
        !durations.has(step.duration_s) &&
        a.steps.some((own) => own.name === step.name && own.duration_s !== null),
    );
    const isTogether = a.implied || b.implied ? overlaps(a, b) : apartMs(a, b) <= SAME_START_MS;
    const isObserved = !Number.isNaN(apartMs(a, b));
    measured += shared;
    timed += isObserved && isTogether ? 1 : 0;
    isApart ||= isObserved ? !isTogether : stepsDisagree;
  }
  return isApart && measured === 0 ? 0 : 1 + 10 * measured + 5 * timed;
}

/** NaN unless both starts were observed. */
function apartMs(a: SeenStage, b: SeenStage): number {
  const isObserved = a.time_source === 'observed' && b.time_source === 'observed';
  return isObserved ? Math.abs(Date.parse(a.start ?? '') - Date.parse(b.start ?? '')) : NaN;
}

function overlaps(a: SeenStage, b: SeenStage): boolean {
  const [whole, work] = b.implied ? [a, b] : [b, a];
  const [start, at] = [Date.parse(whole.start ?? ''), Date.parse(work.start ?? '')];
  const end = whole.end === null ? start + SAME_RUN_MS : Date.parse(whole.end);
  return at > start - (whole.implied ? SAME_RUN_MS : NEAR_MS) && at < end + NEAR_MS;
}

function isReadAgain(run: MergedRun, observation: RunObservation): boolean {
  const isOneStage = ([a, b]: [SeenStage, SeenStage]): boolean =>
    a.duration_s === null || b.duration_s === null
      ? apartMs(a, b) < 100
      : a.end === b.end && apartMs(a, b) >= 0 && a.duration_s === b.duration_s;
  return run.kind === observation.kind && pairsOf(run, observation).some(isOneStage);
}

function absorb(run: MergedRun, { stages, ended, stream }: RunObservation): void {
  const indices = counterparts(run, stages);
  const firstShared = indices.find((index) => index !== -1);
  const [own, other] = [run.stages[0], stages[0]];
  const comesFirst = other?.implied === true || (other?.start ?? '') < (own?.start ?? '');
  const slots = run.stages.map((stage) => [stage]);
  const before: SeenStage[] = [];
  const previous =
    firstShared === undefined ? (comesFirst ? undefined : slots.at(-1)) : slots[firstShared - 1];
  let slot = previous ?? before;

  for (const [at, stage] of stages.entries()) {
    const shared = slots[indices[at] ?? -1];
    if (shared?.[0] === undefined) slot.push(stage);
    else (slot = shared)[0] = mergeStages(shared[0], stage);
  }
  run.stages = inSequence([before, ...slots].flat());
  run.ended ||= ended;
  if (stages.some((stage) => !stage.implied)) run.streams.add(stream);
}

/** Estimated times are lower bounds, and the observed end of the stage before is a better one. */
function inSequence(stages: SeenStage[]): SeenStage[] {
  let reached = '';
  return stages.map((stage, index) => {
    const isEarly = stage.time_source === 'estimated' && reached > (stage.start ?? '');
    const isOverrun = stage.outcome === 'running' && index < stages.length - 1;
    const placed: SeenStage = {
      ...stage,
      ...(isEarly ? startedAt(stage, reached) : {}),
      ...(isOverrun ? { outcome: 'unfinished', reason: 'the next stage started before it ended' } : {}),
    };
    reached = placed.end ?? reached;
    return placed;
  });
}
