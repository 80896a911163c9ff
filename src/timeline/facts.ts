import type { Fact, FactKind } from '../model/facts.js';
import { isProvisional } from '../model/sightings.js';
import type { Timeline } from '../model/timeline.js';
import { tidy } from '../stats/percentiles.js';

type Draft = Pick<Fact, 'name' | 'time'> & Partial<Omit<Fact, 'kind' | 'id'>>;

const DRAFTS: Record<FactKind, (timeline: Timeline) => Draft[]> = {
  submission: ({ submission, runs }) => {
    const stages = [...new Set(runs.flatMap((run) => run.stages.map((stage) => stage.name)))];
    const draft = {
      name: 'submission',
      time: submission.time,
      duration_s: submission.time_to_deploy_s,
      details: { stages },
    };
    return isProvisional(submission.key) ? [] : [draft];
  },
  run: ({ runs }) =>
    runs.map(({ kind, start, end, outcome, stages }) => {
      const isWhole = outcome === 'succeeded' && stages.every((stage) => stage.duration_s !== null);
      const duration_s = isWhole
        ? tidy(stages.reduce((sum, stage) => sum + (stage.duration_s ?? 0), 0))
        : null;
      return { name: kind, time: start, end, outcome, duration_s, run: kind };
    }),
  stage: ({ runs }) =>
    runs.flatMap(({ kind, stages }) =>
      stages.map(
        ({ name, start, end, duration_s, outcome, time_source, attribution, implied, retries, reason }) => ({
          name,
          time: start,
          end,
          duration_s,
          outcome,
          run: kind,
          stage: name,
          details: { time_source, attribution, implied, retries, reason },
        }),
      ),
    ),
  step: ({ runs }) =>
    runs.flatMap(({ kind, stages }) =>
      stages.flatMap((stage) =>
        stage.steps.map(({ name, parent, start, end, duration_s, outcome }) => ({
          name,
          time: start,
          end,
          duration_s,
          outcome,
          run: kind,
          stage: stage.name,
          details: { parent },
        })),
      ),
    ),
  progress: ({ progress, runs }) =>
    progress.map(({ label, stage, done, total, frames, elapsed_s, stalls }) => ({
      name: label ?? 'unlabelled',
      time: runs.flatMap((run) => run.stages).find(({ name }) => name === stage)?.start ?? null,
      duration_s: elapsed_s,
      stage,
      details: {
        done,
        total,
        frames,
        stalls: stalls.length,
        stalled_s: stalls.reduce((sum, stall) => sum + stall.duration_s, 0),
      },
    })),
  stress_check: ({ stress_checks }) =>
    stress_checks.map(
      ({
        source,
        time,
        requests,
        failed,
        mean_s,
        percentiles_s: { p50 = null, p90 = null, p99 = null },
        summary,
        attribution,
      }) => ({
        name: source,
        time,
        outcome: failed > 0 ? 'failed' : 'succeeded',
        details: { requests, failed, mean_s, p50_s: p50, p90_s: p90, p99_s: p99, summary, attribution },
      }),
    ),
  stress_request: ({ stress_checks }) =>
    stress_checks.flatMap(({ source, time, latencies_s }) =>
      latencies_s.map((duration_s): Draft => ({ name: source, time, duration_s, outcome: 'succeeded' })),
    ),
  profile_level: ({ profiles, runs }) =>
    profiles.flatMap(({ source, levels, throughput_3p7s }) =>
      levels.map((level) => ({
        name: source,
        time: runs.findLast(({ kind }) => kind === 'profile')?.start ?? null,
        details: { ...level, throughput_3p7s },
      })),
    ),
  status: ({ statuses }) =>
    statuses.map(({ status, reason, time, time_source }) => ({
      name: status,
      time,
      details: { reason, time_source },
    })),
  // Named by their time, so that their ids stay as they are when older ones leave the timeline.
  request_failure: ({ request_failures }) =>
    request_failures.map(({ url, reason, time, time_source }) => ({
      name: time ?? 'undated',
      time,
      outcome: 'failed',
      details: { url, reason, time_source },
    })),
};

const MOST_NAME_CHARS = 60;

export function factsOf(timeline: Timeline, kind: FactKind): Fact[] {
  const occurrences = new Map<string, number>();
  return DRAFTS[kind](timeline).map(
    ({
      name,
      time,
      end = null,
      duration_s = null,
      outcome = null,
      run = null,
      stage = null,
      details = {},
    }) => {
      const about = `${timeline.submission.key}/${kind}/${name.slice(0, MOST_NAME_CHARS)}`;
      const occurrence = (occurrences.get(about) ?? 0) + 1;
      occurrences.set(about, occurrence);
      return {
        kind,
        id: `${about}/${occurrence}`,
        name,
        time: time ?? timeline.submission.time,
        end,
        duration_s,
        outcome,
        run,
        stage,
        details,
      };
    },
  );
}

/** When anything last happened to a submission, in epoch milliseconds; null if nothing has a time. */
export function lastActivityOf(timeline: Timeline): number | null {
  const { submission, runs, statuses, request_failures, notices, stress_checks } = timeline;
  const times = [
    ...runs.flatMap((run) => run.stages.flatMap(({ start, end, last_seen }) => [start, end, last_seen])),
    ...[submission, ...statuses, ...request_failures, ...notices, ...stress_checks].map(({ time }) => time),
  ];
  const latest = times.reduce<string>((most, time) => (time !== null && time > most ? time : most), '');
  return latest === '' ? null : Date.parse(latest);
}
