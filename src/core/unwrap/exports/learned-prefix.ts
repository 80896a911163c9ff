import type { LineGrammar } from '../../parse/entries.js';
import { fromJsonLogger } from '../envelopes.js';
import { isPipelineLine } from './layer.js';
import { TOOL_PREFIXES, type ToolPrefix } from './prefixes.js';

const MOST_PREFIX_CHARS = 600;
const MOST_CUTS = 40;
const MOST_SHAPES = 8;
const LEAST_LINES = 2;
/** Where a message could start: after a space or a separator. */
const CUT = /(?<=[\s|\]):>;,])[^\s|]/g;
const PIECE =
  /\[[^[\]]*\]|\([^()]*\)|\{[^{}]*\}|"[^"]*"|\s+|[^\s|:;,=[\](){}"]+(?::\d[^\s|:;,=[\](){}"]*)*|[^]/g;
const ENCLOSED: Record<string, string> = {
  '[': String.raw`\[[^\]]{0,300}\]`,
  '(': String.raw`\([^)]{0,300}\)`,
  '{': String.raw`\{[^}]{0,600}\}`,
  '"': '"[^"]{0,300}"',
};
const WORD = String.raw`[^\s|:;,=[\](){}"]`;

/**
 * The prefix that stands before most of a sample's lines: a tool's, or one that is learned from the pipeline's lines
 * behind it. `others` are the lines that are no pipeline's as they stand, and `knownCount` counts the rest.
 */
export function prefixOf(others: string[], knownCount: number, grammar: LineGrammar): ToolPrefix | null {
  const listed = TOOL_PREFIXES.find(
    ({ pattern, isAmbiguous }) =>
      !isAmbiguous && others.filter((line) => pattern.test(line)).length > knownCount + others.length / 4,
  );
  if (listed !== undefined) return listed;

  const found = others.flatMap((line) => {
    const length = messageStart(line, grammar);
    return length === null ? [] : { line, length };
  });
  if (found.length <= knownCount) return null;
  const fits = ({ pattern }: ToolPrefix): boolean =>
    found.filter(({ line, length }) => (pattern.exec(line)?.[0].length ?? Infinity) <= length).length >
    found.length / 2;
  const ambiguous = TOOL_PREFIXES.find(fits);
  if (ambiguous !== undefined || found.length < LEAST_LINES) return ambiguous ?? null;

  const prefixes = found.map(({ line, length }) => line.slice(0, length));
  const counts = new Map<string, number>();
  for (const shape of prefixes.map(shapeOf)) counts.set(shape, (counts.get(shape) ?? 0) + 1);
  const shapes = [...counts].sort(([, a], [, b]) => b - a).slice(0, MOST_SHAPES);
  if ((shapes[0]?.[1] ?? 0) < LEAST_LINES) return null;
  const pattern = new RegExp(
    `^(?:${shapes
      .map(([shape]) => shape)
      .sort((a, b) => b.length - a.length)
      .join('|')})`,
  );
  const learned = { name: `lines behind a prefix such as "${prefixes[0]?.trim().slice(0, 80)}"`, pattern };
  // A few quotations of a pipeline's lines, such as a shell's trace, are no prefix.
  const isRegular = others.filter((line) => pattern.test(line)).length > others.length / 4;
  return isRegular && fits(learned) ? learned : null;
}

/** The first offset from which the rest of the line is a pipeline's. */
function messageStart(line: string, grammar: LineGrammar): number | null {
  let cuts = 0;
  for (const { index } of line.slice(0, MOST_PREFIX_CHARS).matchAll(CUT)) {
    if (++cuts > MOST_CUTS) break;
    const { text } = fromJsonLogger({ text: line.slice(index), time: null });
    if (isPipelineLine(grammar.parse(text.trimEnd()))) return index;
  }
  return null;
}

/** A pattern for a prefix and its like. Words and numbers may change, since an error's line has another level. */
function shapeOf(prefix: string): string {
  const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\/]/g, '\\$&');
  // Bare words would match the start of any line.
  if (/^[\p{L}\s./_-]+$/u.test(prefix)) return escaped(prefix);
  const pieces = prefix.trimStart().match(PIECE) ?? [];
  const sources = pieces.map((piece, index) => {
    // Further spaces after the prefix may be a traceback's indentation.
    if (/^\s/.test(piece)) return index === pieces.length - 1 ? String.raw`(?:\s|$)` : String.raw`\s+`;
    if (piece.length > 1 && Object.hasOwn(ENCLOSED, piece.charAt(0))) return ENCLOSED[piece.charAt(0)];
    if (!/[\p{L}\d]/u.test(piece)) return escaped(piece);
    const word = `${WORD}{1,300}${String.raw`:\d${WORD}{0,40}`.repeat(piece.split(':').length - 1)}`;
    return index === 0 && /\d/.test(piece) && pieces.length <= 2 ? String.raw`(?=\S*\d)${word}` : word;
  });
  return String.raw`\s{0,20}` + sources.join('');
}
