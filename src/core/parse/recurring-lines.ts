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
  'banner',
  'job_activity',
  'upload',
]);
/** Lines with a time, a measurement or a versioned name rarely repeat, so they are not cached. */
const ONE_OFF = /\d\d:\d\d|\.\d{3}|_v\d|-v\d/;
const MOST_LINES = 2000;
const MOST_CHARS = 600;

/** Caches the lines that recur. The grammar keeps no state, so the answers do not change. */
export class RecurringLines implements LineGrammar {
  private readonly known = new Map<string, ParsedLine>();
  /** What jobs print recurs too, behind each job's own prefix. */
  private readonly relayed = new Map<string, ParsedLine>();
  private latestJob: { name: string; prefix: string } | null = null;

  constructor(private readonly grammar: LineGrammar) {}

  parse(text: string): ParsedLine {
    if (text.length > MOST_CHARS || text.endsWith(']')) return this.grammar.parse(text);
    const job = this.latestJob !== null && text.startsWith(this.latestJob.prefix) ? this.latestJob : null;
    const [lines, key] = job === null ? [this.known, text] : [this.relayed, text.slice(job.prefix.length)];
    const known = lines.get(key);
    if (known !== undefined) return job === null ? known : { ...known, job: job.name };

    const parsed = this.grammar.parse(text);
    if (parsed.job !== null && parsed.job !== job?.name) {
      this.latestJob = { name: parsed.job, prefix: `${parsed.job}: ` };
    } else if (
      RECURRING.has(parsed.statement.kind) &&
      !ONE_OFF.test(key) &&
      (job === null || parsed.body === key)
    ) {
      if (lines.size === MOST_LINES) lines.clear();
      lines.set(key, parsed);
    }
    return parsed;
  }
}
