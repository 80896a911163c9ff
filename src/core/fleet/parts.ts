import type { Owner } from '../model/causes.js';
import { compareText } from '../model/collections.js';
import { UNKNOWN } from '../model/dimensions.js';
import type { SubmissionSummary } from '../model/summary.js';

/** What runs can have in common. Where two fit an incident equally well, the first is named. */
export const SHARED = ['node', 'gpu', 'mkmlizer_version', 'model_size', 'developer'] as const;
export type Shared = (typeof SHARED)[number];

interface Subject extends Record<Exclude<Shared, 'node'>, string | null> {
  key: string;
  /** Durations are compared within one size. */
  size: string;
}

/** One run of a stage or a step that has ended. */
export interface Sample {
  of: Subject;
  /** The start of its stage, in epoch milliseconds. */
  time: number;
  node: string | null;
  duration_s: number | null;
  failure: { step: string | null; cause: string | null; owner: Owner | null } | null;
}

/** A stage or a step, with all of its runs. */
export interface Part {
  stage: string;
  step: string | null;
  /** The steps that hold it. */
  within: Set<string>;
  samples: Sample[];
}

export function valueOf(sample: Sample, dimension: Shared): string | null {
  return dimension === 'node' ? sample.node : sample.of[dimension];
}

export function isInside(inner: Part, outer: Part): boolean {
  return (
    inner !== outer && inner.stage === outer.stage && (outer.step === null || inner.within.has(outer.step))
  );
}

/** Sorts the runs of many submissions by stage and step. It keeps only what finding incidents needs. */
export class Parts {
  private readonly byStage = new Map<string, Map<string | null, Part>>();

  add(summary: SubmissionSummary): void {
    // Written out, since objects that are made by spreading are several times slower to read.
    const { key, gpu, mkmlizer_version, model_size, developer, model } = summary;
    const size = model_size ?? sizeInName(model) ?? UNKNOWN;
    const of: Subject = { key, size, gpu, mkmlizer_version, model_size, developer };
    let serviceNode: string | null = null;
    summary.stages.forEach(([stage, time, outcome, duration_s, ownNode, steps], at) => {
      // A stress check has no pod of its own. It measures the service that was started before it.
      const node = ownNode ?? (stage.includes('Stress') ? serviceNode : null);
      if (steps.some(([name]) => name === 'ready')) serviceNode = ownNode;
      if (time === null) return;

      const { cause = null, owner = null } = summary.failure?.at === at ? summary.failure : {};
      if (outcome === 'failed' || cause !== null) {
        const step = steps.findLast((each) => each[2] === 'failed')?.[0] ?? null;
        this.part(stage, null).samples.push({ of, time, node, duration_s, failure: { step, cause, owner } });
      } else if (outcome === 'succeeded') {
        this.part(stage, null).samples.push({ of, time, node, duration_s, failure: null });
      }
      for (const [step, parent, stepOutcome, took_s] of steps) {
        if (stepOutcome !== 'succeeded') continue;
        const { samples, within } = this.part(stage, step);
        samples.push({ of, time, node, duration_s: took_s, failure: null });
        if (parent !== null)
          for (const outer of [parent, ...this.part(stage, parent).within]) within.add(outer);
      }
    });
  }

  /** In an order that does not depend on how they were added, each with its runs by time. */
  sorted(): Part[] {
    const parts = [...this.byStage.values()].flatMap((steps) => [...steps.values()]);
    for (const { samples } of parts)
      samples.sort((a, b) => a.time - b.time || compareText(a.of.key, b.of.key));
    return parts.sort((a, b) => compareText(a.stage, b.stage) || compareText(a.step ?? '', b.step ?? ''));
  }

  private part(stage: string, step: string | null): Part {
    let steps = this.byStage.get(stage);
    if (steps === undefined) this.byStage.set(stage, (steps = new Map<string | null, Part>()));
    let part = steps.get(step);
    if (part === undefined) steps.set(step, (part = { stage, step, within: new Set(), samples: [] }));
    return part;
  }
}

/** A pod's log gives no size, but the name of a repository such as `acme/otter-13b` often does. */
function sizeInName(model: string | null): string | undefined {
  return /(?<![a-z\d.])(?:\d+x)?\d+(?:\.\d+)?b(?![a-z\d])/i.exec(model ?? '')?.[0].toUpperCase();
}
