const LIFE_CYCLE = ['pending', 'deployed', 'inactive', 'failed', 'torndown'];

/** How far on in a submission's life a status is; 0 for one that is not known. */
export function lifeCycleRank(status: string | null): number {
  return LIFE_CYCLE.indexOf(status ?? '') + 1;
}
