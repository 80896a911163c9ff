import type { Statement } from '../../model/statements.js';
import type { LineGrammar } from '../../parse/entries.js';
import { Envelopes } from '../envelopes.js';
import { LineSplitter } from '../line-splitter.js';
import type { LogRecord } from '../records.js';
import type { Layer, Unpacking } from './layer.js';

/** A record's lines, with what it is sorted by. */
type Item = [time: number, sequence: number, ordinal: number, text: string];

const RUN_CHARS = 8 * 1024 * 1024;
const PIECE_CHARS = 64 * 1024;
const MOST_WRITERS = 10_000;
/** Where times say nothing, this many lines are searched for stages that end before they start. */
const MOST_SEARCHED = 5000;

interface Edge {
  of: 'stage' | 'job' | 'service';
  name: string;
  isStart: boolean;
}

function edgeOf(said: Statement): Edge | null {
  const { kind } = said;
  if (kind === 'stage_start' || kind === 'stage_end')
    return { of: 'stage', name: said.stage, isStart: kind === 'stage_start' };
  if (kind === 'job_start' || kind === 'job_end')
    return { of: 'job', name: said.job, isStart: kind === 'job_start' };
  if (kind === 'service_create' || kind === 'service_ready')
    return { of: 'service', name: said.service, isStart: kind === 'service_create' };
  return null;
}

/** Counts how often a text's records go forwards and backwards in time. */
export class Trend {
  rises = 0;
  falls = 0;
  private readonly latest = new Map<string, number>();
  /** The latest line that started or ended a stage, a job or a service. */
  private readonly edges = new Map<string, Edge>();
  /** How often something started and then ended, and how often it ended first. */
  private readonly pairs = { forwards: 0, backwards: 0 };
  private searched = 0;

  constructor(private readonly grammar: LineGrammar) {}

  get isNewestFirst(): boolean {
    return this.falls === this.rises ? this.pairs.backwards > this.pairs.forwards : this.falls > this.rises;
  }

  /** Whether a text without times is sure to be newest first. A retry looks like one pair that is backwards. */
  get readsBackwards(): boolean {
    return this.falls + this.rises === 0 && this.pairs.backwards > 1 + 3 * this.pairs.forwards;
  }

  /** Returns the record's time, which may come from a logger's prefix. */
  add({ text, time, sequence, pod, writer }: LogRecord): number | null {
    const isSearched = this.falls === this.rises && this.searched++ < MOST_SEARCHED;
    const parsed = isSearched || time === null ? this.grammar.parse(text.trimEnd()) : null;
    const edge = parsed && edgeOf(parsed.statement);
    if (edge !== null) {
      const before = this.edges.get(edge.of);
      if (before?.name === edge.name && before.isStart !== edge.isStart)
        this.pairs[before.isStart ? 'forwards' : 'backwards']++;
      this.edges.set(edge.of, edge);
    }

    const own = time ?? parsed?.time ?? null;
    const moment = own ?? sequence;
    if (moment === undefined) return null;
    // Several pods' logs may stand one after another.
    const name = pod?.name ?? writer ?? '';
    const before = this.latest.get(name) ?? moment;
    if (moment > before) this.rises++;
    if (moment < before) this.falls++;
    if (this.latest.size === MOST_WRITERS) this.latest.clear();
    this.latest.set(name, moment);
    return own;
  }
}

/**
 * Puts records in order of time, with a merge sort that keeps only one run in memory. In a text that is newest first,
 * records that share a time are reversed too.
 */
export class InOrder implements Layer {
  private readonly envelopes: Envelopes;
  private readonly trend: Trend;
  private readonly splitter = new LineSplitter((text, cut) => this.add(text, cut));
  private readonly runs: Iterator<Item, void>[] = [];
  private items: Item[] = [];
  private chars = 0;
  private count = 0;
  private hasTimes = false;
  private wasCut = false;
  private direction: number | undefined;

  constructor(private readonly unpacking: Unpacking) {
    this.envelopes = new Envelopes(unpacking.grammar);
    this.trend = new Trend(unpacking.grammar);
  }

  push(chunk: Buffer): Buffer[] {
    this.splitter.push(chunk);
    return [];
  }

  *end(): Generator<Buffer> {
    this.splitter.end();
    const runs = [...this.runs, this.sorted().values()];
    const heads = runs.flatMap((run) => {
      const { value } = run.next();
      return value === undefined ? [] : { run, item: value };
    });
    let text = '';
    while (heads.length > 0) {
      const first = heads.reduce((a, b) => (this.compare(a.item, b.item) <= 0 ? a : b));
      text += first.item[3];
      const { value } = first.run.next();
      if (value === undefined) heads.splice(heads.indexOf(first), 1);
      else first.item = value;
      if (text.length < PIECE_CHARS && heads.length > 0) continue;
      yield Buffer.from(text);
      text = '';
    }
  }

  private add(line: string, cut: boolean): void {
    const text = cut ? line : `${line}\n`;
    const record = this.wasCut ? null : this.envelopes.peel(line, cut);
    const time = record === null || record.follows === true ? null : this.trend.add(record);
    const last = this.items.at(-1);
    this.wasCut = cut;
    this.hasTimes ||= time !== null;
    this.chars += text.length;
    // In a text with times, a line without one belongs to the record before it.
    const isRest = record === null || record.follows === true || (time === null && this.hasTimes);
    if (isRest && last !== undefined && last[3].length < RUN_CHARS) {
      last[3] += text;
      return;
    }
    if (this.chars > RUN_CHARS) {
      const bytes = Buffer.from(
        this.sorted()
          .map((item) => `${JSON.stringify(item)}\n`)
          .join(''),
      );
      this.runs.push(itemsIn(this.unpacking.spill(bytes)));
    }
    this.items.push([time ?? last?.[0] ?? 0, record?.sequence ?? 0, this.count++, text]);
  }

  /** Takes the items that are in memory. The first run decides which way the text goes. */
  private sorted(): Item[] {
    const { items } = this;
    this.direction ??= this.trend.isNewestFirst ? -1 : 1;
    const { falls, rises } = this.trend;
    if (this.runs.length === 0 && (this.direction < 0 || falls > 0))
      this.unpacking.formats.add(this.direction < 0 && rises <= falls / 4 ? 'newest first' : 'out of order');
    [this.items, this.chars] = [[], 0];
    return items.sort((a, b) => this.compare(a, b));
  }

  private compare(a: Item, b: Item): number {
    return a[0] - b[0] || a[1] - b[1] || (a[2] - b[2]) * (this.direction ?? 1);
  }
}

function* itemsIn(chunks: Iterable<Buffer>): Generator<Item, void> {
  const decoder = new TextDecoder();
  let rest = '';
  for (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line) as Item;
  }
}
