import type { Kind, ParsedLine } from '../model/statements.js';
import type { LineGrammar } from './entries.js';

/** The kinds whose lines every run prints again, word for word. */
const RECURRING: ReadonlySet<Kind> = new Set([
  'noise',
  'run_start',
  'run_end',
  'stage_start',
  'trigger',
  'scoring',
  'header',
]);
/** Those that are left out because they name or measure something. */
const ONE_OFF = /\d\d:\d\d|\.\d{3}|_v\d|-v\d/;
const MOST_LINES = 2000;
const MOST_CHARS = 600;

/** A grammar that remembers the lines which recur. The grammar keeps no state, so the answers are the same. */
export class RecurringLines implements LineGrammar {
  private readonly known = new Map<string, ParsedLine>();

  constructor(private readonly grammar: LineGrammar) {}

  parse(text: string): ParsedLine {
    const known = text.length > MOST_CHARS || text.endsWith(']') ? undefined : this.known.get(text);
    if (known !== undefined) return known;
    const parsed = this.grammar.parse(text);
    if (RECURRING.has(parsed.statement.kind) && text.length <= MOST_CHARS && !ONE_OFF.test(text)) {
      if (this.known.size === MOST_LINES) this.known.clear();
      this.known.set(text, parsed);
    }
    return parsed;
  }
}
