import { compareText } from '../model/collections.js';
import { type JsonObject, textOrNull } from '../model/json.js';
import { lifeCycleRank } from '../model/life-cycle.js';
import type { ObservationOf, SeenStage, SubmissionRecord } from '../model/observations.js';
import { isOfPipeline } from '../model/stage-references.js';
import { isoTime, parseTimestamp } from '../model/time.js';
import type { Run, StressCheck, Submission, Timeline } from '../model/timeline.js';
import { countOnce, type Failures, totalOf } from './failure-spans.js';
import { failureOf } from './failure.js';
import { mergeFailures } from './merge-failures.js';
import { withPods } from './merge-pods.js';
import { interleaved, mergeChecks, type Probed } from './merge-probes.js';
import { mergeRuns } from './merge-runs.js';
import { latestStatus, mergeStatuses } from './merge-statuses.js';
import { describedBy, profilesOf } from './metadata.js';
import { inOrder, overtaken, runOf, shownErrors, stageErrorOf, type Standing, timeToDeploy } from './runs.js';
import { observationsOf } from './submission-record.js';

/** A submission's timeline, without its findings, from all that any stream has seen of it. */
export function reconcile(record: SubmissionRecord): Timeline {
  return reconcileWithEvidence(record).timeline;
}

/** A timeline, and the observations behind it, which know their lines. */
export interface Reconciled {
  timeline: Timeline;
  stages: SeenStage[];
  /** Every `Failed to get response` line, also those that the timeline no longer lists. */
  failures: Failures[];
  probes: Probed[];
}

export function reconcileWithEvidence(record: SubmissionRecord): Reconciled {
  const { runs: merged, late } = withPods(
    inOrder(mergeRuns(observationsOf(record, 'run'))),
    observationsOf(record, 'start'),
    observationsOf(record, 'placement'),
  );
  const headers = observationsOf(record, 'header').sort(
    (a, b) => statusRank(a) - statusRank(b) || a.revision - b.revision,
  );
  const header = combined(headers.map(({ fields }) => fields));
  const labels = observationsOf(record, 'labels');
  const statusLines = observationsOf(record, 'status');
  const listed = mergeFailures(observationsOf(record, 'request_failure'));
  const failures = countOnce(observationsOf(record, 'failure_span'), listed);
  const failureLines = listed.map(({ first }) => first);
  const notices = observationsOf(record, 'notice').map(({ notice }) => notice);

  const statuses = mergeStatuses(statusLines, merged);
  const status = latestStatus(
    textOrNull(header.status),
    headers.at(-1)?.stream ?? null,
    statusLines,
    statuses,
  );
  const standing: Standing = {
    status,
    change: statuses.findLast((change) => change.status === status),
    lines: statusLines.filter(({ change }) => change.status === status),
    deployed: statuses.some((change) => change.status === 'deployed')
      ? 'logged'
      : status === 'deployed' || status === 'inactive'
        ? 'implied'
        : 'no',
  };
  const stages = merged.flatMap((run) => run.stages.map((stage) => overtaken(stage, run.kind, standing)));
  const measured = observationsOf(record, 'probe');
  const { checks, probes } = mergeChecks(stages, measured);
  const runs = merged.filter((run) => run.stages[0]?.name !== '').map((run) => runOf(run, standing));
  const deploy = merged.findLast(({ kind, stages }) => kind === 'deploy' && stages[0]?.name !== '');
  const failure =
    deploy === undefined
      ? null
      : failureOf(
          {
            outcome: runOf(deploy, standing).outcome,
            stages: deploy.stages.map((stage) => overtaken(stage, 'deploy', standing)),
          },
          standing.deployed === 'no' ? failureLines : null,
        );
  const time_to_deploy_s = timeToDeploy(merged, standing);

  const { submission_id, status: _status, latencies: _latencies, ...described } = header;
  const metadata = combined([
    ...stages.map((stage) => stage.metadata),
    ...labels.map(({ fields }) => fields),
    described,
  ]);
  const spellings = [...statusLines, ...failureLines, ...labels, ...measured]
    .map((observation) => observation.submission_id ?? null)
    .filter((id) => id !== null);
  const seenAt = [
    ...runs.map((run) => run.start),
    ...probes.map(({ result }) => result.time),
    ...[...statuses, ...notices, ...failures.map(({ first }) => first.failure)].map(({ time }) => time),
  ];
  const profilerFlags = stages
    .flatMap((stage) => stage.commands)
    .findLast((command) => 'batches' in command.flags)?.flags;

  const timeline: Timeline = {
    submission: {
      id: textOrNull(submission_id) ?? spellings.find((id) => id.includes('_')) ?? spellings[0] ?? null,
      key: record.key,
      status,
      time:
        isoTime(parseTimestamp(textOrNull(header.timestamp) ?? '')) ??
        seenAt.reduce(
          (first, time) => (first === null || (time !== null && time < first) ? time : first),
          null,
        ),
      time_to_deploy_s,
      ...describedBy(metadata),
      ...healthOf(runs, checks, totalOf(failures)),
      cause: failure?.cause ?? null,
      owner: failure?.owner ?? null,
      metadata,
    },
    time_to_deploy_s,
    failure,
    findings: [],
    runs,
    statuses,
    progress: stages.flatMap((stage) => stage.bars),
    stress_checks: checks,
    profiles: interleaved(
      profilesOf(header, profilerFlags ?? {}, runs.findLast(({ kind }) => kind === 'profile')?.start ?? null),
      probes.flatMap(({ result }) => ('levels' in result ? [result] : [])),
    ),
    request_failures: failureLines.map(({ failure }) => failure),
    errors: [
      ...stages.flatMap((stage) => (stage.name === '' ? stage.errors.map(stageErrorOf) : [])),
      ...shownErrors(late),
    ],
    notices: notices.sort((a, b) => compareText(a.time ?? '', b.time ?? '')),
  };
  return { timeline, stages, failures, probes };
}

/** What a list of submissions shows of each one's state. */
function healthOf(
  runs: Run[],
  checks: StressCheck[],
  requestFailures: number,
): Pick<Submission, 'running' | 'failed_stages' | 'failed_requests' | 'stress_p50_s'> {
  const stages = runs.flatMap((run) => run.stages);
  return {
    running: stages
      .filter(({ outcome }) => outcome === 'running')
      .map(({ name, start }) => ({ stage: name, since: start })),
    failed_stages: stages.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name),
    failed_requests: checks.reduce((sum, { failed }) => sum + failed, requestFailures),
    stress_p50_s: (checks.findLast(isOfPipeline) ?? checks.at(-1))?.percentiles_s.p50 ?? null,
  };
}

function statusRank({ fields }: ObservationOf<'header'>): number {
  return lifeCycleRank(textOrNull(fields.status));
}

/** Later ones win, but not with a null. */
function combined(sources: JsonObject[]): JsonObject {
  const fields = new Map<string, JsonObject[string]>();
  for (const [name, value] of sources.flatMap((source) => Object.entries(source))) {
    if (value !== null || !fields.has(name)) fields.set(name, value);
  }
  return Object.fromEntries(fields);
}
