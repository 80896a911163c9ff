import type { Cause, RootError } from '../model/causes.js';
import { LIMITS } from '../model/limits.js';
import { HINTS, NEVER_HINTED } from './hints.js';
import { SECONDARY_ERRORS, HARMLESS, LOST_PEER, RESUMED, WRAPPERS } from './not-causes.js';
import { CAUSES, type CauseRow } from './table.js';

/** How much an error says about why something failed. The lowest explains the most. */
export const RANK = {
  known: 0,
  hinted: 1,
  crash: 2,
  unknown: 3,
  resumed: 4,
  symptom: 5,
  handled: 6,
  wrapper: 7,
} as const;

/** Further on, a message lists choices and gives advice, in words of every kind. */
const HINTED_CHARS = 400;

export function causeIn(text: string, rows: readonly CauseRow[] = CAUSES): Cause | null {
  return causeOfRow(rows.find(({ patterns }) => patterns.some((pattern) => pattern.test(text))));
}

export function hintedIn(text: string): Cause | null {
  const start = text.slice(0, HINTED_CHARS);
  if (NEVER_HINTED.test(start) || isWrapper(text)) return null;
  // An exception's name is words too: ServerDisconnectedError.
  const said = `${start}\n${/^[\w.]*/.exec(start)?.[0].replace(/(?<=[a-z])(?=[A-Z])/g, ' ') ?? ''}`;
  const hint = HINTS.find(({ subject, trouble }) => subject.test(said) && trouble.test(said));
  return causeOfRow(CAUSES.find(({ cause, owner }) => cause === hint?.cause && owner === hint.owner));
}

function causeOfRow(row: CauseRow | undefined): Cause | null {
  return row === undefined ? null : { cause: row.cause, owner: row.owner, advice: row.advice };
}

function isWrapper(text: string): boolean {
  return LOST_PEER.test(text) || WRAPPERS.some((pattern) => pattern.test(text));
}

function statedBy({ text, custom }: RootError): Cause | null {
  const cause = custom ?? causeIn(text);
  return custom === undefined && cause?.cause === 'network' && LOST_PEER.test(text) ? null : cause;
}

export function causeOf(error: RootError): Cause | null {
  return statedBy(error) ?? (error.isUnderWarning === true ? null : hintedIn(error.text));
}

export function rankOf(error: RootError): number {
  const stated = statedBy(error);
  const cause = stated ?? causeOf(error);
  if (cause?.cause === 'network' && RESUMED.test(error.text)) return RANK.resumed;
  if (
    cause?.cause === 'crash' ||
    (cause !== null && SECONDARY_ERRORS.some((pattern) => pattern.test(error.text)))
  )
    return RANK.crash;
  if (cause !== null) return stated === null ? RANK.hinted : RANK.known;
  if (isWrapper(error.text)) return RANK.wrapper;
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
