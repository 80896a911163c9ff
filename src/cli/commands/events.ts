import type { LogEvent } from '../../core/model/events.js';
import { eventsQuery } from '../../query/inputs.js';
import { printable } from '../../runtime/printable.js';
import { listingsOf, withQueries } from '../asking.js';
import { eventLines } from '../event-lines.js';
import type { Flags } from '../flags.js';
import { csvRows } from '../lists.js';
import { print, printBytes, tellNothingFound } from '../output.js';
import { csv } from '../terminal/table.js';
import { moment, type Screen, screenOf } from '../terminal/text.js';

const DEFAULT_LIMIT = 500;
const FIELDS: (keyof LogEvent)[] = [
  'time',
  'time_source',
  'submission',
  'stage',
  'kind',
  'level',
  'message',
  'id',
];

export function events(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const screen = screenOf(process.stdout);
    if (flags.csv === true) await print(csv([FIELDS]));
    let count = 0;
    for await (const page of listingsOf(eventsQuery, flags, DEFAULT_LIMIT, (query) =>
      queries.events(query),
    )) {
      count += page.length;
      await (flags.json === true
        ? printBytes(eventLines(page))
        : flags.csv === true
          ? print(csvRows(page, FIELDS))
          : print(page.flatMap((event) => inWords(event, flags.submission === undefined, screen))));
    }
    if (count === 0) tellNothingFound('events', location);
  });
}

/** A bar shows its last frame, and a header or a banner its first line. A traceback is worth all of its own. */
function inWords(event: LogEvent, showsSubmission: boolean, { paint }: Screen): string[] {
  const lines = event.message.split(/[\r\n]+/).map(printable);
  const shown =
    event.kind === 'traceback' ? lines : event.kind === 'progress' ? lines.slice(-1) : lines.slice(0, 1);
  const time = `${event.time_source === 'estimated' ? '~' : ' '}${moment(event.time)}`.padEnd(20);
  const whose =
    showsSubmission && event.submission !== null ? `${paint('cyan', printable(event.submission))} ` : '';
  const more = shown.length < lines.length ? paint('dim', ` (+${lines.length - shown.length} lines)`) : '';
  return shown.map((line, index) =>
    index === 0
      ? `${paint('dim', time)} ${event.kind.padEnd(16)} ${whose}${line}${more}`
      : `${' '.repeat(38)}${line}`,
  );
}
