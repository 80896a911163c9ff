import type { Cause, RootError } from '../model/causes.js';
import { LIMITS } from '../model/limits.js';
import { CAUSES, type CauseRow, HARMLESS, LOST_RANK, WRAPPERS } from './table.js';

/** How much an error says about why something failed. The lowest explains the most. */
export const RANK = { known: 0, crash: 1, unknown: 2, symptom: 3, handled: 4, wrapper: 5 } as const;

export function causeIn(text: string, rows: readonly CauseRow[] = CAUSES): Cause | null {
  const row = rows.find(({ patterns }) => patterns.some((pattern) => pattern.test(text)));
  return row === undefined ? null : { cause: row.cause, owner: row.owner, advice: row.advice };
}

export function causeOf({ text, custom }: RootError): Cause | null {
  const cause = custom ?? causeIn(text);
  return custom === undefined && cause?.cause === 'network' && LOST_RANK.test(text) ? null : cause;
}

export function rankOf(error: RootError): number {
  const cause = causeOf(error);
  if (cause !== null) return cause.cause === 'crash' ? RANK.crash : RANK.known;
  if ([...WRAPPERS, LOST_RANK].some((pattern) => pattern.test(error.text))) return RANK.wrapper;
  return error.isUnderWarning === true ? RANK.handled : RANK.unknown;
}

/** The first of those that explain the most. */
export function mostTelling<Item>(items: Item[], rootOf: (item: Item) => RootError): Item | undefined {
  const ranks = items.map((item) => rankOf(rootOf(item)));
  return items[ranks.indexOf(Math.min(...ranks))];
}

/** An error's text, with the cause that one of the user's own rows gives it. */
export function rootErrorOf(message: string, ownCauses: readonly CauseRow[]): RootError {
  const text =
    message.length > LIMITS.rootErrorChars ? `${message.slice(0, LIMITS.rootErrorChars)}…` : message;
  const custom = causeIn(text, ownCauses);
  return custom === null ? { text } : { text, custom };
}

export function isHarmless(text: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(text));
}
