import type { IOrAlt, ParserMethod, TokenType } from 'chevrotain';
import type { Json } from '../src/core/model/json.js';
import type { Rules } from './kit/form.js';
import { DIGITS, Spaces, token } from './kit/tokens.js';

const MAX_DEPTH = 32;
const MOST_TOKENS = 50_000;

export class NestingError extends Error {}

const OpenDict = token('OpenDict', /\{/, { startsWith: '{' });
const CloseDict = token('CloseDict', /\}/, { startsWith: '}' });
const OpenSequence = token('OpenSequence', /[[(]/, { startsWith: '[(' });
const CloseSequence = token('CloseSequence', /(?:, *)?[\])]/, { startsWith: ',])' });
const Comma = token('Comma', /,/, { startsWith: ',' });
const Colon = token('Colon', /:/, { startsWith: ':' });
const Text = token('Text', /[bu]?(?:'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")/, {
  startsWith: `bu'"`,
});
const Constant = token('Constant', /True|False|None|nan|-?inf|-?\d+(?:\.\d*)?(?:e[+-]?\d+)?/, {
  startsWith: `TFNni-${DIGITS}`,
});

/** Ends lexing at the limit, and fails the parse. Without it, a megabyte of brackets would make 100 MB of tokens. */
const Excess = token('Excess', (line, offset, tokens) =>
  tokens.length < MOST_TOKENS ? null : [line.slice(offset)],
);

export const PYTHON_MODE = 'python';
export const PYTHON_TOKENS: TokenType[] = [
  Excess,
  Spaces,
  Text,
  Constant,
  OpenDict,
  CloseDict,
  OpenSequence,
  CloseSequence,
  Comma,
  Colon,
];

/**
 * literal:  text | constant | sequence | dict
 * sequence: ('[' | '(') (literal (',' literal)*)? (']' | ')')
 * dict:     '{' (literal ':' literal (',' literal ':' literal)*)? '}'
 */
export function definePythonLiteral($: Rules): ParserMethod<[depth: number], Json> {
  // Kept outside the rule, so that its alternatives are built once.
  let currentDepth = 0;
  const alternatives: IOrAlt<Json>[] = [
    { ALT: () => unquote($.CONSUME(Text).image) },
    { ALT: () => pythonConstant($.CONSUME(Constant).image) },
    { ALT: () => $.SUBRULE(sequence, { ARGS: [currentDepth + 1] }) },
    { ALT: () => $.SUBRULE(dict, { ARGS: [currentDepth + 1] }) },
  ];

  const literal: ParserMethod<[number], Json> = $.RULE('pythonLiteral', (depth: number) => {
    if (depth > MAX_DEPTH) throw new NestingError();
    currentDepth = depth;
    return $.OR(alternatives);
  });

  const sequence: ParserMethod<[number], Json> = $.RULE('pythonSequence', (depth: number) => {
    const items: Json[] = [];
    $.CONSUME(OpenSequence);
    $.MANY_SEP({ SEP: Comma, DEF: () => items.push($.SUBRULE(literal, { ARGS: [depth] })) });
    $.CONSUME(CloseSequence);
    return items;
  });

  const dict: ParserMethod<[number], Json> = $.RULE('pythonDict', (depth: number) => {
    const entries: [string, Json][] = [];
    $.CONSUME(OpenDict);
    $.MANY_SEP({
      SEP: Comma,
      DEF: () => {
        const key = $.SUBRULE(literal, { ARGS: [depth] });
        $.CONSUME(Colon);
        const value = $.SUBRULE2(literal, { ARGS: [depth] });
        $.ACTION(() => entries.push([typeof key === 'string' ? key : JSON.stringify(key), value]));
      },
    });
    $.CONSUME(CloseDict);
    return Object.fromEntries(entries);
  });

  return literal;
}

/** `True`, `False`, `None` or a number. JSON has no nan or inf, so they are null. */
export function pythonConstant(image: string): boolean | number | null {
  if (image === 'True' || image === 'False') return image === 'True';
  const value = Number(image);
  return Number.isFinite(value) ? value : null;
}

const ESCAPE = /\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(000[0-9a-f]{5})|(.))/gi;
const NAMED_ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', "'": "'", '"': '"' };

function unquote(image: string): string {
  const inner = image.slice(/^[bu]/.test(image) ? 2 : 1, -1);
  if (!inner.includes('\\')) return inner;
  return inner.replace(ESCAPE, (whole, byte?: string, unit?: string, point?: string, letter?: string) => {
    const hex = byte ?? unit ?? point;
    return hex === undefined
      ? (NAMED_ESCAPES[letter ?? ''] ?? whole)
      : String.fromCodePoint(parseInt(hex, 16));
  });
}
