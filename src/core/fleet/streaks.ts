import { DAY, HOUR } from '../model/units.js';
import { HISTORY_MS, type Judge } from './baseline.js';
import type { Sample } from './parts.js';

// Proposes periods for the test in trouble.ts, by a cumulative sum of log-likelihood ratios (CUSUM).

/** The runs of one part, in order of time, and the judge that each has by its own history. */
export interface Series {
  samples: Sample[];
  judges: Judge[];
}

/** Runs of one group that were often bad. */
export interface Streak {
  /** Places in the series, from its first bad run to its last. */
  places: number[];
  /** The judge of its first run judges them all, so that trouble does not become its own baseline. */
  judge: Judge;
  score: number;
  /** Good runs followed it; the group had no more runs; it has lasted a whole history; or it goes on. */
  ending: 'recovered' | 'idle' | 'became_usual' | null;
  /** Where the search goes on, in the group. */
  next: number;
}

/** It is over when the good runs after it are this much more likely without it, as a logarithm. That is 4 or 5 runs after a solid streak. */
const RECOVERY = 10;
const HIGHEST_RATE = 0.95;
/** A group has gone idle, as a drained node does, after this many of its usual gaps and this long. */
const IDLE_GAPS = 10;
const IDLE_MS = 6 * HOUR;
/** If it comes back as bad as it was, a pause of up to this long was only a lull. */
const LULL_MS = DAY;

/** Follows a group's runs from its bad run at `first`, for as long as a raised rate explains them better than `usualRate`. */
export function streakFrom(series: Series, group: number[], first: number, usualRate: number): Streak {
  const { samples, judges } = series;
  const start = group[first] ?? 0;
  const judge = judges[start] as Judge;
  const timeAt = (place: number): number => samples[place]?.time ?? 0;
  const places: number[] = [];
  const peak = { score: 0, runs: 0, bad: 0, next: first + 1 };
  const isIdleUntil = (next: number | undefined): boolean => {
    const place = next ?? samples.length - 1;
    const isStillBad = next !== undefined && judge.isBad(samples[next] as Sample) === true;
    const last = places.at(-1) ?? start;
    const isLong = place - last > (IDLE_GAPS * (last - start)) / (places.length - 1);
    return isLong && timeAt(place) - timeAt(last) > (isStillBad ? LULL_MS : IDLE_MS);
  };

  let ending: Streak['ending'] = null;
  for (let [at, score, bad] = [first, 0, 0]; ending === null; at++) {
    const place = group[at];
    if (places.length >= 5 && isIdleUntil(place)) ending = 'idle';
    else if (place === undefined) break;
    else if (timeAt(place) - timeAt(start) > HISTORY_MS) ending = 'became_usual';
    else {
      const isBad = judge.isBad(samples[place] as Sample);
      if (isBad === null) continue;
      places.push(place);
      bad += Number(isBad);
      score += evidenceOf(isBad, Math.max(1, peak.bad) / (Math.max(1, peak.runs) + 2), usualRate);
      if (score > peak.score) Object.assign(peak, { score, runs: places.length, bad, next: at + 1 });
      else if (score <= Math.max(0, peak.score - RECOVERY)) ending = 'recovered';
    }
  }
  const scores = places
    .slice(0, peak.runs)
    .map((place) =>
      evidenceOf(judge.isBad(samples[place] as Sample) === true, peak.bad / peak.runs, usualRate),
    );
  return { places: places.slice(...bestStretch(scores)), judge, score: peak.score, ending, next: peak.next };
}

/** How much one run speaks for a raised rate of bad runs against the usual one. */
export function evidenceOf(isBad: boolean, rate: number, usualRate: number): number {
  const usual = Math.min(usualRate, HIGHEST_RATE / 3);
  const raised = Math.min(HIGHEST_RATE, Math.max(rate, 3 * usual));
  return Math.log(isBad ? raised / usual : (1 - raised) / (1 - usual));
}

/** The stretch with the highest sum. It leaves out a stray bad run shortly before or after the trouble. */
function bestStretch(scores: number[]): [from: number, to: number] {
  let best: [number, number] = [0, 0];
  let [from, total, most] = [0, 0, 0];
  scores.forEach((score, at) => {
    if (total <= 0) [from, total] = [at, 0];
    total += score;
    if (total > most) [best, most] = [[from, at + 1], total];
  });
  return best;
}
