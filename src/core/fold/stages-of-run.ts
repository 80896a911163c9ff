import { sum } from '../stats/percentiles.js';
import { hasEnded, type RunState, type StageState, type WorkState } from './state.js';

/** Work that is shown as a stage of its own while no stage is known to be around it. */
export function isLasting({ role }: Pick<StageState, 'role'>): boolean {
  return role === 'job' || role === 'service';
}

/** A run's stages, each with the work inside it, and the last with the run's errors. */
export function stagesOf(run: RunState): StageState[] {
  const { stages, works, fault, closer } = run;
  if (works.length === 0 && fault === null && closer === null) return stages;

  const worksIn = ({ id }: StageState): WorkState[] => works.filter(({ within }) => within === id);
  const lastNamed = closer === null ? stages.findLastIndex((stage) => worksIn(stage).length > 0) : Infinity;
  const all = stages.map((stage, index) => ({
    ...worksIn(stage).reduce(joined, stage),
    pinned: stage.pinned || index <= lastNamed,
  }));
  for (const work of works.filter((each) => each.within === null && isLasting(each))) {
    const before = all.findLastIndex(({ began }) => (began.time ?? 0) <= (work.began.time ?? 0));
    all.splice(before + 1, 0, { ...work, pinned: true });
  }
  if (fault === null) return all;
  const last = all.pop();
  if (last === undefined) return [fault];
  return hasEnded(last) ? [...all, last, fault] : [...all, joined(last, fault)];
}

function joined(stage: StageState, part: StageState): StageState {
  const failed = stage.failure === null || (part.failure !== null && part.name !== '') ? part : stage;
  const inside = (time: number | null): number | null => time && Math.max(time, stage.start ?? time);
  return {
    ...stage,
    last: part.last.line > stage.last.line && !hasEnded(stage) ? part.last : stage.last,
    doubtful: stage.doubtful || part.doubtful,
    failure: failed.failure,
    failedAt: failed.failedAt,
    resource: stage.resource ?? part.resource,
    tearingDown: stage.tearingDown || part.tearingDown,
    retries: sum([stage, part], ({ retries }) => retries),
    steps: [...part.steps.map((step) => ({ ...step, start: inside(step.start) })), ...stage.steps],
    bars: [...stage.bars, ...part.bars],
    errors: [...stage.errors, ...part.errors],
    quotes: [...stage.quotes, ...part.quotes].sort((a, b) => (a.event < b.event ? -1 : 1)),
    commands: [...stage.commands, ...part.commands],
    metadata: { ...stage.metadata, ...part.metadata },
  };
}

/** Makes the run's present reading final, for a strategy that does not revise. */
export function flatten(run: RunState): void {
  if (run.works.length === 0 && run.fault === null) return;
  Object.assign(run, { stages: stagesOf(run), works: [], fault: null });
}
