import { type FoldState, type Moment, newFoldState, type RunState, type StageState } from './state.js';

// What version 1 of the state had, and today's lacks.
type FirstStage = Omit<StageState, 'stress'> & {
  contested: boolean;
  stress: (StageState['stress'][number] & { doubtful: boolean })[];
};
type FirstRun = Omit<RunState, 'stages'> & {
  cause: unknown;
  causedAt: unknown;
  deployed: Moment | null;
  stages: FirstStage[];
};
type FirstState = Omit<FoldState, 'version' | 'runs'> & { sideRuns: unknown; runs: FirstRun[] };

/** A saved state in today's form. Its runs go on where they stopped, and the gaps are learned anew. */
export function upgradeFoldState(saved: FoldState | FirstState): FoldState {
  if ('version' in saved) return saved;
  const { sideRuns, runs, ...rest } = saved;
  return { ...newFoldState(saved.stream), ...rest, runs: runs.map(upgradeRun) };
}

function upgradeRun({ cause, causedAt, deployed, stages, ...run }: FirstRun): RunState {
  return {
    ...run,
    parent: null,
    openers: {},
    closer: deployed && { status: 'deployed', at: deployed },
    neighbours: [],
    stages: stages.map(upgradeStage),
    works: [],
    fault: null,
  };
}

function upgradeStage({ contested, stress, ...stage }: FirstStage): StageState {
  return {
    ...stage,
    doubtful: stage.doubtful || contested,
    endEvent: null,
    rivals: {},
    failedAt: stage.failure === null ? null : stage.last.time,
    stress: stress.map(({ doubtful, ...line }) => ({ ...line, owners: doubtful ? [stage.id] : [] })),
    peers: [],
    proven: stage.duration_s === null ? null : false,
  };
}
