import type { PodIdentity } from '../model/events.js';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  numberOrNull,
  textOrNull,
  tryParseJson,
} from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Line } from '../model/lines.js';
import { asTag } from '../model/names.js';
import { parseTimestamp } from '../model/time.js';
import { type LineGrammar, withoutTerminalCodes } from '../parse/entries.js';
import { cutBetweenSecrets, joinMasked, maskSecrets } from '../parse/secrets.js';

/** A line without the wrapping that kubectl, stern, a container runtime or a JSON logger added. */
export interface Unwrapped extends Line {
  pod?: PodIdentity | undefined;
}

export interface EnvelopeState {
  /** Records that a runtime split, by output stream. */
  partials: Record<string, { text: string; time: number | null }>;
  /** The `pod container ` prefixes that stern is known to print. */
  sternPrefixes: string[];
}

const RFC_3339 = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)`;
const TIMESTAMPED = new RegExp(`^(${RFC_3339})(?: (stdout|stderr) ([FP]))?(?: |\\r?$)`);
const KUBECTL_PREFIX = /^\[pod\/([^/\]]+)\/([^/\]]+)\] ?/;
const STERN_NOTICE = /^[+-] (?:([a-z0-9-]+) )?([a-z0-9.-]+) › ([a-z0-9-]+)\s*$/;
const STERN_PREFIX =
  /^(?:([a-z0-9-]{1,63}) )??([a-z0-9.-]{1,250}-[a-z0-9]{1,10}) (?!status )([a-z][a-z0-9-]{0,62})(?: |$)/;

const NO_PREFIX: string[] = [];

const MESSAGE_KEYS = ['message', 'msg', 'entry', 'log', 'textPayload', 'event', 'text'];
const TIME_KEYS = ['timestamp', '@timestamp', 'time', 'ts', 'asctime', 'created', 'date'];
const LEVEL_KEYS = ['level', 'levelname', 'severity', 'log.level'];
const TAG_KEYS = ['submission_id', 'submission', 'submissionId'];
const DOCKER_KEYS = ['log', 'stream', 'time', 'attrs'];
const TRACE_KEYS = ['exc_info', 'exception', 'stack_trace'];

export class Envelopes {
  constructor(
    private readonly grammar: LineGrammar,
    private readonly state: EnvelopeState = { partials: {}, sternPrefixes: [] },
  ) {}

  /** The state with its secrets masked, which is safe to store. */
  get saved(): EnvelopeState {
    const partials = Object.entries(this.state.partials).map(
      ([output, { text, time }]) => [output, { text: maskSecrets(text), time }] as const,
    );
    return { ...this.state, partials: Object.fromEntries(partials) };
  }

  /** Null where the text is only part of a line. */
  unwrap(text: string, cut: boolean): Unwrapped | null {
    const line: Unwrapped = { text: withoutTerminalCodes(text), time: null, cut };
    // A file that is truncated under a writer which does not append opens with a run of NULs.
    if (line.text.startsWith('\0')) line.text = line.text.replace(/^\0+/, '');
    const stamp = stampOf(line.text) ?? (this.takePod(line) ? stampOf(line.text) : null);
    if (stamp !== null) {
      const [whole, time = '', output, flag] = stamp;
      line.text = line.text.slice(whole.length);
      line.time = parseTimestamp(time);
      if (output !== undefined && !this.join(line, output, flag === 'F')) return null;
    }
    const record = jsonRecord(line.text);
    if (record === null) return line;

    const { log, stream, time } = record;
    if (typeof log === 'string' && (stream === 'stdout' || stream === 'stderr')) {
      Object.assign(line, {
        text: log.replace(/\n$/, ''),
        time: timeOf(time) ?? timeOf(firstOf(record, TIME_KEYS)),
        pod: podOf(record) ?? line.pod,
      });
      return this.join(line, stream, endsItsLine(record, log)) ? fromJsonLogger(line) : null;
    }
    return fromJsonLogger(line, record);
  }

  /** The parts of lines whose ends never came. */
  end(): Line[] {
    const lines = Object.values(this.state.partials);
    this.state.partials = {};
    return lines;
  }

  private join(line: Line, output: string, isLast: boolean): boolean {
    const { [output]: earlier, ...others } = this.state.partials;
    if (earlier !== undefined)
      Object.assign(line, { text: joinMasked(earlier.text, line.text), time: earlier.time });
    this.state.partials = others;
    if (isLast) return true;

    const { text, time } = line;
    let at = text.length < LIMITS.lineBytes ? 0 : cutBetweenSecrets(text);
    if ((text.codePointAt(at - 1) ?? 0) > 0xffff) at--;
    others[output] = { text: text.slice(at), time };
    Object.assign(line, { text: text.slice(0, at), cut: true });
    return at > 0;
  }

  /** Moves a pod prefix from the text into `line.pod`, and returns whether there was one. */
  private takePod(line: Unwrapped): boolean {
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

/** Docker keeps a line's newline to show where it ends. Collectors drop it, and add fields of their own. */
function endsItsLine(record: JsonObject, log: string): boolean {
  const flag = record._p ?? record.logtag;
  if (flag !== undefined) return flag !== 'P';
  return log.endsWith('\n') || Object.keys(record).some((key) => !DOCKER_KEYS.includes(key));
}

function stampOf(text: string): RegExpExecArray | null {
  return text.startsWith('2') || text.startsWith('1') ? TIMESTAMPED.exec(text) : null;
}

function jsonRecord(text: string): JsonObject | null {
  const value = text.startsWith('{') && text.trimEnd().endsWith('}') ? tryParseJson(text) : undefined;
  return isJsonObject(value) ? value : null;
}

/** The line that a JSON logger's record holds; any other line is returned as it is. */
export function fromJsonLogger(
  line: Unwrapped,
  record: JsonObject | null = jsonRecord(line.text),
): Unwrapped {
  if (record === null) return line;
  const first = (keys: string[]): Json | undefined => firstOf(record, keys);
  const message = first(MESSAGE_KEYS);
  if (typeof message !== 'string') return line;
  const trace = textOrNull(first(TRACE_KEYS));
  if (message.trim() === '' && trace === null && saysMore(record)) return line;
  return {
    text: trace === null ? message : `${message}\n${trace}`,
    time: line.time ?? timeOf(first(TIME_KEYS)),
    level: textOrNull(first(LEVEL_KEYS))?.toLowerCase(),
    tag: asTag(textOrNull(first(TAG_KEYS))),
    pod: podOf(record) ?? line.pod,
    original: line.text,
  };
}

/** Whether a record has words in a field that is not read. */
function saysMore(record: JsonObject): boolean {
  const read = [...MESSAGE_KEYS, ...TIME_KEYS, ...LEVEL_KEYS, ...TAG_KEYS, ...DOCKER_KEYS];
  return (
    podOf(record) === undefined &&
    Object.entries(record).some(([key, value]) => !read.includes(key) && Boolean(textOrNull(value)))
  );
}

function firstOf(record: JsonObject, keys: string[]): Json | undefined {
  return keys.map((key) => record[key]).find((value) => value !== undefined && value !== null);
}

/** As stern's `--output json`, or a collector's `kubernetes` object, names the pod. */
function podOf(record: JsonObject): PodIdentity | undefined {
  const fields = isJsonObject(record.kubernetes) ? record.kubernetes : record;
  const name = textOrNull(fields.podName ?? fields.pod_name);
  if (name === null) return undefined;
  const namespace = textOrNull(fields.namespace ?? fields.namespace_name ?? fields.pod_namespace);
  return { namespace, name, container: textOrNull(fields.containerName ?? fields.container_name) };
}

function timeOf(value: Json | undefined): number | null {
  if (typeof value === 'string') return parseTimestamp(value);
  const epoch = numberOrNull(value);
  // Seconds and milliseconds cannot be confused for any date after 1973.
  return epoch === null || epoch > 1e11 ? epoch : epoch * 1000;
}
