import type { Json } from '../model/json.js';
import { parseTimestamp } from '../model/time.js';

const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';
const MONTH = '(?<month>[A-Z][a-z]{2})[a-z]{0,6}';
const CLOCK = String.raw`(?<hour>\d\d?)(?<rest>:\d\d(?::\d\d(?:[.,]\d{1,9})?)?)(?: ?(?<half>[AP]M))?`;
/** CST and IST are left out, since each names several zones. */
const NAMED_ZONES: Record<string, string> = {
  UTC: 'Z',
  GMT: 'Z',
  BST: '+01',
  CET: '+01',
  CEST: '+02',
  EET: '+02',
  EEST: '+03',
  JST: '+09',
  KST: '+09',
  PST: '-08',
  PDT: '-07',
  MST: '-07',
  MDT: '-06',
  CDT: '-05',
  EST: '-05',
  EDT: '-04',
};
const ZONE = String.raw`(?: ?(?:UTC|GMT)?(?<zone>Z|[+-]\d\d:?\d\d|(?:${Object.keys(NAMED_ZONES).join('|')})\b))?`;

/** A date such as 03/04/2026 is not among them, because it is March in some places and April in others. */
const SPELLINGS = [
  String.raw`(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)`,
  String.raw`${MONTH} +(?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})`,
  String.raw`(?<day>\d\d?)[-/ ]${MONTH}[-/ ](?<year>\d{4})`,
  String.raw`(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})`,
].map((date) => new RegExp(String.raw`(?<!\d)${date}(?:[T:_]|,? +(?:@ )?)${CLOCK}${ZONE}`));

const EPOCH = /^(\d{9,19})(?:[.,](\d{1,9}))?$/;
const EPOCH_ANYWHERE = /(?<![\w.])1\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?(?![\w.])/;

/** Epoch milliseconds of a record's time field. No zone means UTC. */
export function timeOf(value: Json | undefined): number | null {
  if (typeof value === 'number') return fromEpoch(value);
  if (typeof value !== 'string' || value.length > 100) return null;
  const [, whole, fraction = '0'] = EPOCH.exec(value.trim()) ?? [];
  if (whole === undefined) return parseTimestamp(value) ?? spelledTimeIn(value);
  // The Collector writes milliseconds, a dot and nanoseconds, which some versions do not pad.
  return fromEpoch(Number(`${whole}.${whole.length === 13 ? fraction.padStart(6, '0') : fraction}`));
}

const SLASHED = /(?<![\d/])(\d\d?)\/(\d\d?)\/(\d{4})(?=,? \d\d?:)/g;

/** Rewrites dates such as 03/04/2026 as a text's own dates show them to be meant: some day is past the 12th. */
export function dateRewriterFor(text: string): (time: string) => string {
  const dates = [...text.matchAll(SLASHED)];
  const [isDayFirst, isMonthFirst] = [1, 2].map((at) => dates.some((date) => Number(date[at]) > 12));
  if (isDayFirst === isMonthFirst) return (time) => time;
  return (time) => time.replace(SLASHED, isDayFirst === true ? '$3-$2-$1' : '$3-$1-$2');
}

/** The first time that stands anywhere in a text. */
export function timeIn(text: string): number | null {
  return spelledTimeIn(text) ?? timeOf(EPOCH_ANYWHERE.exec(text)?.[0]);
}

/** The nanoseconds past the millisecond. A double that holds a whole time is too coarse for the last of them. */
export function nanosIn(value: Json | undefined): number | undefined {
  const digits = typeof value === 'string' ? /(?::\d\d\.\d{3}|^\d{13})(\d{6})(?!\d)/.exec(value)?.[1] : null;
  return digits ? Number(digits) : undefined;
}

/** Seconds, milliseconds, microseconds and nanoseconds cannot be confused for any date after 1973. */
function fromEpoch(epoch: number): number | null {
  if (!(epoch >= 1e8 && epoch < 1e20)) return null;
  return epoch > 1e17 ? epoch / 1e6 : epoch > 1e14 ? epoch / 1e3 : epoch > 1e11 ? epoch : epoch * 1000;
}

function spelledTimeIn(text: string): number | null {
  for (const spelling of SPELLINGS) {
    const parts = spelling.exec(text)?.groups;
    if (parts === undefined) continue;
    const { year = '', month = '', day = '', hour = '', rest = '', half, zone = 'Z' } = parts;
    const monthNumber = Number(month) || MONTHS.indexOf(month.toLowerCase()) / 3 + 1;
    const hours = half === undefined ? hour : (Number(hour) % 12) + (half === 'PM' ? 12 : 0);
    const [mm, dd, hh] = [monthNumber, day, hours].map((part) => String(part).padStart(2, '0'));
    return parseTimestamp(`${year}-${mm}-${dd}T${hh}${rest}${NAMED_ZONES[zone] ?? zone}`);
  }
  return null;
}
