import { type Alert, SEVERITIES, type Silence } from '../core/model/alerts.js';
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

/** Whether two rules tell of the same failure, such as a failed stage and the GPU fault that failed it. */
export function isOfOneFailure(a: Alert, b: Alert): boolean {
  const isSamePlace =
    a.submission !== null && a.submission === b.submission && (a.stage ?? b.stage) === (b.stage ?? a.stage);
  return isSamePlace && a.state === b.state && a.rule !== b.rule && a.cause !== null && b.cause !== null;
}

/** One notification for the alerts of one failure: the most severe of them, with all in `grouped`. */
export function jointAlert(alerts: [Alert, ...Alert[]]): Alert {
  const weight = ({ severity, rule }: Alert): number =>
    2 * SEVERITIES.indexOf(severity) + Number(rule !== 'stage_failed');
  const [main = alerts[0], ...others] = alerts.toSorted((a, b) => weight(a) - weight(b));
  if (others.length === 0) return main;
  const summary = `${main.summary} Also ${main.state}: ${listed(others.map(({ rule }) => rule))}.`;
  return { ...main, summary, grouped: alerts };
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
    cause: null,
    owner: null,
    candidates: [],
    summary: `${counted(alerts.length, `more ${first.rule} alert`)} ${first.state === 'firing' ? 'fired' : 'resolved'}${names.length === 0 ? '' : `, for ${listed(shown)}`}.`,
    lines: [],
    url: first.url?.replace(/#.*/, '#/alerts') ?? null,
    labels: { alertname: first.rule, alert_id: id, severity: first.severity },
    grouped: alerts,
  };
}
