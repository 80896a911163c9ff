import { byName, type Dimension, dimensionsFrom } from '../model/dimensions.js';
import type { Fact, FactDraft, FactKind } from '../model/facts.js';
import type { Stage, Timeline } from '../model/timeline.js';
import { checkFacts, failureFacts, levelFacts, requestFacts } from './request-facts.js';
import { runFacts, stageFacts, stepFacts, submissionFacts } from './run-facts.js';

const DRAFTS: Record<FactKind, (timeline: Timeline) => FactDraft[]> = {
  submission: submissionFacts,
  run: runFacts,
  stage: (timeline) => {
    const stages: (Stage & { [Name in Dimension]?: string | null })[] = timeline.runs.flatMap(
      (run) => run.stages,
    );
    return stageFacts(timeline).map((draft, at) => {
      const dimensions = byName<Dimension, string | null>(
        dimensionsFrom('stage'),
        (name) => stages[at]?.[name] ?? null,
      );
      return { ...draft, details: Object.assign({}, draft.details, dimensions) };
    });
  },
  step: stepFacts,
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
  stress_check: checkFacts,
  stress_request: requestFacts,
  profile_level: levelFacts,
  status: ({ statuses }) =>
    statuses.map(({ status, reason, time, time_source }) => ({
      name: status,
      time,
      details: { reason, time_source },
    })),
  request_failure: failureFacts,
};

const MOST_NAME_CHARS = 60;

export function factsOf(timeline: Timeline, kind: FactKind): Fact[] {
  const occurrences = new Map<string, number>();
  return DRAFTS[kind](timeline).map((draft) => {
    const about = `${timeline.submission.key}/${kind}/${draft.name.slice(0, MOST_NAME_CHARS)}`;
    const occurrence = (occurrences.get(about) ?? 0) + 1;
    occurrences.set(about, occurrence);
    return {
      kind,
      id: `${about}/${occurrence}`,
      name: draft.name,
      time: draft.time ?? timeline.submission.time,
      end: draft.end ?? null,
      duration_s: draft.duration_s ?? null,
      outcome: draft.outcome ?? null,
      run: draft.run ?? null,
      stage: draft.stage ?? null,
      trace: draft.trace ?? null,
      error: draft.error ?? null,
      gpu: draft.gpu ?? null,
      details: draft.details ?? {},
    };
  });
}

/** When anything last happened to a submission, in epoch milliseconds; null if nothing has a time. */
export function lastActivityOf(timeline: Timeline): number | null {
  const { submission, runs, statuses, request_failures, notices, stress_checks } = timeline;
  // Failed requests are in order, and may be a thousand.
  const times = [
    ...runs.flatMap((run) => run.stages.flatMap(({ start, end, last_seen }) => [start, end, last_seen])),
    ...[submission, ...statuses, ...request_failures.slice(-1), ...notices, ...stress_checks].map(
      ({ time }) => time,
    ),
  ];
  const latest = times.reduce<string>((most, time) => (time !== null && time > most ? time : most), '');
  return latest === '' ? null : Date.parse(latest);
}
