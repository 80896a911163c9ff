import { compareText } from '../model/collections.js';
import { textOrNull, type JsonObject } from '../model/json.js';
import type { Dossier, SightingOf } from '../model/sightings.js';
import { lifeCycleRank } from '../model/statuses.js';
import { isoTime, parseTimestamp } from '../model/time.js';
import type { Timeline } from '../model/timeline.js';
import { sightingsOf } from './dossier.js';
import { mergeFailures } from './merge-failures.js';
import { mergeRuns } from './merge-runs.js';
import { latestStatus, mergeStatuses } from './merge-statuses.js';
import { profilesOf, slicesOf } from './metadata.js';
import { inOrder, runOf, timeToDeploy, type Standing } from './runs.js';

/** A submission's timeline, without its findings, from all that any stream has seen of it. */
export function reconcile(dossier: Dossier): Timeline {
  const merged = inOrder(mergeRuns(sightingsOf(dossier, 'run')));
  const stages = merged.flatMap((run) => run.stages);
  const headers = sightingsOf(dossier, 'header').sort(
    (a, b) => statusRank(a) - statusRank(b) || a.revision - b.revision,
  );
  const header = combined(headers.map(({ fields }) => fields));
  const labels = sightingsOf(dossier, 'labels');
  const statusLines = sightingsOf(dossier, 'status');
  const failures = mergeFailures(sightingsOf(dossier, 'request_failure'));
  const notices = sightingsOf(dossier, 'notice').map(({ notice }) => notice);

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
    deployed: statuses.some((change) => change.status === 'deployed')
      ? 'logged'
      : status === 'deployed' || status === 'inactive'
        ? 'implied'
        : 'no',
  };
  const runs = merged.filter((run) => run.stages[0]?.name !== '').map((run) => runOf(run, standing));
  const time_to_deploy_s = timeToDeploy(merged, standing);

  const { submission_id, status: _status, latencies: _latencies, ...described } = header;
  const metadata = combined([
    ...stages.map((stage) => stage.metadata),
    ...labels.map(({ fields }) => fields),
    described,
  ]);
  const spellings = [...statusLines, ...failures, ...labels].flatMap(
    (sighting) => sighting.submission_id ?? [],
  );
  const seenAt = [
    ...runs.map((run) => run.start),
    ...[...statuses, ...notices, ...failures.map(({ failure }) => failure)].map(({ time }) => time),
  ];
  const profilerFlags = stages
    .flatMap((stage) => stage.commands)
    .findLast((command) => 'batches' in command.flags)?.flags;

  return {
    submission: {
      id: textOrNull(submission_id) ?? spellings.find((id) => id.includes('_')) ?? spellings[0] ?? null,
      key: dossier.key,
      status,
      time:
        isoTime(parseTimestamp(textOrNull(header.timestamp) ?? '')) ??
        seenAt.flatMap((time) => time ?? []).sort()[0] ??
        null,
      time_to_deploy_s,
      ...slicesOf(metadata),
      metadata,
    },
    time_to_deploy_s,
    findings: [],
    runs,
    statuses,
    progress: stages.flatMap((stage) => stage.bars),
    stress_checks: stages.flatMap((stage) => stage.checks),
    profiles: profilesOf(header, profilerFlags ?? {}),
    request_failures: failures.map(({ failure }) => failure),
    errors: stages.flatMap((stage) => (stage.name === '' ? stage.errors : [])),
    notices: notices.sort((a, b) => compareText(a.time ?? '', b.time ?? '')),
  };
}

function statusRank({ fields }: SightingOf<'header'>): number {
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
