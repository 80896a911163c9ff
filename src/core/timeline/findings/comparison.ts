import type { Outcome, RunKind, Submission, Timeline } from '../../model/timeline.js';
import { tidy } from '../../stats/percentiles.js';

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
  /** `b` minus `a`. */
  difference_s: number | null;
}

export interface ComparedFigure {
  name: string;
  a: number | null;
  b: number | null;
}

export interface Comparison {
  a: Submission;
  b: Submission;
  figures: ComparedFigure[];
  parts: ComparedPart[];
}

const FIGURES: Record<string, (timeline: Timeline) => number | null | undefined> = {
  time_to_deploy_s: (timeline) => timeline.time_to_deploy_s,
  stress_p50_s: (timeline) => timeline.stress_checks.at(-1)?.percentiles_s.p50,
  stress_p99_s: (timeline) => timeline.stress_checks.at(-1)?.percentiles_s.p99,
  stress_failed: (timeline) => timeline.stress_checks.at(-1)?.failed,
  throughput_3p7s: (timeline) => timeline.profiles.at(-1)?.throughput_3p7s,
};

/** Sets the latest run of each kind of two submissions side by side. */
export function compare(a: Timeline, b: Timeline): Comparison {
  const [partsA, partsB] = [partsOf(a), partsOf(b)];
  const names = [...partsA.keys()];
  let next = 0;
  for (const name of partsB.keys()) {
    if (!partsA.has(name)) names.splice(next, 0, name);
    next = names.indexOf(name) + 1;
  }

  const parts = names.flatMap((name): ComparedPart[] => {
    const [inA, inB] = [partsA.get(name), partsB.get(name)];
    const place = (inA ?? inB)?.place;
    const [from, to] = [inA?.measured.duration_s ?? null, inB?.measured.duration_s ?? null];
    const difference_s = from === null || to === null ? null : tidy(to - from);
    if (place === undefined) return [];
    return [{ ...place, a: inA?.measured ?? null, b: inB?.measured ?? null, difference_s }];
  });
  const figures = Object.entries(FIGURES).map(([name, figureOf]) => ({
    name,
    a: figureOf(a) ?? null,
    b: figureOf(b) ?? null,
  }));
  return { a: a.submission, b: b.submission, figures, parts };
}

interface Part {
  place: Pick<ComparedPart, 'run' | 'stage' | 'step'>;
  measured: Measured;
}

function partsOf({ runs }: Timeline): Map<string, Part> {
  const parts = new Map<string, Part>();
  const latest = runs.filter((run) => runs.findLast((each) => each.kind === run.kind) === run);
  for (const { kind, stages } of latest) {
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
