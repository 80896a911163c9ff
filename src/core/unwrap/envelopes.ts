import { LIMITS } from '../model/limits.js';
import type { Line } from '../model/lines.js';
import { parseTimestamp } from '../model/time.js';
import { type LineGrammar, withoutTerminalCodes } from '../parse/entries.js';
import { cutBetweenSecrets, joinMasked, maskSecrets } from '../parse/secrets.js';
import { fromOwnLine, jsonObjectIn, type LogRecord, recordOf } from './records.js';

export interface EnvelopeState {
  /** Records that a runtime split, by pod and output stream. */
  partials: Record<string, Pick<LogRecord, 'text' | 'time' | 'pod'>>;
  /** The `pod container ` prefixes that stern is known to print. */
  sternPrefixes: string[];
}

const RFC_3339 = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)`;
/** Copying from a web page can turn a space into a no-break space. */
const SPACE = '[ \u00a0]';
const TIMESTAMPED = new RegExp(`^(${RFC_3339})(?:${SPACE}(stdout|stderr)${SPACE}([FP]))?(?:${SPACE}|\\r?$)`);
const KUBECTL_PREFIX = /^\[pod\/([^/\]]+)\/([^/\]]+)\][ \u00a0]?/;
const STERN_NOTICE = /^[+-] (?:([a-z0-9-]+) )?([a-z0-9.-]+) › ([a-z0-9-]+)\s*$/;
const STERN_PREFIX =
  /^(?:([a-z0-9-]{1,63}) )??([a-z0-9.-]{1,250}-[a-z0-9]{1,10}) (?!status )([a-z][a-z0-9-]{0,62})(?: |$)/;

const NO_PREFIX: string[] = [];

const MOST_PARTIALS = 64;

/** Takes off the wrapping that kubectl, stern, a container runtime, a collector or a JSON logger gave a line. */
export class Envelopes {
  constructor(
    private readonly grammar: LineGrammar,
    private readonly state: EnvelopeState = { partials: {}, sternPrefixes: [] },
  ) {}

  /** The state with its secrets masked, which is safe to store. */
  get saved(): EnvelopeState {
    const partials = Object.entries(this.state.partials).map(
      ([output, { text, time, pod }]) =>
        [output, { text: maskSecrets(text), time, pod: pod && { ...pod, annotations: undefined } }] as const,
    );
    return { ...this.state, partials: Object.fromEntries(partials) };
  }

  /** Null where the text is only part of a line. */
  unwrap(text: string, cut: boolean): LogRecord | null {
    const line = this.peel(text, cut);
    if (line.output === undefined) return line;
    return this.join(line) ? fromJsonLogger(line) : null;
  }

  /** One record, which may be only a part of a line. A JSON logger's record inside a collector's is left as text. */
  peel(text: string, cut: boolean = false): LogRecord {
    const line: LogRecord = { text: withoutTerminalCodes(text), time: null, cut };
    // A file that is truncated under a writer which does not append opens with a run of NULs.
    if (line.text.startsWith('\0')) line.text = line.text.replace(/^\0+/, '');
    const stamp = stampOf(line.text) ?? (this.takePod(line) ? stampOf(line.text) : null);
    if (stamp !== null) {
      const [whole, time = '', output, flag] = stamp;
      line.text = line.text.slice(whole.length);
      line.time = parseTimestamp(time);
      if (output !== undefined) return Object.assign(line, { output, isPart: flag === 'P' });
    }
    return line.text.startsWith('{') ? (fromOwnLine(line.text) ?? fromJsonLogger(line)) : line;
  }

  /** The parts of lines whose ends never came. */
  end(): LogRecord[] {
    const lines = Object.values(this.state.partials);
    this.state.partials = {};
    return lines;
  }

  private join(line: LogRecord): boolean {
    const { partials } = this.state;
    const key = `${line.pod?.name ?? ''}${line.pod?.container ?? ''}${line.output ?? ''}`;
    const earlier = Object.hasOwn(partials, key) ? partials[key] : undefined;
    if (earlier !== undefined) {
      Object.assign(line, { text: joinMasked(earlier.text, line.text), time: earlier.time });
      Reflect.deleteProperty(partials, key);
    }
    if (line.isPart !== true || Object.keys(partials).length >= MOST_PARTIALS) return true;

    const { text, time, pod } = line;
    let at = text.length < LIMITS.lineBytes ? 0 : cutBetweenSecrets(text);
    if ((text.codePointAt(at - 1) ?? 0) > 0xffff) at--;
    partials[key] = { text: text.slice(at), time, pod };
    Object.assign(line, { text: text.slice(0, at), cut: true });
    return at > 0;
  }

  /** Moves a pod prefix from the text into `line.pod`, and returns whether there was one. */
  private takePod(line: LogRecord): boolean {
    const kubectl = line.text.startsWith('[pod/') ? KUBECTL_PREFIX.exec(line.text) : null;
    const [prefix, namespace = null, name, container = null] =
      kubectl === null ? this.sternPrefixOf(line.text) : [kubectl[0], undefined, kubectl[1], kubectl[2]];
    if (prefix === undefined || name === undefined) return false;
    line.pod = { namespace, name, container };
    line.text = line.text.slice(prefix.length);
    return true;
  }

  /** Two plain words are stern's prefix if stern announced them, or if they stand before a line that we know. */
  private sternPrefixOf(text: string): (string | undefined)[] {
    const known = this.state.sternPrefixes;
    const notice = text.startsWith('+') ? STERN_NOTICE.exec(text) : null;
    if (notice !== null && known.length < LIMITS.podsPerFile) known.push(`${notice[2]} ${notice[3]}`);

    // Most lines open with a capital, or with a word that ends in a colon.
    const mayBePrefixed = text.charCodeAt(0) > 0x5a || text.charCodeAt(0) < 0x41;
    const match = mayBePrefixed && text[text.indexOf(' ') - 1] !== ':' ? STERN_PREFIX.exec(text) : null;
    if (match === null) return NO_PREFIX;
    const pair = `${match[2]} ${match[3]}`;
    if (known.includes(pair)) return match;
    const isKnown = (line: string): boolean => {
      const { statement, time } = this.grammar.parse(line.trim());
      return time !== null || !['unknown', 'step', 'retry'].includes(statement.kind);
    };
    const rest = text.slice(match[0].length);
    if (known.length >= LIMITS.podsPerFile || rest.trim() === '' || !isKnown(rest)) return NO_PREFIX;
    if (this.grammar.parse(text).statement.kind !== 'unknown') return NO_PREFIX;
    known.push(pair);
    return match;
  }
}

function stampOf(text: string): RegExpExecArray | null {
  return text.startsWith('2') || text.startsWith('1') ? TIMESTAMPED.exec(text) : null;
}

/** The line that a JSON record holds; any other line is returned as it is. A collector's wrapping is not kept. */
export function fromJsonLogger(line: Line & Partial<LogRecord>): LogRecord {
  const object = jsonObjectIn(line.text);
  const record = object === null ? null : recordOf(object);
  if (record === null) return line;
  const isCollected = record.output !== undefined;
  return {
    ...line,
    ...record,
    time: isCollected ? (record.time ?? line.time) : (line.time ?? record.time),
    sequence: record.sequence ?? line.sequence,
    tag: record.tag ?? line.tag,
    pod: record.pod ?? line.pod,
    original: isCollected ? undefined : line.text,
  };
}
