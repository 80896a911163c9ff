import type { SeenStage } from '../../core/model/observations.js';
import { SECOND } from '../../core/model/units.js';
import { spokenSeconds } from '../../core/model/wording.js';
import { percentileOfTallies } from '../../core/stats/percentiles.js';
import { aboutStage, nameOf } from './parts.js';
import { above1, anyNumber, type Case, count, defineRule } from './rule.js';

export const stageSlow = defineRule({
  name: 'stage_slow',
  title: 'Stage slow',
  severity: 'warning',
  thresholds: {
    factor: above1.default(3),
    margin_s: anyNumber.min(0).default(60),
    least_history: count.default(10),
  },
  docs: {
    fires:
      'A running stage passes all three of: `factor` times its median, its median plus `margin_s`, and its p99. No new line is needed',
    resolves: 'The stage ends, or counts as unfinished',
  },
  watches: 'submissions',
  followsClock: true,
  isWithdrawn: true,
  check: (subject, { factor, margin_s, least_history }) =>
    subject.stages.map((stage) => {
      const about = { ...aboutStage(stage, subject), firstAt: null, lastAt: null };
      if (stage.outcome !== 'running')
        return { ...about, summary: '', resolution: howItEnded(stage), isFollowUp: true };

      const { submission } = subject.timeline;
      const durations = [submission.model_size, null]
        .map((size) => subject.stageHistory.durationsOf(stage.name, size))
        .find((tallies) => tallies.reduce((runs, [, times]) => runs + times, 0) >= least_history);
      const [median_s = 0, p99_s = Infinity] =
        durations === undefined ? [] : [50, 99].map((rank) => percentileOfTallies(durations, rank) ?? 0);
      const limit_s = Math.max(median_s * factor, median_s + margin_s, p99_s);
      const isSlow = isLive(stage, subject) && subject.ageOf(stage) > limit_s * SECOND;
      const summary = `${stage.name} has been running for over ${spokenSeconds(limit_s)} for ${nameOf(submission)}. It usually takes ${spokenSeconds(median_s)}.`;
      return { ...about, summary: isSlow ? summary : '', isFollowUp: !isSlow };
    }),
});

function howItEnded({ outcome, reason, duration_s }: SeenStage): string {
  if (outcome === 'unfinished') return `No end is expected: ${reason ?? 'the log went on without it'}.`;
  return `It ${outcome}${duration_s === null ? '' : ` after ${spokenSeconds(duration_s)}`}.`;
}

/** An old log, a saved page, or a file that was old when it was found says nothing of what runs now. */
function isLive({ time_source, last_seen, start }: SeenStage, { now, maxAgeMs, dateOf }: Case): boolean {
  return time_source === 'observed'
    ? now - Date.parse(last_seen ?? '') <= maxAgeMs
    : dateOf(start, false) === null;
}
