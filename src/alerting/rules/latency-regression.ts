import { counted, spokenSeconds } from '../../core/model/wording.js';
import { percentile } from '../../core/stats/percentiles.js';
import { aboutProbe, hasRegressed, nameOf, teardownAfter } from './parts.js';
import { above1, type Case, count, defineRule, resolve_after_s, type Trouble } from './rule.js';

export const latencyRegression = defineRule({
  name: 'latency_regression',
  title: 'Latency regression',
  severity: 'warning',
  thresholds: { factor: above1.default(2), least_history: count.default(10), resolve_after_s },
  docs: {
    fires:
      "A stress check's median latency is over `factor` times the usual one for its model size, among the newest 500 submissions. Or a profile is worse than its baseline",
    resolves: 'A later check is as fast as usual, or the submission is torn down',
  },
  watches: 'submissions',
  check: (subject, { factor, least_history }) => [
    ...slowCheck(subject, factor, least_history),
    ...subject.probes.flatMap(({ result }) =>
      hasRegressed(result) ? aboutProbe(result, subject, `failed. ${result.error ?? ''}`) : [],
    ),
  ],
});

function slowCheck(
  { timeline, stages, recentSubmissions, dateOf }: Case,
  factor: number,
  leastHistory: number,
): Trouble[] {
  const { submission } = timeline;
  const medians = recentSubmissions
    .filter(({ key, model_size }) => key !== submission.key && model_size === submission.model_size)
    .flatMap(({ stress_p50_s }) => stress_p50_s ?? []);
  const usual_s = percentile(medians, 50) ?? Infinity;
  const whole = stages.flatMap((stage) =>
    stage.checks.flatMap((check) => {
      const median_s = check.percentiles_s.p50 ?? null;
      return check.summary === 'missing' || median_s === null ? [] : [{ stage, check, median_s }];
    }),
  );
  const slow = whole.find(({ median_s }) => median_s > usual_s * factor);
  if (slow === undefined) return [];

  const at = dateOf(slow.check.time, slow.stage.time_source === 'observed');
  const others = `${counted(medians.length, 'other')}${submission.model_size === null ? '' : ` of ${submission.model_size}`}`;
  const hasRecovered = (whole.at(-1)?.median_s ?? 0) <= usual_s * factor;
  return [
    {
      evidence: slow.stage.id,
      subject: 'latency',
      stage: slow.stage.name,
      summary: `The stress check of ${nameOf(submission)} has a median latency of ${spokenSeconds(slow.median_s)}, against ${spokenSeconds(usual_s)} for ${others}.`,
      firstAt: at,
      lastAt: at,
      resolution: hasRecovered
        ? 'A later stress check was as fast as usual.'
        : teardownAfter(timeline, slow.stage.last_seen),
      isFollowUp: medians.length < leastHistory,
    },
  ];
}
