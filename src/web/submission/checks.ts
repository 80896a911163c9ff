import type { Stage, Timeline } from '../../core/model/timeline.js';

/** How many requests failed in each stage's stress checks. A pipeline may call such a stage a success. */
export function failedRequestsByStage({ runs, stress_checks }: Timeline): Map<Stage, number> {
  const checkers = runs.flatMap(({ stages }) => stages).filter(({ name }) => /stress/i.test(name));
  const counts = new Map<Stage, number>();
  for (const { source, time, failed } of stress_checks) {
    // A check does not name its stage, so it goes to the latest that had begun.
    const stage =
      checkers.length === 1
        ? checkers[0]
        : checkers.findLast(({ start }) => start !== null && time !== null && start <= time);
    if (source === 'log' && failed > 0 && stage !== undefined)
      counts.set(stage, (counts.get(stage) ?? 0) + failed);
  }
  return counts;
}
