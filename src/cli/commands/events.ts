import type { LogEvent } from '../../core/model/events.js';
import { EventFollower } from '../../query/event-follower.js';
import { eventsQuery } from '../../query/inputs.js';
import { systemClock } from '../../runtime/clock.js';
import { printable } from '../../runtime/printable.js';
import { checked, limitOf, listingsOf, valuesFor, withQueries } from '../asking.js';
import { eventLines } from '../event-lines.js';
import type { Flags } from '../flags.js';
import { csvRows } from '../lists.js';
import { print, printBytes, tellNothingFound } from '../output.js';
import { poll } from '../polling.js';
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

export async function events(flags: Flags): Promise<void> {
  if (flags.follow === true) return follow(flags);
  return withQueries(flags, async (queries, location) => {
    if (flags.csv === true) await print(csv([FIELDS]));
    let count = 0;
    for await (const page of listingsOf(eventsQuery, flags, DEFAULT_LIMIT, (query) =>
      queries.events(query),
    )) {
      count += page.length;
      await printEvents(page, flags);
    }
    if (count === 0) tellNothingFound('events', location);
  });
}

async function follow(flags: Flags): Promise<void> {
  const query = checked(eventsQuery, { ...valuesFor(eventsQuery, flags), limit: undefined });
  const follower = new EventFollower(query, limitOf(flags, DEFAULT_LIMIT), systemClock);
  if (flags.csv === true) await print(csv([FIELDS]));
  await poll(flags, async (queries) => {
    await printEvents(await follower.next(queries), flags);
    return false;
  });
}

function printEvents(page: LogEvent[], flags: Flags): Promise<void> {
  if (flags.json === true) return printBytes(eventLines(page));
  if (flags.csv === true) return print(csvRows(page, FIELDS));
  const screen = screenOf(process.stdout);
  return print(page.flatMap((event) => inWords(event, flags.submission === undefined, screen)));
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
