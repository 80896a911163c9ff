import { groupBy } from '../model/collections.js';
import type { Incident } from '../model/fleet.js';
import { type Count, fisherTest } from '../stats/fisher.js';
import { baselinesOf, FAILURES, historyStart, type Judge, medianOf, SLOW_FACTOR } from './baseline.js';
import { type Part, type Sample, SHARED, type Shared, valueOf } from './parts.js';
import { evidenceOf, type Series, type Streak, streakFrom } from './streaks.js';

// Finds the trouble of one stage or step. docs/fleet.md states the test.

/** The most that the chance of a false incident may be, in each 14 days. */
const ALPHA = 0.01;
/** Each run can start a period of either kind, for the whole fleet or for each thing that it shares. */
const TESTS_PER_RUN = 2 * (1 + SHARED.length);
/** A young store is corrected for the runs that it is about to get. */
const LEAST_STARTS = 1000;
/** A streak that scores less cannot pass the test, so the test's time is saved. */
const LEAST_SCORE = 10;
/** With fewer runs of its own in the period's sizes, a group is compared with the whole fleet's history. */
const LEAST_OWN_HISTORY = 100;
const LEAST_RATE_RATIO = 3;
/** Stands for the usual share of bad runs where nothing is known yet. */
const PRIOR: Count = { runs: 25, bad: 1 };

interface Group {
  shared: { dimension: Shared; value: string } | null;
  /** Places in the series. */
  places: number[];
}

export interface Trouble extends Pick<Streak, 'judge' | 'ending'>, Pick<Group, 'shared'> {
  kind: Incident['kind'];
  part: Part;
  runs: number;
  bad: Sample[];
  factor: number;
  usualRate: number;
  p_value: number;
  /** How well it explains its runs. A group that does not stand out from the others of its time comes last. */
  fit: number;
  areOthersUsual: boolean;
}

interface Search extends Series, Pick<Trouble, 'kind' | 'part'> {
  /** How many parts are searched in all. */
  parts: number;
}

export function troubleIn(part: Part, parts: number): Trouble[] {
  const { samples } = part;
  const timed = samples.filter(({ failure, duration_s }) => failure === null && duration_s !== null);
  return [
    ...search({ kind: 'slower', part, parts, samples: timed, judges: baselinesOf(timed) }),
    ...search({ kind: 'failing', part, parts, samples, judges: samples.map(() => FAILURES) }),
  ];
}

/** The same bad runs show in several groups, and the group that fits them best keeps them. */
function search(series: Search): Trouble[] {
  const verdicts = series.samples.map((sample, at) => series.judges[at]?.isBad(sample) ?? null);
  if (!verdicts.includes(true)) return [];
  const explained = new Set<Sample>();
  return groupsOf(series.samples)
    .flatMap((group) => searchGroup(series, group, verdicts))
    .sort((a, b) => b.fit - a.fit)
    .filter(({ bad }) => {
      const isNew = bad.filter((sample) => explained.has(sample)).length < bad.length / 2;
      if (isNew) for (const sample of bad) explained.add(sample);
      return isNew;
    });
}

function groupsOf(samples: Sample[]): Group[] {
  const all = samples.map((_, place) => place);
  const groups = SHARED.flatMap((dimension) =>
    [...groupBy(all, (place) => valueOf(samples[place] as Sample, dimension) ?? '')]
      .filter(([value, places]) => value !== '' && places.length < all.length)
      .map(([value, places]) => ({ shared: { dimension, value }, places })),
  );
  return [{ shared: null, places: all }, ...groups];
}

function searchGroup(series: Search, group: Group, verdicts: (boolean | null)[]): Trouble[] {
  const found: Trouble[] = [];
  // The group's runs so far, without those of its incidents.
  const history: number[] = [];
  const seen = { ...PRIOR };
  for (let at = 0; at < group.places.length;) {
    const isBad = verdicts[group.places[at] ?? 0] === true;
    const streak = isBad ? streakFrom(series, group.places, at, seen.bad / seen.runs) : null;
    const trouble = streak && streak.score >= LEAST_SCORE ? test(series, group, streak, history) : null;
    const next = streak?.next ?? at + 1;
    if (trouble !== null) found.push(trouble);
    if (trouble !== null && trouble.ending !== 'became_usual') at = next;
    for (; at < next; at++) {
      const place = group.places[at] ?? 0;
      history.push(place);
      if (verdicts[place] !== null) seen.runs++;
      if (verdicts[place] === true) seen.bad++;
    }
  }
  return found;
}

