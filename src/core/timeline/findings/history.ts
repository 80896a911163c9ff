import { referenceTo, stagesOf } from '../../model/stage-references.js';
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
export function againstHistory(
  { submission, runs }: Timeline,
  history: StageHistory,
  now: number,
): Finding[] {
  const size = submission.model_size;
  return stagesOf(runs).flatMap((stage, _, stages): Finding[] => {
    const usual = usualFor(stage, history.durationsOf(stage.name, size));
    if (usual === null) return [];
    const basis = `median ${spokenSeconds(usual.p50_s)} of ${usual.runs} runs${size === null ? '' : ` of ${size} models`}`;
    const where = referenceTo(stage, stages);
    if (stage.outcome === 'running') {
      const age_s = (now - Date.parse(stage.start ?? '')) / SECOND;
      const severity = isSlow(age_s, usual) ? 'warning' : 'info';
      const text = `${stage.name} is ${progressOf(stage, age_s, usual)}; ${basis}.`;
      return [{ code: 'expected_finish', severity, text, ...where }];
    }
    const took_s = stage.duration_s ?? 0;
    const text = `${stage.name} took ${spokenSeconds(took_s)}; ${basis}.`;
    return isSlow(took_s, usual) ? [{ code: 'stage_slow', severity: 'warning', text, ...where }] : [];
  });
}

function progressOf({ start }: Stage, age_s: number, { p50_s }: Usual): string {
  const finish = start === null ? null : isoTime(Date.parse(start) + p50_s * SECOND);
  if (finish === null) return 'running';
  const at = `${finish.slice(0, 19)}Z`;
  return age_s > p50_s
    ? `overdue: it is still running, and was due at ${at}`
    : `running and is expected to finish at ${at}`;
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
