import type { LogEvent } from '../model/events.js';
import { counted, firstLine } from '../model/wording.js';
import type { LineGrammar } from '../parse/entries.js';
import type { Unpacking } from '../unwrap/exports/layer.js';

/** What an input was taken for, and what was found in it. */
export interface InputSummary {
  name: string;
  format: string;
  events: number;
  unknown: number;
  submissions: number;
}

/** Words that only a pipeline prints. Inside a line that no form took, they show a wrapping or a new wording. */
const PIPELINE_WORDS =
  /Running pipeline stage|Pipeline stage \S{1,200} \w|job with name|Waiting for job on|[Ii]nference service \S|response to inference request|_v\d{1,9} status is now/;
const LEAST_HIDDEN = 3;
/** A few quotations among many lines that were read are no trouble. */
const LEAST_HIDDEN_SHARE = 0.1;
const SAMPLE_CHARS = 160;

/** Watches one input's events, so that nothing goes wrong with it in silence. */
export class InputReport {
  private readonly counts = { events: 0, unknown: 0, hidden: 0, stages: 0 };
  private readonly samples: { first?: string; hidden?: string } = {};
  private readonly submissions = new Set<string>();
  private hasPages = false;

  constructor(
    private readonly name: string,
    private readonly grammar: LineGrammar,
    private readonly unpacking: Unpacking | undefined,
    private readonly plainFormat: string = 'a plain log',
  ) {}

  add({ kind, message, submission, stream }: LogEvent): void {
    const { counts, samples } = this;
    counts.events++;
    samples.first ??= message;
    if (submission !== null) this.submissions.add(submission);
    if (kind === 'header') this.hasPages ||= /^(?:page|api):/.test(stream);
    if (kind === 'stage_start' || kind === 'stage_end') counts.stages++;
    if (kind === 'unknown') counts.unknown++;
    if ((kind === 'unknown' || kind === 'step') && PIPELINE_WORDS.test(message)) {
      if (kind === 'step' && this.grammar.parse(message).loose !== true) return;
      counts.hidden++;
      samples.hidden ??= message;
    }
  }

  get summary(): InputSummary {
    const { events, unknown } = this.counts;
    const formats = [...(this.unpacking?.formats ?? []), ...(this.hasPages ? ['console pages'] : [])];
    const format = formats.join(', ') || this.plainFormat;
    return { name: this.name, format, events, unknown, submissions: this.submissions.size };
  }

  /** `isPartOfLog`: the files of its rotated log may name the submission that it does not. */
  warnings(isPartOfLog: boolean): string[] {
    const own = this.contentWarning(isPartOfLog);
    const others = [...(this.unpacking?.warnings.values() ?? [])].map((text) => `${this.name} ${text}`);
    return own === null ? others : [...others, own];
  }

  private contentWarning(isPartOfLog: boolean): string | null {
    const { name, counts, samples } = this;
    const quoted = (text: string = ''): string => `"${firstLine(text, SAMPLE_CHARS)}"`;
    const hasNone = this.submissions.size === 0;
    if (counts.events === 0)
      return this.unpacking?.formats.size
        ? `${name} was read as ${this.summary.format}, and has no messages. Check the export's columns and period.`
        : `${name} is empty.`;
    if (counts.hidden >= (hasNone ? 1 : Math.max(LEAST_HIDDEN, counts.stages * LEAST_HIDDEN_SHARE)))
      return (
        `${name} has ${counted(counts.hidden, 'line')} of a pipeline in a wrapping or a wording that is not known, ` +
        `such as ${quoted(samples.hidden)}${hasNone ? ', and gives no submission' : ''}. ` +
        'Export the message field alone, or add a form: `stagewatch grammar explain LINE` shows where reading stops.'
      );
    const advice =
      `It was read as ${this.summary.format}, and starts with ${quoted(samples.first)}. ` +
      "Check that it is the pipeline's log; `stagewatch grammar unknown FILE` lists the lines that need a form.";
    if (counts.unknown === counts.events)
      return `Nothing in ${name} is recognisable as a pipeline's log, so it gives no submission; its lines are kept as unknown events. ${advice}`;
    return hasNone && !isPartOfLog ? `${name} gives no submission. ${advice}` : null;
  }
}
