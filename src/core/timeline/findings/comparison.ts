import type { Outcome, Run, RunKind, StressCheck, Submission, Timeline } from '../../model/timeline.js';
import { tidy } from '../../stats/percentiles.js';
import { type ComparedSetting, differingSettings } from './configuration.js';

export interface Measured {
  outcome: Outcome;
  duration_s: number | null;
}

/** A stage or a step in two submissions. A side is null where that submission has none. */
export interface ComparedPart {
  run: RunKind;
  stage: string;
  step: string | null;
  a: Measured | null;
  b: Measured | null;
  /** `b` minus `a`. Null unless both succeeded, since what failed early was not faster. */
  difference_s: number | null;
}

export interface ComparedFigure {
  name: string;
  a: number | null;
  b: number | null;
}

/** Which of a submission's runs of one kind was taken: the `nth` `of` them, from 1. */
export type ChosenRun = Pick<Run, 'kind' | 'outcome' | 'start'> & { nth: number; of: number };

export interface Comparison {
  a: Submission;
  b: Submission;
  configuration: ComparedSetting[];
  runs: { a: ChosenRun[]; b: ChosenRun[] };
  figures: ComparedFigure[];
  parts: ComparedPart[];
}

/** Sets two submissions side by side. Each gives one run of each kind, and every figure is of that run. */
export function compare(a: Timeline, b: Timeline): Comparison {
  const [runsA, runsB] = [chosenRuns(a), chosenRuns(b)];
  const [partsA, partsB] = [partsOf(runsA), partsOf(runsB)];
  const names = [...partsA.keys()];
  let next = 0;
  for (const name of partsB.keys()) {
    if (!partsA.has(name)) names.splice(next, 0, name);
    next = names.indexOf(name) + 1;
  }

  const parts = names.flatMap((name): ComparedPart[] => {
    const [inA, inB] = [partsA.get(name), partsB.get(name)];
    const place = (inA ?? inB)?.place;
    const [from, to] = [took(inA), took(inB)];
    const difference_s = from === null || to === null ? null : tidy(to - from);
    if (place === undefined) return [];
    return [{ ...place, a: inA?.measured ?? null, b: inB?.measured ?? null, difference_s }];
  });
  const checks = alike(checksOf(a, runsA), checksOf(b, runsB));
  const profiles = alike(a.profiles, b.profiles);
  const figures = Object.entries({
    time_to_deploy_s: [a.time_to_deploy_s, b.time_to_deploy_s],
    stress_p50_s: checks.map((check) => check?.percentiles_s.p50),
    stress_p99_s: checks.map((check) => check?.percentiles_s.p99),
    stress_failed: checks.map((check) => check?.failed),
    throughput_3p7s: profiles.map((profile) => profile?.throughput_3p7s),
  }).map(([name, [from = null, to = null]]) => ({ name, a: from, b: to }));
  return {
    a: a.submission,
    b: b.submission,
    configuration: differingSettings(a.submission.metadata, b.submission.metadata),
    runs: { a: runsA.map((run) => placeOf(run, a)), b: runsB.map((run) => placeOf(run, b)) },
    figures,
    parts,
  };
}

/** Of each kind, the latest run that succeeded, as in the time to deploy; or else the latest. */
function chosenRuns({ runs }: Timeline): Run[] {
  return runs.filter((run) => {
    const own = runs.filter(({ kind }) => kind === run.kind);
    return run === (own.findLast(({ outcome }) => outcome === 'succeeded') ?? own.at(-1));
  });
}

function placeOf(run: Run, { runs }: Timeline): ChosenRun {
  const { kind, outcome, start } = run;
  const own = runs.filter((each) => each.kind === kind);
  return { kind, outcome, start, nth: own.indexOf(run) + 1, of: own.length };
}

/** The stress checks from the start of the chosen deploy run up to the next one. */
function checksOf({ runs, stress_checks }: Timeline, chosen: Run[]): StressCheck[] {
  const deploys = runs.filter(({ kind }) => kind === 'deploy');
  return stress_checks.filter(({ time }) => {
    const run = deploys.findLast(({ start }) => (start ?? '') <= (time ?? '')) ?? deploys[0];
    return run === undefined || chosen.includes(run);
  });
}

/** The latest of each side from one source, since the pipeline and our own probes measure under different loads. */
function alike<Item extends Pick<StressCheck, 'source'>>(...sides: Item[][]): (Item | undefined)[] {
  const pairs = ['log', 'probe'].map((from) =>
    sides.map((side) => side.findLast(({ source }) => source === from)),
  );
  return pairs.find((pair) => pair.every(Boolean)) ?? pairs.find((pair) => pair.some(Boolean)) ?? [];
}

function took(part: Part | undefined): number | null {
  return part?.measured.outcome === 'succeeded' ? part.measured.duration_s : null;
}

interface Part {
  place: Pick<ComparedPart, 'run' | 'stage' | 'step'>;
  measured: Measured;
}

function partsOf(runs: Run[]): Map<string, Part> {
  const parts = new Map<string, Part>();
  for (const { kind, stages } of runs) {
    for (const stage of stages) {
      for (const part of [stage, ...stage.steps]) {
        const place = { run: kind, stage: stage.name, step: part === stage ? null : part.name };
        let name = JSON.stringify(place);
        while (parts.has(name)) name += ' again';
        parts.set(name, { place, measured: { outcome: part.outcome, duration_s: part.duration_s } });
      }
    }
  }
  return parts;
}
