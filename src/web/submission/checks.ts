import { stageAt } from '../../core/model/stage-references.js';
import type { Stage, Timeline } from '../../core/model/timeline.js';

/** How many requests failed in each stage's stress checks. A pipeline may call such a stage a success. */
export function failedRequestsByStage({ runs, stress_checks }: Timeline): Map<Stage, number> {
  const counts = new Map<Stage, number>();
  for (const check of stress_checks) {
    const stage = stageAt(check, runs);
    if (check.failed > 0 && stage !== undefined) counts.set(stage, (counts.get(stage) ?? 0) + check.failed);
  }
  return counts;
}
