const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d{1,9}))? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/;

/** Epoch milliseconds, with their fraction, of an ISO 8601 or Python timestamp. No zone means UTC. */
export function parseTimestamp(text: string): number | null {
  const match = TIMESTAMP.exec(text);
  if (match === null) return null;
  const [, date = '', clock = '', fraction = '0', zone = 'Z'] = match;
  const wholeMs = Date.parse(`${date}T${clock}${isoZone(zone)}`);
  return Number.isNaN(wholeMs) ? null : wholeMs + Number(`0.${fraction}`) * 1000;
}

function isoZone(zone: string): string {
  if (zone === 'Z' || zone === 'UTC') return 'Z';
  return `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
}

const EARLIEST_MS = Date.parse('0001-01-01T00:00:00Z');
const LATEST_MS = Date.parse('9999-12-31T23:59:59Z');

const DAY_MS = 86_400_000;
// Neighbouring lines share their day, or their whole time, and toISOString is the dearest step in making an event.
const latest = { epochMs: NaN, day: NaN, date: '', text: '' };

/** ISO 8601 in UTC. A time that a wild duration has pushed off the calendar is unknown. */
export function isoTime(epochMs: number | null): string | null {
  if (epochMs === null || !(epochMs >= EARLIEST_MS && epochMs <= LATEST_MS)) return null;
  if (epochMs === latest.epochMs) return latest.text;
  // The nudge keeps 0.29 s, which floats hold as 289.99997 ms, from printing as .289.
  const wholeMs = Math.floor(epochMs + 0.001);
  const day = Math.floor(wholeMs / DAY_MS);
  if (day !== latest.day) latest.date = new Date(day * DAY_MS).toISOString().slice(0, 11);
  const ms = wholeMs - day * DAY_MS;
  const part = (unitMs: number, limit: number): string =>
    String(100 + (Math.floor(ms / unitMs) % limit)).slice(1);
  const text = `${latest.date}${part(3_600_000, 24)}:${part(60_000, 60)}:${part(1000, 60)}.${String(1000 + (ms % 1000)).slice(1)}Z`;
  [latest.epochMs, latest.day, latest.text] = [epochMs, day, text];
  return text;
}

/** Of two copies of one line, the better dated wins: an observed time, then an estimate, then none. */
export function timeRank(time: string | null, source: 'observed' | 'estimated'): number {
  return source === 'observed' ? 2 : Number(time !== null);
}
