import { distance } from 'fastest-levenshtein';
import type { ParsedLine } from '../../src/core/model/statements.js';
import type { Form } from './form.js';
import type { Grammar } from './grammar.js';
import { isSlot, labelOf, parseTemplate, type Part, sourceOf } from './template.js';

/** Where a form gave up on a line. */
export interface Stop {
  form: string;
  syntax: string;
  /** From 1. */
  column: number;
  expected: string;
}

export interface Explanation extends ParsedLine {
  form: string | null;
  syntax: string | null;
  /** For an unknown line, the form that got furthest. */
  nearest: Stop | null;
}

/** A form must have read this much of a line to be worth naming. */
const LEAST_CHARS = 4;

export function explain(grammar: Grammar, text: string): Explanation {
  const parsed = grammar.parse(text);
  const form = grammar.formOf(text);
  return {
    form: form?.name ?? null,
    syntax: form?.syntax ?? null,
    ...parsed,
    nearest: form === null ? nearestStop(grammar, text, parsed.body) : null,
  };
}

function nearestStop(grammar: Grammar, text: string, body: string): Stop | null {
  const stopAt = ({ name, syntax }: Form, offset: number, expected: string): Stop => ({
    form: name,
    syntax,
    column: offset + 1,
    expected,
  });
  const attempt = grammar.attempt(text);
  if (attempt !== null && attempt.form.precedence !== 'last')
    return stopAt(attempt.form, attempt.offset, attempt.expected);

  const prefixChars = text.length - body.length;
  const tries = grammar.forms
    .filter((form) => form.isPhrase === true)
    .map((form) => ({ form, ...progressOf(parseTemplate(form.syntax), body) }));
  const best = tries.reduce((a, b) => (b.fixedChars > a.fixedChars ? b : a));
  return best.fixedChars < LEAST_CHARS ? null : stopAt(best.form, prefixChars + best.offset, best.expected);
}

/** How far a template reads into a line, and how many of its fixed characters it found. A few typos are allowed. */
export function progressOf(
  parts: Part[],
  body: string,
): { offset: number; expected: string; fixedChars: number } {
  let [offset, fixedChars] = [0, 0];
  for (const [index, part] of parts.entries()) {
    const next = parts[index + 1];
    const ahead =
      isSlot(part) && next !== undefined && part.type === 'text' ? `(?=${sourceOf(next, false)})` : '';
    const match = new RegExp(`^(?:${sourceOf(part, next === undefined)})${ahead}`).exec(body.slice(offset));
    if (match !== null) {
      offset += match[0].length;
      fixedChars += isSlot(part) ? 0 : match[0].length;
      continue;
    }
    if (isSlot(part)) return { offset, expected: labelOf(part), fixedChars };
    const found = body.slice(offset, offset + part.text.length);
    const shared = found.split('').findIndex((character, at) => character !== part.text[at]);
    const typos = distance(found, part.text);
    fixedChars += typos <= part.text.length / 4 ? part.text.length - 2 * typos : Math.max(0, shared);
    return { offset: offset + (shared === -1 ? found.length : shared), expected: labelOf(part), fixedChars };
  }
  return { offset, expected: 'the end of the line', fixedChars };
}
