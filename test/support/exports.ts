import { stringify } from 'yaml';
import { inMillis, inNanos, otlpRequest, POD, rawLog, RECORDS, shuffled } from './collectors.js';

// A log's lines, as each tool exports them.

const each = (lines, write) => lines.map((line, at) => `${write(line, at)}\n`).join('');
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const json = (value) => JSON.stringify(value, null, 2);
const jsonLines = (lines, write) => each(lines, (line) => JSON.stringify(write(line)));
const spaced = (stamp) => stamp.slice(0, 23).replace('T', ' ');
const escaped = (text) => text.replace(/[&<>'"]/g, (character) => `&#${character.charCodeAt(0)};`);
const hit = (line) => ({ _index: 'filebeat', _id: `${line.offset}`, _source: RECORDS.Filebeat(line) });

function kibanaTime(stamp) {
  const day = { month: 'short', day: 'numeric', year: 'numeric', timeZone: 'UTC' };
  return `${new Date(stamp).toLocaleDateString('en-US', day)} @ ${stamp.slice(11, 23)}`;
}

export const EXPORTS = {
  'Kibana Discover': (lines) =>
    `"@timestamp",message,"kubernetes.pod.name"\n` +
    each(lines.toReversed(), ({ stamp, text }) => [kibanaTime(stamp), text, POD.name].map(quoted).join()),
  'a spreadsheet, with semicolons and a title': (lines) =>
    `Pipeline logs;\r\n;\r\nMessage;Time (UTC)\r\n` +
    each(lines, ({ stamp, text }) => `${quoted(text)};${spaced(stamp)}\r`),
  'Splunk, in another zone': (lines) =>
    `"_raw","_time",host\n` +
    each(lines.toReversed(), ({ stamp, text }) => {
      const local = new Date(Date.parse(stamp) + 3600_000).toISOString().replace('Z', '+0100');
      return `${quoted(text)},"${local}",web`;
    }),
  "Logs Insights' table of a collector's records": (lines) =>
    `@timestamp,@message\n` +
    each(
      lines.toReversed(),
      (line) => `${spaced(line.stamp)},${quoted(JSON.stringify(RECORDS['Fluent Bit'](line)))}`,
    ),
  'a table without a header, with the time of ingestion too': (lines) =>
    each(lines, ({ stamp, text }) =>
      ['EVENTS', Date.parse(stamp) + 4000, text, Date.parse(stamp)].join('\t'),
    ),
  'a table with unknown titles, and quotes only where they are needed': (lines) =>
    'When,Who,Output\n' +
    each(
      lines.toReversed(),
      ({ stamp, text }) => `${stamp},web,${/[",\r]/.test(text) ? quoted(text) : text}`,
    ),
  "Kibana's whole documents": (lines) =>
    '"@timestamp","_source"\n' +
    each(lines.toReversed(), (line) => `${line.stamp},${quoted(JSON.stringify(RECORDS.Filebeat(line)))}`),
  "gcloud's YAML": (lines) =>
    each(
      lines.toReversed(),
      ({ stamp, text }) => `---\n${stringify({ textPayload: text, timestamp: stamp })}`,
    ),
  'columns and rows in JSON': (lines) =>
    json({
      columns: [{ name: '@timestamp' }, { name: 'message' }],
      values: lines.toReversed().map(({ stamp, text }) => [stamp, text]),
    }),
  'JSON lines with names of their own': (lines) =>
    jsonLines(lines, ({ stamp, text }) => ({ n: 7, seen: stamp, payload: { out: text } })),
  'a JSON list with names of its own': (lines) =>
    json({
      rows: lines.toReversed().map(({ stamp, text }) => ({ said: text, at: stamp, tags: [{ a: 'b' }] })),
    }),
  "Graylog's answer": (lines) =>
    json({ messages: lines.map(({ stamp, text }) => ({ message: { message: text, timestamp: stamp } })) }),
  logfmt: (lines) => each(lines, ({ stamp, text }) => `ts=${stamp} level=info msg=${JSON.stringify(text)}`),
  'jq without -r': (lines) => jsonLines(lines, ({ stamp, text }) => `${stamp} ${text}`),
  'gcloud logging read': (lines) =>
    json(
      lines.toReversed().map(({ stamp, text }) => ({
        receiveTimestamp: '2027-01-01T00:00:00Z',
        resource: { labels: { pod_name: POD.name } },
        textPayload: text,
        timestamp: stamp,
      })),
    ),
  'aws logs get-log-events': (lines) =>
    json({
      events: lines.map(({ stamp, text }) => ({ timestamp: Date.parse(stamp), message: text })),
      nextForwardToken: 'f/1',
    }),
  'several answers, of which the first is empty': (lines) =>
    each([[], lines.slice(0, 30), lines.slice(30)], (some) =>
      json({ events: some.map(({ stamp, text }) => ({ timestamp: stamp, message: text })) }),
    ),
  'aws logs get-query-results': (lines) =>
    json({
      results: lines.toReversed().map(({ stamp, text }) => [
        { field: '@timestamp', value: spaced(stamp) },
        { field: '@message', value: text },
      ]),
    }),
  'a search answer on one line': (lines) => JSON.stringify({ hits: { hits: shuffled(lines).map(hit) } }),
  elasticdump: (lines) => `// filebeat-*\n${jsonLines(shuffled(lines), hit)}`,
  'journalctl -o json': (lines) =>
    jsonLines(lines, ({ stamp, text }) => ({
      __REALTIME_TIMESTAMP: inNanos(stamp).slice(0, -3),
      MESSAGE: [...Buffer.from(`\x1b[0m${text}`)],
    })),
  "the Collector's file": (lines) =>
    jsonLines([lines.slice(0, 30), lines.slice(30)], (some) => otlpRequest(some)),
  "Vector's lines, with a batch that was overtaken": (lines) =>
    jsonLines([...lines.slice(0, 120), ...lines.slice(150), ...lines.slice(120, 150)], (line) =>
      RECORDS.Vector(line),
    ),
  'bare records in no order': (lines) =>
    jsonLines(shuffled(lines), ({ stamp, text }) => ({ '@timestamp': stamp, message: text })),
  "Vector's array": (lines) => JSON.stringify(lines.map((line) => RECORDS.Vector(line))),
  'logcli query': (lines) =>
    each(lines.toReversed(), ({ stamp, text }) => `${inMillis(stamp)} {pod="${POD.name}"}   ${text}`),
  "Grafana's text": (lines) =>
    `Common labels: {"pod":"${POD.name}"}\nLine limit: 1000\n\n\n` +
    each(lines.toReversed(), ({ stamp, text }) => `${Date.parse(stamp)}\t${inMillis(stamp)}\t${text}`),
  'argo logs': (lines) => each(lines, ({ stamp, text }) => `deploy-x7k2p: ${stamp} ${text}`),
  'docker compose logs': (lines) =>
    each(lines, ({ stamp, text }) => `pipeline-1  | ${stamp} ${text}\ndb-1        | ${stamp} checkpoint`),
  'gh run view': (lines) =>
    each(lines, ({ stamp, text }, at) => `Deploy it\tStep ${at >> 4}\t${stamp.slice(0, 27)}Z ${text}`),
  'a prefix that no tool has': (lines) =>
    each(lines, ({ stamp, text }, at) => `<prod-eu> ${inMillis(stamp)} #${at * 37} :: ${text}`),
  'a quotation in Markdown': (lines) =>
    `It hangs, see:\n\n> \`\`\`text\n${rawLog(lines).replace(/^(?=\d{4}-)/gm, '> ')}> \`\`\`\n\nAny idea?\n`,
  'a saved page': (lines) =>
    `<!DOCTYPE html><script>log("a_v1 status is now failed")</script><div>` +
    lines.map(({ stamp, text }) => `<span>${stamp}</span> ${escaped(text)}<br>`).join(''),
};
