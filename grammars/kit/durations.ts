// Durations as Python, Go, Java and people print them: 1.5s, 2m5s, 1 hour 2 min, 0:02:05, PT2M5S.

export const NUMBER = String.raw`\d{1,20}(?:\.\d{1,40})?(?:e[+-]?\d{1,2})?`;

/** Each unit's spellings, and its size as a fraction of a second. Dividing keeps 1500 ms at exactly 1.5. */
const UNITS: [spellings: string, seconds: number, per: number][] = [
  ['ms|millis(?:econds?)?|msecs?', 1, 1e3],
  ['[µμu]s|microseconds?', 1, 1e6],
  ['ns|nanoseconds?', 1, 1e9],
  ['seconds?|secs?|s', 1, 1],
  ['minutes?|mins?|m', 60, 1],
  ['hours?|hrs?|h', 3600, 1],
  [String.raw`days?|d(?= ?\d)`, 86_400, 1],
];

const ANY_UNIT = UNITS.map(([spellings]) => spellings).join('|');
const AMOUNTS = new RegExp(
  `(${NUMBER}) ?(?:${UNITS.map(([spellings]) => `(${spellings})`).join('|')})`,
  'gi',
);
/** Nearly every duration has this form. */
const PLAIN_SECONDS = /^\d{1,20}(?:\.\d{1,40})?s$/;
const CLOCK = String.raw`\d{1,3}:[0-5]\d:[0-5]\d(?:\.\d{1,9})?`;
const ISO = String.raw`PT(?:${NUMBER}[HMS]){1,3}`;

/** The source of a pattern for a duration. `unfilled` is what else may stand for its number, after a bar. */
export function durationSource(unfilled: string): string {
  const larger = String.raw`(?:\d{1,4} ?(?:${ANY_UNIT})(?:,? | and )?){0,3}`;
  return String.raw`(?:${larger}(?:${NUMBER}${unfilled}) ?(?:${ANY_UNIT})|${CLOCK}|${ISO})\b`;
}

/** Null where the number was left unfilled. */
export function secondsIn(duration: string): number | null {
  if (PLAIN_SECONDS.test(duration)) return Number(duration.slice(0, -1));
  if (duration.includes('%')) return null;
  if (duration.includes(':')) return duration.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  let total = 0;
  for (const match of duration.matchAll(AMOUNTS)) {
    const [, seconds = 1, per = 1] = UNITS.find((_, at) => match[at + 2] !== undefined) ?? [];
    total += (Number(match[1]) * seconds) / per;
  }
  return total;
}
