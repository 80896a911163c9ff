import { isJsonObject, textOrNull, tryParseJson } from '../../model/json.js';
import { tagIn } from '../../model/names.js';
import { withPlainSpaces } from '../../model/wording.js';
import { Envelopes } from '../envelopes.js';
import { timeIn } from '../record-times.js';
import { type LogRecord, podIn, podInPath } from '../records.js';
import { type Found, type Layer, lineByLine, RecordWriter, stacked, type Unpacking } from './layer.js';

/** What a tool prints before each line. An RFC 3339 time at the very start has been taken off already. */
export interface ToolPrefix {
  name: string;
  /** Its groups give a `pod` and its `container`, a `path` or `labels` that name one, another `writer`, or a `clock` without a year. */
  pattern: RegExp;
  /** Other text looks like it too, so it counts only where it stands before a pipeline's lines. */
  isAmbiguous?: true;
  /** The tool prints the newest line first, unless it is told otherwise. */
  isUnordered?: true;
  /** The tool indents a message's further lines by the width of its prefix. */
  indentsFurtherLines?: true;
}

const HOST_AND_PROGRAM = String.raw`\S{1,255} (?<writer>[^\s:[]{1,100})(?:\[\d+\])?:(?: |$)`;

/** Matches a pod's name, but not a thread's: it ends in Kubernetes' random letters, or in a number and then a container. */
const SURE_POD = String.raw`[a-z0-9.]{1,63}-[a-z0-9.-]{1,250}-[a-z0-9]{0,58}[bcdfghj-np-tv-xz2-9]{5}|[a-z][a-z0-9.-]{0,250}-\d{1,2}(?= )`;

export const TOOL_PREFIXES: ToolPrefix[] = [
  { name: 'logcli', pattern: /^(?<labels>\{(?:\w+="(?:[^"\\]|\\.)*"(?:, )?)*\})(?: +|$)/, isUnordered: true },
  {
    name: "Grafana's text",
    pattern: /^(?:\d{13}\t)?\d{4}-\d\d-\d\d[T ][\d:.]{8,18}(?:Z|[+-]\d\d:\d\d)?\t/,
    isUnordered: true,
  },
  { name: 'aws logs tail', pattern: /^(?<path>\S{0,300}var\.log\.containers\.\S{1,500})(?: |$)/ },
  { name: 'grep', pattern: /^(?<path>\S{0,100}\/(?:pods|containers)\/[^\s:]{1,500}\.log):(?:\d+:)?/ },
  {
    name: 'journalctl',
    indentsFurtherLines: true,
    pattern: new RegExp(
      String.raw`^(?<clock>[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)?) ${HOST_AND_PROGRAM}`,
    ),
  },
  {
    name: 'journalctl',
    indentsFurtherLines: true,
    pattern: new RegExp(String.raw`^(?:\d{4}-\d\d-\d\dT[\d:.]{8,15}[+-]\d{4} )?${HOST_AND_PROGRAM}`),
    isAmbiguous: true,
  },
  {
    name: 'docker compose logs',
    pattern: /^(?<writer>[\w.-]{1,200}[-_]\d+) +\|(?: |$)(?!\S+ +\| )/,
    isAmbiguous: true,
  },
  {
    name: 'gh run view',
    pattern: /^(?<writer>[^\t]{1,200})\t[^\t]{1,300}\t\ufeff?(?=\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z)/,
  },
  {
    name: 'kubetail',
    pattern: new RegExp(String.raw`^\[(?<pod>${SURE_POD})(?: (?<container>[a-z][a-z0-9-]{0,62}))?\](?: |$)`),
    isAmbiguous: true,
  },
  { name: 'argo logs', pattern: /^(?<pod>[a-z0-9][a-z0-9.-]{0,250}-[a-z0-9]+):(?: |$)/, isAmbiguous: true },
];

const COMMON_LABELS = /^Common labels: (\{.*\})\s*$/;

export function foundPrefix(prefix: ToolPrefix, unpacking: Unpacking): Found {
  const { name, isUnordered } = prefix;
  return { name, isUnordered, open: (inner) => stacked(without(prefix, unpacking), inner()) };
}

function without({ pattern, indentsFurtherLines }: ToolPrefix, { grammar }: Unpacking): Layer {
  const [envelopes, writer] = [new Envelopes(grammar), new RecordWriter(grammar)];
  let common: Record<string, string> = {};
  let latest: LogRecord | null = null;
  let margin = '';

  return lineByLine((text, cut) => {
    const whole = withPlainSpaces(text).replace(/\r$/, '');
    const line = envelopes.peel(whole.startsWith(margin) ? whole.slice(margin.length) : whole, cut);
    const match = latest?.isPart === true && latest.output === line.output ? null : pattern.exec(line.text);
    if (match === null) {
      const shared = COMMON_LABELS.exec(line.text)?.[1];
      if (shared !== undefined) common = labelsIn(shared);
      // A message of several lines has the prefix on its first.
      const isRest =
        latest !== null && line.pod === undefined && (line.time === null || line.follows === true);
      latest = isRest ? { ...latest, ...line, time: latest?.time ?? null, follows: true } : line;
    } else {
      const {
        pod,
        container = null,
        path = '',
        labels = '',
        writer = line.writer,
        clock,
      } = match.groups ?? {};
      const named = pod === undefined ? podInPath(path) : { namespace: null, name: pod, container };
      if (indentsFurtherLines === true)
        margin = ' '.repeat(whole.length - line.text.length + match[0].length);
      latest = {
        ...line,
        text: line.text.slice(match[0].length),
        time: line.time ?? timeIn(match[0]),
        tag: line.tag ?? tagIn(match[0]),
        pod: named ?? line.pod ?? podIn({ labels: { ...common, ...labelsIn(labels) } }),
        writer,
        // Any leap year will do for putting lines in order.
        sequence: clock === undefined ? line.sequence : (timeIn(clock.replace(/ (?=\d\d:)/, ' 2000 ')) ?? 0),
      };
    }
    latest.isPart = line.isPart === true || cut;
    return writer.linesOf(latest);
  });
}

/** Grafana writes labels as JSON, and logcli as a selector. */
function labelsIn(text: string): Record<string, string> {
  const labels = text === '' ? null : tryParseJson(text.replace(/([{ ])(\w+)="/g, '$1"$2":"'));
  const pairs = Object.entries(isJsonObject(labels) ? labels : {});
  return Object.fromEntries(pairs.map(([name, value]) => [name, textOrNull(value) ?? '']));
}
