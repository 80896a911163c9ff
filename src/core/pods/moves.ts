import { compareText } from '../model/collections.js';
import { isNameOf, keyOfResource, withoutDots } from '../model/names.js';
import {
  type Observation,
  type ObservationOf,
  podOfKey,
  type SeenStage,
  type SubmissionRecord,
} from '../model/observations.js';
import { isHashed } from '../model/predictors.js';
import { MINUTE } from '../model/units.js';
import { groupByKey, observationsOf, withObservations } from '../timeline/submission-record.js';
import { Spellings } from './spellings.js';

type Run = ObservationOf<'run'>;

/** The submission that a line or an observation belongs to; undefined while the logs do not say. */
export type HomeOf = (place: { id: string; stream: string }) => string | undefined;

/** A pod's first line comes at most this far outside the stage that waited for it, and so does a status. */
const NEAR_MS = 2 * MINUTE;

/** Shares out what is kept under an alias among the submissions that it may stand for. */
export function homesOf(alias: SubmissionRecord, owners: SubmissionRecord[]): HomeOf {
  // A submission that is really called so has a page or a status of its own.
  if (alias.observations.some(({ type }) => type === 'header' || type === 'status')) return () => undefined;
  const pod = podOfKey(alias.key);
  const sure = owners.find(
    ({ key, observations }) =>
      withoutDots(key) === alias.key ||
      (pod !== null && (isHashed(pod) || observations.some((each) => 'pod' in each && each.pod === pod))),
  );
  if (sure !== undefined) return () => sure.key;

  // Versions of one model may be cut to the same name, so order and time decide.
  const runs = [
    ...owners.flatMap((owner) => pipelineRunsIn(owner).map((run) => ({ run, home: owner.key }))),
    ...pipelineRunsIn(alias).map((run) => ({ run, home: namedAfter(run, owners) })),
  ]
    .filter(({ run }) => run.stages.some((stage) => waitsFor(stage, alias.key)))
    .sort((a, b) => compareText(a.run.id, b.run.id));
  const ofPod = (stream: string): string | undefined => {
    const earlier = owners.find(({ observations }) =>
      observations.some((each) => each.stream === stream && startOf(each) !== undefined),
    );
    const start = alias.observations
      .filter((each) => each.stream === stream)
      .map(startOf)
      .find((each) => each !== undefined);
    if (earlier !== undefined || start === undefined) return earlier?.key;
    const waiting = runs
      .flatMap(({ run, home }) => run.stages.map((stage) => ({ stage, home })))
      .filter(({ stage }) => waitsFor(stage, alias.key) && isAround(stage, start))
      .sort((a, b) => compareText(a.stage.start ?? '', b.stage.start ?? ''));
    if (new Set(waiting.map(({ home }) => home)).size === 1) return waiting[0]?.home;
    return waiting.findLast(({ stage }) => (stage.start ?? '') <= (start ?? ''))?.home;
  };
  const pods = new Map<string, string | undefined>();
  return ({ id, stream }) => {
    const own = runs.filter(({ run }) => run.stream === stream);
    if (own.length > 0) return (own.findLast(({ run }) => run.id <= id) ?? own[0])?.home;
    if (!pods.has(stream)) pods.set(stream, ofPod(stream));
    return pods.get(stream);
  };
}

function pipelineRunsIn(record: SubmissionRecord): Run[] {
  return observationsOf(record, 'run').filter(({ stages }) => stages.some(({ implied }) => !implied));
}

/** A run that fails in its job has no line with the whole name but the status that follows it. */
function namedAfter({ id, stream, stages }: Run, owners: SubmissionRecord[]): string | undefined {
  const last = stages.at(-1);
  return owners
    .flatMap((owner) => observationsOf(owner, 'status'))
    .filter((each) => each.stream === stream && each.id > id && each.change.status === 'failed')
    .filter(({ change }) => last !== undefined && isAround(last, change.time))
    .sort((a, b) => compareText(a.id, b.id))[0]?.key;
}

/** When a pod's own stream began; undefined for any other observation. */
function startOf(observation: Observation): string | null | undefined {
  if ('work' in observation) return observation.start;
  const stages = observation.type === 'run' ? observation.stages : [];
  return stages.every(({ implied }) => implied) ? stages[0]?.start : undefined;
}

function waitsFor({ resource, steps }: SeenStage, alias: string): boolean {
  return podOfKey(alias) === null
    ? isNameOf(alias, keyOfResource(resource ?? ''))
    : steps.some(({ name }) => name === 'ready');
}

function isAround({ start, end, last_seen, outcome, time_source }: SeenStage, time: string | null): boolean {
  const at = Date.parse(time ?? '');
  const until = outcome === 'running' ? NaN : Date.parse(end ?? last_seen ?? '');
  return time_source !== 'observed' || !(at < Date.parse(start ?? '') - NEAR_MS || at > until + NEAR_MS);
}

/** What takes an alias's observations to their submissions: a retraction and a copy of each. */
export function movesOutOf(alias: SubmissionRecord, homeOf: HomeOf): Observation[] {
  return alias.observations.flatMap((observation): Observation[] => {
    const { id, stream, revision, type } = observation;
    const key = type === 'retracted' ? undefined : homeOf(observation);
    if (key === undefined) return [];
    return [
      { type: 'retracted', of: type, to: key, id, stream, key: alias.key, revision },
      { ...observation, key },
    ];
  });
}

/** The records, with what each holds under an alias given to its submission. */
export function linkedAmong(records: Map<string, SubmissionRecord>): SubmissionRecord[] {
  const spellings = new Spellings();
  for (const key of records.keys()) spellings.add(key);
  const moves = groupByKey(
    [...records.values()].flatMap((alias) => {
      const owners = spellings.ownersOf(alias.key).flatMap((key) => records.get(key) ?? []);
      return owners.length === 0 ? [] : movesOutOf(alias, homesOf(alias, owners));
    }),
  );
  return [...records.values()].map((record) =>
    moves.has(record.key) ? withObservations(record, moves.get(record.key) ?? []) : record,
  );
}
