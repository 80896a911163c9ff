import type { Alert, Silence } from '../core/model/alerts.js';
import { digestOf } from '../core/model/digest.js';
import { counted, listed } from '../core/model/wording.js';

// What decides how an alert is sent.

const MOST_NAMED = 10;

export function isSilenced({ rule, submission }: Alert, silences: Silence[], now: number): boolean {
  return silences.some(
    (silence) =>
      (silence.rule ?? rule) === rule &&
      (silence.submission ?? submission) === submission &&
      Date.parse(silence.starts_at) <= now &&
      now < Date.parse(silence.ends_at),
  );
}

/** One notification that stands for many of one rule and state. */
export function groupedAlert(alerts: [Alert, ...Alert[]]): Alert {
  const [first] = alerts;
  if (alerts.length === 1) return first;
  const id = digestOf(alerts.map((alert) => alert.id).join(), 20);
  const names = [...new Set(alerts.flatMap(({ submission }) => submission ?? []))];
  const shown =
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names;
  return {
    ...first,
    id,
    submission: null,
    stage: null,
    subject: 'flood',
    summary: `${counted(alerts.length, `more ${first.rule} alert`)} ${first.state === 'firing' ? 'fired' : 'resolved'}${names.length === 0 ? '' : `, for ${listed(shown)}`}.`,
    lines: [],
    url: first.url?.replace(/#.*/, '#/alerts') ?? null,
    labels: { alertname: first.rule, alert_id: id, severity: first.severity },
    grouped: alerts,
  };
}
