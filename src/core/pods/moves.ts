import { compareText, groupBy } from '../model/collections.js';
import { keyOfResource, withoutDots } from '../model/names.js';
import { type Observation, podOfKey, type SeenStage, type SubmissionRecord } from '../model/observations.js';
import { isHashed } from '../model/predictors.js';
import { MINUTE } from '../model/units.js';
import { groupByKey, observationsOf, withObservations } from '../timeline/submission-record.js';
import { Spellings } from './spellings.js';

/** A pod's first line comes at most this far outside the stage that waited for it. */
const NEAR_MS = 2 * MINUTE;

/** Which of `owners` a stream that is kept under an alias belongs to. Undefined while the logs do not say. */
export function ownerOfStream(
  alias: SubmissionRecord,
  stream: string,
  owners: SubmissionRecord[],
): string | undefined {
  // A submission that is really called so has a page or a status of its own.
  if (alias.observations.some(({ type }) => type === 'header' || type === 'status')) return undefined;
  const pod = podOfKey(alias.key);
  const sure = owners.find(
    ({ key, observations }) =>
      withoutDots(key) === alias.key ||
      (pod !== null && (isHashed(pod) || observations.some((each) => 'pod' in each && each.pod === pod))),
  );
  if (sure !== undefined) return sure.key;

  // Versions of one model may be cut to the same name, so the time decides.
  const own = alias.observations.filter((each) => each.stream === stream);
  const stages = own.flatMap((each) => (each.type === 'run' ? each.stages : []));
  if (stages.some(({ implied }) => !implied)) return undefined;
  const isOfPod = (each: Observation): boolean => each.type === 'start' || each.type === 'placement';
  const earlier = owners.find(({ observations }) =>
    observations.some((each) => each.stream === stream && (isOfPod(each) || isWorkAlone(each))),
  );
  const [first] = [...stages, ...own.filter((each) => 'work' in each)];
  if (earlier !== undefined || first === undefined) return earlier?.key;
  const waiting = owners.flatMap((owner) =>
    observationsOf(owner, 'run')
      .flatMap((run) => run.stages)
      .filter((stage) => waitsFor(stage, alias.key) && isAround(stage, first.start))
      .map(({ start }) => ({ key: owner.key, start: start ?? '' })),
  );
  const begun = waiting.filter(({ start }) => start <= (first.start ?? ''));
  if (new Set(waiting.map(({ key }) => key)).size === 1) return waiting[0]?.key;
  return begun.sort((a, b) => compareText(a.start, b.start)).at(-1)?.key;
}

function isWorkAlone(observation: Observation): boolean {
  return observation.type === 'run' && observation.stages.every(({ implied }) => implied);
}

function waitsFor({ resource, steps }: SeenStage, alias: string): boolean {
  return podOfKey(alias) === null
    ? keyOfResource(resource ?? '') === alias
    : steps.some(({ name }) => name === 'ready');
}

function isAround({ start, end, time_source }: SeenStage, time: string | null): boolean {
  const [from, at, until] = [start, time, end].map((each) => Date.parse(each ?? '')) as [
    number,
    number,
    number,
  ];
  return time_source !== 'observed' || !(at < from - NEAR_MS || at > until + NEAR_MS);
}

/** What takes an alias's observations to their submissions: a retraction and a copy of each. */
export function movesOutOf(alias: SubmissionRecord, owners: SubmissionRecord[]): Observation[] {
  const held = alias.observations.filter(({ type }) => type !== 'retracted');
  return [...groupBy(held, ({ stream }) => stream)].flatMap(([stream, own]) => {
    const key = ownerOfStream(alias, stream, owners);
    return key === undefined
      ? []
      : own.flatMap((observation): Observation[] => {
          const { id, revision, type } = observation;
          return [
            { type: 'retracted', of: type, to: key, id, stream, key: alias.key, revision },
            { ...observation, key },
          ];
        });
  });
}

/** The records, with what each holds under an alias given to its submission. */
export function linkedAmong(records: Map<string, SubmissionRecord>): SubmissionRecord[] {
  const spellings = new Spellings();
  for (const key of records.keys()) spellings.add(key);
  const moves = groupByKey(
    [...records.values()].flatMap((alias) => {
      const owners = spellings.ownersOf(alias.key).flatMap((key) => records.get(key) ?? []);
      return owners.length === 0 ? [] : movesOutOf(alias, owners);
    }),
  );
  return [...records.values()].map((record) =>
    moves.has(record.key) ? withObservations(record, moves.get(record.key) ?? []) : record,
  );
}
