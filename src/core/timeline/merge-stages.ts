import type { SeenStage } from '../model/observations.js';
import { isoTime, timeRank } from '../model/time.js';
import type { Bar, Step, StressCheck } from '../model/timeline.js';
import { SECOND } from '../model/units.js';

/** The same stage as two streams saw it. The better evidence wins, part by part. */
export function mergeStages(a: SeenStage, b: SeenStage): SeenStage {
  const [best, other] =
    evidenceRank(b) > evidenceRank(a) || (a.implied && b.implied && isLater(b, a)) ? [b, a] : [a, b];
  // Only a job's own pod knows that it was killed, unless the pipeline has since tried again.
  const diedUnseen =
    other.outcome === 'failed' && best.duration_s === null && best.retries === 0 && !best.implied;
  const hasBetterStart =
    !other.implied && timeRank(other.start, other.time_source) > timeRank(best.start, best.time_source);
  const { outcome, reason, end } = other;
  const [ownPod, relayed] = other.implied ? [other, best] : [best, other];
  // A job that is still running began when the pipeline started it, not when its pod first printed.
  const isTimedByPipeline = (step: Step): boolean =>
    step.end === null && ownPod.implied && relayed.time_source === 'observed' && relayed.steps.includes(step);
  return {
    ...best,
    ...(diedUnseen && (other.implied || best.outcome !== 'failed') && { outcome, reason, end }),
    ...(hasBetterStart && startedAt(best, other.start)),
    attribution:
      other.attribution === 'named' && other.duration_s === best.duration_s ? 'named' : best.attribution,
    retries: Math.max(a.retries, b.retries),
    resource: best.resource ?? other.resource,
    steps: unite(ownPod.steps, relayed.steps, isSameStep, (step) => stepRank(step, isTimedByPipeline(step))),
    errors: unite(best.errors, other.errors, (x, y) => x.type === y.type && x.text === y.text, timedRank),
    quotes: unite(best.quotes, other.quotes, (x, y) => x.text === y.text),
    commands: other.commands.length > best.commands.length ? other.commands : best.commands,
    bars: unite(best.bars, other.bars, isSameBar, (bar) => bar.frames),
    checks: unite(best.checks, other.checks, isSameCheck, checkRank),
    metadata: { ...other.metadata, ...best.metadata },
  };
}

/** Prefers, in this order: a printed duration, the stage's own lines over its job's, a known outcome, an observed time. */
function evidenceRank(stage: SeenStage): number {
  return (
    (stage.duration_s === null ? 0 : 8) +
    (stage.implied ? 0 : 4) +
    (stage.outcome === 'running' || stage.implied ? 0 : 2) +
    (stage.time_source === 'observed' ? 1 : 0)
  );
}

/** Prefers, in this order: a duration, a known outcome, a start, the pipeline's own start. */
function stepRank({ duration_s, outcome, start }: Step, isTimedByPipeline: boolean): number {
  return (
    (duration_s === null ? 0 : 8) +
    (outcome === 'running' ? 0 : 4) +
    (start === null ? 0 : 2) +
    Number(isTimedByPipeline)
  );
}

function checkRank(check: StressCheck): number {
  const { requests, summary } = check;
  return requests + (summary === 'matches' ? 1e6 : summary === 'missing' ? 0 : 0.5) + timedRank(check) / 4;
}

/** A copy of a page without its header has no times. */
function timedRank({ time }: { time: string | null }): number {
  return time === null ? 0 : 1;
}

function isLater(a: SeenStage, b: SeenStage): boolean {
  return a.time_source === b.time_source && (a.start ?? '') > (b.start ?? '');
}

/** A stage's estimated times, moved so that it starts at `start`. */
export function startedAt(stage: SeenStage, start: string | null): Pick<SeenStage, 'start' | 'end'> {
  const end =
    start === null || stage.duration_s === null ? null : Date.parse(start) + stage.duration_s * SECOND;
  return { start, end: isoTime(end) };
}

/** Both lists, with each item of `second` that is also in `first` counted once, at its best. */
function unite<Item>(
  first: Item[],
  second: Item[],
  isSame: (a: Item, b: Item) => boolean,
  rank: (item: Item) => number = () => 0,
): Item[] {
  const united = [...first];
  const matched = new Set<number>();
  for (const item of second) {
    const index = first.findIndex((candidate, at) => !matched.has(at) && isSame(candidate, item));
    const twin = first[index];
    matched.add(index);
    if (twin === undefined) united.push(item);
    else if (rank(item) > rank(twin)) united[index] = item;
  }
  return united;
}

function isSameStep(a: Step, b: Step): boolean {
  return (
    a.name === b.name && (a.duration_s === b.duration_s || a.duration_s === null || b.duration_s === null)
  );
}

function isSameBar(a: Bar, b: Bar): boolean {
  return a.label === b.label && a.total === b.total;
}

/** One may have been seen only in part, from its start or up to its end. */
function isSameCheck(a: StressCheck, b: StressCheck): boolean {
  const [fewer, more] = a.latencies_s.length <= b.latencies_s.length ? [a, b] : [b, a];
  const latencies = new Set(more.latencies_s);
  return fewer.latencies_s.every((latency) => latencies.has(latency));
}
