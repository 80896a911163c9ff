import { isDeepStrictEqual } from 'node:util';
import { spokenCause } from '../model/causes.js';
import { compareText, groupBy } from '../model/collections.js';
import { digestOf } from '../model/digest.js';
import type { Incident } from '../model/fleet.js';
import { isoTime } from '../model/time.js';
import { SECOND } from '../model/units.js';
import { counted, listed } from '../model/wording.js';
import { sum } from '../stats/percentiles.js';
import { medianOf, SLOW_FACTOR, SLOW_MARGIN_S } from './baseline.js';
import { isInside, type Sample, type Shared } from './parts.js';
import type { Trouble } from './trouble.js';

type Failure = NonNullable<Sample['failure']>;

/** How a sentence names the runs that share a value, and the rest. */
const WORDS: Record<Shared, [those: (value: string) => string, others: string]> = {
  node: [(value) => `on ${value}`, 'nodes'],
  gpu: [(value) => `on ${value}`, 'GPUs'],
  mkmlizer_version: [(value) => `with mkmlizer ${value}`, 'versions'],
  model_size: [(value) => `for ${value} models`, 'sizes'],
  developer: [(value) => `for the developer ${value}`, 'developers'],
};

/** One trouble shows in a step, in whatever holds the step, and perhaps in other stages. It is one incident. Newest first. */
export function incidentsOf(found: Trouble[]): Incident[] {
  const wholes = found.filter((outer) => !found.some((inner) => explains(inner, outer)));
  const narrowest = wholes.filter((inner) => !wholes.some((outer) => covers(outer, inner)));
  const alike: [Trouble, ...Trouble[]][] = [];
  for (const trouble of narrowest.sort((a, b) => costOf(b) - costOf(a))) {
    const same = alike.find(([main]) => isSameTrouble(main, trouble));
    if (same === undefined) alike.push([trouble]);
    else same.push(trouble);
  }
  return alike.map(incidentOf).sort((a, b) => compareText(b.start, a.start) || compareText(b.id, a.id));
}

/** The runs that were bad in both, where one part holds the other. */
function common(inner: Trouble, outer: Trouble): [inner: Sample, outer: Sample][] {
  if (inner.kind !== outer.kind || !isInside(inner.part, outer.part)) return [];
  const inners = new Map(inner.bad.map((sample) => [sample.of, sample]));
  return outer.bad.flatMap((sample) => {
    const within = inners.get(sample.of);
    return within === undefined ? [] : [[within, sample]];
  });
}

/** A step explains what holds it if the rest of that was not slow. */
function explains(inner: Trouble, outer: Trouble): boolean {
  const pairs = common(inner, outer);
  if (pairs.length < outer.bad.length / 2) return false;
  const rest = (measure: (trouble: Trouble, sample: Sample) => number): number =>
    medianOf(pairs.map(([within, whole]) => measure(outer, whole) - measure(inner, within)));
  // Medians do not add up exactly, so a tenth of the lost time may go unexplained.
  const slack_s = Math.max(SLOW_MARGIN_S, medianOf(pairs.map(([, whole]) => lostIn(outer, whole))) / 10);
  return rest(lostIn) < Math.max(slack_s, (SLOW_FACTOR - 1) * rest(usualIn));
}

function covers(outer: Trouble, inner: Trouble): boolean {
  return common(inner, outer).length >= inner.bad.length / 2;
}

function isSameTrouble(a: Trouble, b: Trouble): boolean {
  const [[startA, endA], [startB, endB]] = [spanOf(a), spanOf(b)];
  const overlap = Math.min(endA, endB) - Math.max(startA, startB);
  return (
    a.kind === b.kind &&
    isDeepStrictEqual(a.shared, b.shared) &&
    overlap >= Math.max(endA - startA, endB - startB) / 2
  );
}

function usualIn({ judge }: Trouble, sample: Sample): number {
  return judge.usual_s(sample) ?? 0;
}

function lostIn(trouble: Trouble, sample: Sample): number {
  return (sample.duration_s ?? 0) - usualIn(trouble, sample);
}

function costOf(trouble: Trouble): number {
  return trouble.kind === 'failing' ? trouble.bad.length : sum(trouble.bad, (each) => lostIn(trouble, each));
}

function spanOf({ bad }: Trouble): [start: number, end: number] {
  const last = bad.at(-1);
  return [bad[0]?.time ?? 0, (last?.time ?? 0) + (last?.duration_s ?? 0) * SECOND];
}

/** What most of the failures say, if they agree. */
function mostlyOf<Field extends keyof Failure>({ bad }: Trouble, field: Field): Failure[Field] | null {
  const groups = [...groupBy(bad, ({ failure }) => failure?.[field] ?? '').values()];
  return groups.find((own) => own.length > (bad.length * 2) / 3)?.[0]?.failure?.[field] ?? null;
}

function incidentOf([main, ...others]: [Trouble, ...Trouble[]]): Incident {
  const { kind, part, shared, runs, bad, ending } = main;
  const [start, last_at] = spanOf(main).map((time) => isoTime(time) ?? '') as [string, string];
  const incident = {
    id: digestOf([kind, part.stage, part.step, shared?.value, start].join('\n'), 12),
    kind,
    stage: part.stage,
    step: part.step ?? mostlyOf(main, 'step'),
    also: others.map(({ part: { stage, step } }) => ({ stage, step })),
    start,
    end: ending === null ? null : last_at,
    last_at,
    factor: Number(main.factor.toFixed(2)),
    runs,
    submissions: [...new Set(bad.map(({ of }) => of.key))],
    shared,
    cause: mostlyOf(main, 'cause'),
    owner: mostlyOf(main, 'owner'),
    p_value: Number(main.p_value.toPrecision(2)),
  };
  return { ...incident, summary: sentenceOf(incident, main) };
}

function sentenceOf(incident: Omit<Incident, 'summary'>, trouble: Trouble): string {
  const { kind, stage, start, end, factor, runs, cause, also } = incident;
  const { shared, bad, usualRate, areOthersUsual, ending } = trouble;
  const minute = (time: string, from: number = 0): string => time.slice(from, 16).replace('T', ' ');
  const when =
    end === null
      ? `Since ${minute(start)} UTC`
      : `From ${minute(start)} to ${minute(end, end.startsWith(start.slice(0, 10)) ? 11 : 0)} UTC`;
  const where = shared === null ? '' : ` ${WORDS[shared.dimension][0](shared.value)}`;
  const why = cause === null || cause === 'unknown' ? '' : `${spokenCause(cause)}; `;
  const what =
    kind === 'slower'
      ? `${nameOf(incident)} took ${factor.toFixed(1)} times as long${where} (${counted(runs, 'run')})`
      : `${stage} failed in ${bad.length} of ${counted(runs, 'run')}${where} (${why}usually ${Number((100 * usualRate).toPrecision(2))}% fail)`;
  const clauses = [
    `${when}, ${what}`,
    also.length > 0 && `${listed(also.map(nameOf))} ${kind === 'slower' ? 'slowed' : 'failed'} too`,
    shared !== null && areOthersUsual && `other ${WORDS[shared.dimension][1]} were as usual`,
    ending === 'became_usual' && 'that is now the usual',
  ];
  return `${clauses.filter(Boolean).join('; ')}.`;
}

function nameOf({ stage, step }: Pick<Incident, 'stage' | 'step'>): string {
  return step === null ? stage : `${step} in ${stage}`;
}
