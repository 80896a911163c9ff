import type { Owner } from '../core/model/causes.js';
import type { Submission } from '../core/model/timeline.js';
import { SECOND } from '../core/model/units.js';
import { spokenSeconds } from '../core/model/wording.js';

export const NONE = '–';

export const OWNER_WORDS: Record<Owner, string> = {
  submitter: 'for the submitter',
  platform: 'for the platform',
  unknown: 'owner unknown',
};

/** As findings word it, so that the same duration reads the same throughout the web UI. */
export function duration(seconds: number | null | undefined): string {
  if (seconds == null) return NONE;
  return seconds >= 2 * 86_400 ? `${Math.round(seconds / 86_400)} d` : spokenSeconds(seconds);
}

export function latency(seconds: number | null | undefined): string {
  return seconds == null ? NONE : `${seconds.toFixed(seconds < 0.1 ? 3 : 2)} s`;
}

export function figure(value: number | null | undefined, decimals: number = 0): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value == null ? NONE : value.toLocaleString('en', digits);
}

export function moment(time: string): string {
  return `${time.slice(0, 19).replace('T', ' ')} UTC`;
}

export function day(time: string | number): string {
  return new Date(time).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
}

/** "5 min ago", "in 2 h", or the date once that says more. */
export function relative(time: string, now: number): string {
  const ago_s = (now - Date.parse(time)) / SECOND;
  const minutes = Math.round(Math.abs(ago_s) / 60);
  if (minutes < 1) return 'just now';
  if (minutes > 7 * 1440) return time.slice(0, 10);
  const span =
    minutes < 90
      ? `${minutes} min`
      : minutes < 2880
        ? `${Math.round(minutes / 60)} h`
        : `${Math.round(minutes / 1440)} d`;
  return ago_s > 0 ? `${span} ago` : `in ${span}`;
}

export function nameOf({ id, key }: Pick<Submission, 'id' | 'key'>): string {
  return id ?? key;
}

export function percentOf(part: number, whole: number): string {
  return `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)) : 0}%`;
}

// eslint-disable-next-line no-control-regex -- they are what is being made visible
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Log text, with the characters spelled out that would hide or reorder it. */
export function visible(text: string): string {
  return text.replace(CONTROLS, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
