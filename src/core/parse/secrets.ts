import { BARE, RULES, SECRET_IN_URL } from './secret-rules.js';

export const MASK = '[masked]';

/** A quick test, made from the rules. Nearly every line fails it, and skips the full patterns. */
const ANY_CUE = new RegExp([...new Set(RULES.map(({ cue }) => cue))].join('|'), 'i');

/** They hold for the whole thread, so that no reader, checkpoint or message can be made without them. */
let ownPatterns: RegExp[] = [];

export function useOwnPatterns(sources: readonly string[]): void {
  ownPatterns = sources.map(ownPattern);
}

/** A user's regular expression. JavaScript lacks the leading `(?i)` that most log tools have. */
export function ownPattern(source: string): RegExp {
  const isCaseless = source.startsWith('(?i)');
  return new RegExp(source.slice(isCaseless ? 4 : 0), isCaseless ? 'dgim' : 'dgm');
}

/** Masks each match, or only its group `secret` if the pattern has one. */
function maskMatches(text: string, pattern: RegExp): string {
  let [masked, from] = ['', 0];
  for (const { indices } of text.matchAll(pattern)) {
    const [start, end] = indices?.groups?.secret ?? indices?.[0] ?? [0, 0];
    if (start === end) continue;
    masked += text.slice(from, start) + MASK;
    from = end;
  }
  return masked + text.slice(from);
}

export function maskSecrets(given: string): string {
  const text = ownPatterns.reduce(maskMatches, given);
  // A cue of one character would slow the search for all the others.
  const rest = text.includes('@') ? text.replace(SECRET_IN_URL, `$1${MASK}`) : text;
  if (!ANY_CUE.test(rest)) return rest;
  return RULES.reduce((masked, { pattern }) => masked.replace(pattern, `$1${MASK}`), rest);
}

/** For a field of a parsed document, whose name may be all that marks its value as a secret. */
export function maskField(name: string, value: string): string {
  const isSecret = maskSecrets(`${name}="${value.slice(0, 100)}"`).startsWith(`${name}="${MASK}"`);
  return isSecret && !maskSecrets(value).startsWith(MASK) ? MASK : maskSecrets(value);
}

/** Joins a line's parts. The first was masked if it was saved, and the second may then open with the rest of a secret. */
export function joinMasked(first: string, second: string): string {
  return first + (first.endsWith(MASK) ? second.replace(new RegExp(`^${BARE}+`), '') : second);
}

/** How much of a text's end `cutBetweenSecrets` looks at, and how much of that it needs to know a secret by. */
export const CUT_WINDOW = 8192;
const CUT_LOOKAHEAD = 2048;
const CUT_STEP = 127;

/** An offset near the text's end at which a cut does not split a secret, so that each half can be masked alone. */
export function cutBetweenSecrets(text: string): number {
  const window = text.slice(-CUT_WINDOW);
  const whole = maskSecrets(window);
  let at = window.length - CUT_LOOKAHEAD;
  const isSafe = (): boolean => maskSecrets(window.slice(0, at)) + maskSecrets(window.slice(at)) === whole;
  while (whole !== window && at > CUT_STEP && !isSafe()) at -= CUT_STEP;
  return text.length - window.length + at;
}
