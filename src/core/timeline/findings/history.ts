import { isoTime } from '../../model/time.js';
import type { Finding, Stage, Timeline } from '../../model/timeline.js';
import { SECOND } from '../../model/units.js';
import { isSlow, LEAST_HISTORY } from '../../model/usual.js';
import { spokenSeconds } from '../../model/wording.js';
import { percentileOfTallies, type Tally } from '../../stats/percentiles.js';
import type { StageHistory } from '../../stats/stage-history.js';

interface Usual {
  runs: number;
  p50_s: number;
  p90_s: number;
}

/** How stages compare with those of similar models. */
export function againstHistory({ submission, runs }: Timeline, history: StageHistory): Finding[] {
  const size = submission.model_size;
  return runs
    .flatMap((run) => run.stages)
    .flatMap((stage): Finding[] => {
      const usual = usualFor(stage, history.durationsOf(stage.name, size));
      if (usual === null) return [];
      const basis = `median ${spokenSeconds(usual.p50_s)} of ${usual.runs} runs${size === null ? '' : ` of ${size} models`}`;
      if (stage.outcome === 'running') {
        const finish = stage.start === null ? null : isoTime(Date.parse(stage.start) + usual.p50_s * SECOND);
        const when = finish === null ? '' : ` and is expected to finish at ${finish.slice(0, 19)}Z`;
        const text = `${stage.name} is running${when}; ${basis}.`;
        return [{ code: 'expected_finish', severity: 'info', text }];
      }
      const took_s = stage.duration_s ?? 0;
      const text = `${stage.name} took ${spokenSeconds(took_s)}; ${basis}.`;
      return isSlow(took_s, usual) ? [{ code: 'stage_slow', severity: 'warning', text }] : [];
    });
}

function usualFor(stage: Stage, durations: readonly Tally[]): Usual | null {
  // Leave the stage's own duration out of the history that it is compared with.
  let own = stage.outcome === 'succeeded' ? stage.duration_s : null;
  const others = durations.map((tally): Tally => {
    if (tally[0] !== own) return tally;
    own = null;
    return [tally[0], tally[1] - 1];
  });
  const runs = others.reduce((sum, [, count]) => sum + count, 0);
  const [p50_s, p90_s] = [percentileOfTallies(others, 50), percentileOfTallies(others, 90)];
  return runs < LEAST_HISTORY || p50_s === null || p90_s === null ? null : { runs, p50_s, p90_s };
}
