import { distance } from 'fastest-levenshtein';

const MOST_MATCHES = 5;

/** The names that `typed` could be a slip for, or a part of, the likeliest first. */
export function nearMatches(typed: string, names: string[]): string[] {
  const tolerance = Math.max(2, Math.floor(typed.length / 4));
  return names
    .flatMap((name): [string, number][] => {
      if (typed.length >= 3 && name.includes(typed))
        return [[name, Math.min(tolerance, name.length - typed.length)]];
      const edits = Math.abs(name.length - typed.length) > tolerance ? Infinity : distance(typed, name);
      return edits <= tolerance ? [[name, edits]] : [];
    })
    .sort(([, a], [, b]) => a - b)
    .slice(0, MOST_MATCHES)
    .map(([name]) => name);
}
