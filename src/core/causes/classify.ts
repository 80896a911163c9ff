import type { Cause, RootError } from '../model/causes.js';
import { CAUSES, type CauseRow, HARMLESS, WRAPPERS } from './table.js';

/** How much an error says about why something failed. The lowest explains the most. */
export const RANK = { known: 0, crash: 1, unknown: 2, symptom: 3, wrapper: 4 } as const;

export function causeIn(text: string, rows: readonly CauseRow[] = CAUSES): Cause | null {
  const row = rows.find(({ patterns }) => patterns.some((pattern) => pattern.test(text)));
  return row === undefined ? null : { cause: row.cause, owner: row.owner, advice: row.advice };
}

export function causeOf({ text, custom }: RootError): Cause | null {
  return custom ?? causeIn(text);
}

export function rankOf(error: RootError): number {
  const cause = causeOf(error);
  if (cause !== null) return cause.cause === 'crash' ? RANK.crash : RANK.known;
  return WRAPPERS.some((pattern) => pattern.test(error.text)) ? RANK.wrapper : RANK.unknown;
}

export function isHarmless(text: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(text));
}