function test(series: Search, { shared }: Group, streak: Streak, history: number[]): Trouble | null {
  const { kind, part, parts, samples } = series;
  const { places, judge, ending } = streak;
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const since = historyStart(samples, first);
  const runs = places.map((place) => samples[place] as Sample);
  const own = history.filter((place) => place >= since).map((place) => samples[place] as Sample);
  const bad = runs.filter((sample) => judge.isBad(sample));
  const sizeOf = sizesFor(kind, bad);
  const sizes = new Set(runs.map(sizeOf));
  const alike = own.filter((sample) => sizes.has(sizeOf(sample)));
  const control = alike.length >= LEAST_OWN_HISTORY ? own : samples.slice(since, first);

  // Bonferroni's correction. Each start's share is split among the lengths n as 1/(n(n+1)), which adds up to 1.
  const tests =
    parts * TESTS_PER_RUN * Math.max(LEAST_STARTS, last - since) * runs.length * (runs.length + 1);
  const p_value = tests * fisherTest(bySize(runs, control, judge, sizeOf));
  const rate = bad.length / runs.length;
  if (p_value > ALPHA || rate < LEAST_RATE_RATIO * rateOf(countOf(own, judge))) return null;

  const before = countOf(control, judge);
  const factor =
    kind === 'slower'
      ? medianOf(runs.map((sample) => (sample.duration_s ?? 0) / (judge.usual_s(sample) ?? 1)))
      : rate / (Math.max(before.bad, 0.5) / before.runs);
  if (factor < SLOW_FACTOR) return null;

  const isOther = (sample: Sample): boolean =>
    shared !== null && (valueOf(sample, shared.dimension) ?? shared.value) !== shared.value;
  const others = countOf(samples.slice(first, last + 1).filter(isOther), judge);
  const standsOut =
    rateOf(others) <= rate / 2 && fisherTest([{ tested: countOf(runs, judge), control: others }]) <= ALPHA;
  const evidence = (isBad: boolean): number => evidenceOf(isBad, rate, rateOf(PRIOR));
  const fit = bad.length * evidence(true) + (runs.length - bad.length) * evidence(false);
  return {
    ...{ kind, part, judge, ending, bad, factor, p_value, runs: runs.length, usualRate: rateOf(before) },
    shared: standsOut ? shared : null,
    fit: standsOut || shared === null ? fit : -1 / fit,
    areOthersUsual: rateOf(others) <= LEAST_RATE_RATIO * Math.max(rateOf(before), rateOf(PRIOR)),
  };
}

/** A job that fails early may never have told its model's size. Where most did not, failures are compared across sizes. */
function sizesFor(kind: Incident['kind'], bad: Sample[]): (sample: Sample) => string {
  if (kind === 'slower') return ({ of }) => of.size;
  const isKnown = bad.filter(({ of }) => of.model_size !== null).length > bad.length / 2;
  return ({ of }) => (isKnown ? (of.model_size ?? '') : '');
}

function bySize(
  runs: Sample[],
  control: Sample[],
  judge: Judge,
  sizeOf: (sample: Sample) => string,
): Parameters<typeof fisherTest>[0] {
  const controls = groupBy(control, sizeOf);
  return [...groupBy(runs, sizeOf)].map(([size, own]) => ({
    tested: countOf(own, judge),
    control: countOf(controls.get(size) ?? [], judge),
  }));
}

function countOf(samples: Sample[], judge: Judge): Count {
  const verdicts = samples.map((sample) => judge.isBad(sample)).filter((isBad) => isBad !== null);
  return { runs: verdicts.length, bad: verdicts.filter(Boolean).length };
}

function rateOf({ runs, bad }: Count): number {
  return runs === 0 ? 0 : bad / runs;
}
