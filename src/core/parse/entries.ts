import type { Entry, Line } from '../model/lines.js';
import type { Frame, ParsedLine } from '../model/statements.js';
import { maskSecrets } from './secrets.js';

export interface LineGrammar {
  parse(text: string): ParsedLine;
}

// eslint-disable-next-line no-control-regex -- colours and cursor moves are what is being removed
const TERMINAL_CODES = /\x1b\[[0-9;?]{0,40}[A-Za-z]/g;

export function withoutTerminalCodes(text: string): string {
  return text.includes('\x1b') ? text.replace(TERMINAL_CODES, '') : text;
}

/** The entries of a line: none if it is blank, several where a bar and other text share it. */
export function entriesOf(line: Line, grammar: LineGrammar, afterBlank: boolean): Entry[] {
  const entries = divide(line, grammar);
  if (afterBlank && entries[0] !== undefined) entries[0].afterBlank = true;
  return entries;
}

function withoutPadding(text: string): string {
  let end = text.length;
  while (text.charCodeAt(end - 1) <= 0x20 && /[\s\0]/.test(text.charAt(end - 1))) end--;
  return text.slice(0, end).trimEnd();
}

function divide(line: Line, grammar: LineGrammar): Entry[] {
  const text = maskSecrets(withoutPadding(withoutTerminalCodes(line.text)));
  if (text === '') return [];
  const isDivided = text.includes('\r') || text.includes('\n');
  if (!isDivided || text.endsWith(']')) {
    const whole = grammar.parse(text.startsWith('\r') ? text.slice(1) : text);
    const isOneEntry =
      whole.statement.kind === 'progress' ? whole.statement.trailer === undefined : !isDivided;
    if (isOneEntry) return [entryOf(text, whole, line, undefined)];
  }

  const entries: Entry[] = [];
  // A JSON record's message may hold several lines.
  for (const piece of text.split(/[\r\n]/)) {
    if (piece.trim() !== '') addEntries(entries, piece.trimEnd(), line, grammar);
  }
  const [first] = entries;
  if (first === undefined || !entries.every(isBarDrawing)) return entries;
  const frames = entries.flatMap(({ statement }): Frame[] =>
    statement.kind === 'progress' ? statement.frames : [],
  );
  return [{ ...first, text, statement: frames.length > 0 ? { kind: 'progress', frames } : first.statement }];
}

/** A frame, or the bare job prefix that is printed before frames. */
export function isBarDrawing({ statement }: Entry): boolean {
  return statement.kind === 'progress' || (statement.kind === 'noise' && statement.reason === 'job_prefix');
}

function addEntries(entries: Entry[], piece: string, line: Line, grammar: LineGrammar): void {
  for (let text: string | undefined = piece; text !== undefined;) {
    const parsed = grammar.parse(text);
    const trailer: string | undefined =
      parsed.statement.kind === 'progress' ? parsed.statement.trailer : undefined;
    const own = trailer === undefined ? text : text.slice(0, -trailer.length).trimEnd();
    entries.push(entryOf(own, parsed, line, entries[entries.length - 1]));
    text = trailer;
  }
}

/** A prefix is printed once a line, so later entries of the line take its fields from `earlier`. */
function entryOf(text: string, parsed: ParsedLine, line: Line, earlier: Entry | undefined): Entry {
  const { time, level, tag } = earlier ?? line;
  return {
    text,
    statement: parsed.statement,
    body: parsed.body,
    loose: parsed.loose,
    job: parsed.job ?? earlier?.job ?? null,
    time: time ?? parsed.time,
    level: parsed.level ?? level,
    tag: tag ?? parsed.tag ?? undefined,
    original: line.original === undefined || earlier !== undefined ? undefined : maskSecrets(line.original),
    cut: line.cut,
    afterBlank: false,
  };
}
