import type { Ending } from '../fold/fold.js';
import type { LogEvent } from '../model/events.js';
import { textOrNull } from '../model/json.js';
import { lifeCycleRank } from '../model/life-cycle.js';
import type { Entry, Origin } from '../model/lines.js';
import { originOfPod } from '../model/pods.js';
import type { Statement } from '../model/statements.js';
import { entriesOf } from '../parse/entries.js';
import { type Reading, StreamReader } from './stream-reader.js';

/** Reads one log's stored events again, in their order, with today's grammar. */
export class Rereader {
  private readonly reader: StreamReader;
  /** A page has a header for each of its copies, and only the latest counts. */
  private headers: LogEvent[] = [];

  constructor(
    first: LogEvent,
    private readonly reading: Reading,
  ) {
    this.reader = new StreamReader(first.stream, originOf(first), reading);
  }

  push(event: LogEvent): void {
    if (event.kind === 'header' && /^(?:page|api):/.test(event.stream) && 'submission_id' in event.data) {
      this.headers.push(event);
      return;
    }
    this.readLatestHeader();
    this.read(event);
  }

  end(ending: Ending): void {
    this.readLatestHeader();
    this.reader.end(ending);
  }

  private readLatestHeader(): void {
    const rank = ({ data }: LogEvent): number => lifeCycleRank(textOrNull(data.status));
    const latest = this.headers
      .splice(0)
      .sort((a, b) => rank(a) - rank(b))
      .at(-1);
    if (latest !== undefined) this.read(latest);
  }

  private read(event: LogEvent): void {
    const position = event.id.slice(event.stream.length + 1);
    for (const [index, entry] of this.entriesIn(event).entries())
      this.reader.push(entry, index === 0 ? position : `${position}.r${index}`, event.stream);
    this.reader.closeEvent();
  }

  private entriesIn(event: LogEvent): Entry[] {
    const { kind, data, message: text, tag, original, cut, job } = event;
    const line = {
      text,
      time: event.time_source === 'observed' ? Date.parse(event.time ?? '') : null,
      level: event.level ?? undefined,
      tag,
      original,
      cut,
    };
    // The grammar alone cannot make these events again, so they are kept as stored.
    const isGiven =
      kind === 'header' ||
      kind === 'gap' ||
      kind === 'pod_status' ||
      kind === 'cluster_event' ||
      event.id.endsWith('.ready') ||
      data.reason === 'page_title';
    const statement = (kind === 'header' ? { kind, fields: data } : { kind, ...data }) as Statement;
    if (isGiven) return [{ ...line, statement, body: text, job: null }];
    return text.split('\n').flatMap((part) =>
      entriesOf({ ...line, text: part }, this.reading.grammar, false).map((entry) => ({
        ...entry,
        job: entry.job ?? (event.pod === undefined ? job : null),
      })),
    );
  }
}

function originOf({ pod, job, message, kind, tag }: LogEvent): Origin {
  const isOwnOutput = pod !== undefined && job !== null && !message.includes(`${job}:`);
  const { role, service } = pod === undefined ? {} : originOfPod(pod);
  // Labels are not stored, but the kinds that they led to are.
  const wasPredictor =
    pod !== undefined &&
    job === null &&
    (kind === 'cluster_event' || (kind === 'server' && tag !== undefined));
  const own = role ?? (wasPredictor ? 'predictor' : undefined);
  return {
    pod,
    job: isOwnOutput ? job : undefined,
    role: own,
    service,
    submission: own !== undefined || kind === 'cluster_event' ? tag : undefined,
  };
}
