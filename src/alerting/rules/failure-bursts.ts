import type { Alert } from '../../core/model/alerts.js';
import { LIMITS } from '../../core/model/limits.js';
import { SECOND } from '../../core/model/units.js';
import { counted, firstLine } from '../../core/model/wording.js';
import { type Failures, includesLine, secondsApart, totalOf } from '../../core/timeline/failure-spans.js';
import { nameOf } from './parts.js';
import type { Case, Trouble } from './rule.js';

interface Rate {
  failures: number;
  within_s: number;
  quiet_s: number;
}

type Burst = [Failures, ...Failures[]];

const RESPONSES = 'responses/';
/** The rest of a burst that is read late may still be on its way, so its alert stays open this long after each part. */
const MORE_TO_COME_MS = 5 * SECOND;

/** `Failed to get response` lines that name the submission, above a rate. Each burst of them is one alert. */
export function failedResponses(subject: Case, rate: Rate): Trouble[] {
  const { timeline, failures, past, now, maxAgeMs, dateOf } = subject;
  const alerts = past.filter((alert) => alert.subject.startsWith(RESPONSES));
  const over = alerts.filter(({ state }) => state === 'resolved');
  const lastTold = failures.findLastIndex((some) => over.some((alert) => tellsOf(alert, some)));
  const untold = new Set(failures.slice(lastTold + 1));
  const timeOf = ({ failure }: Failures['first']): number | null =>
    dateOf(failure.time, failure.time_source === 'observed');
  const quietMs = rate.quiet_s * SECOND;
  let number = over.length;

  return burstsIn(failures, rate).flatMap((burst): Trouble[] => {
    const { first } = burst.find((some) => untold.has(some)) ?? {};
    if (first === undefined) return [];
    const { last } = burst.at(-1) ?? burst[0];
    const lastAt = timeOf(last);
    const isRecent = now - (lastAt ?? now) <= maxAgeMs;
    const reason = last.failure.reason ? ` The latest reason: ${firstLine(last.failure.reason)}` : '';
    const summary = `${counted(totalOf(burst), 'request')} to ${nameOf(timeline.submission)} got no response.${reason}`;
    const lines = [...new Set([...burst.slice(0, LIMITS.quotes - 1).map((some) => some.first), last])].map(
      ({ id, failure, text }) => ({ event: id, time: failure.time, text }),
    );

    // More lines of a burst that is long over only correct the count of its alert.
    const isOver = (lastAt ?? now) + quietMs <= now && over.length === alerts.length;
    const told = isOver ? latestAbout(burst, over) : undefined;
    if (told !== undefined && !(told.historic && isRecent))
      return [{ evidence: told.id, subject: told.subject, summary, lines, isFollowUp: true }];
    const at = Math.max((lastAt ?? now) + quietMs, isRecent ? now + MORE_TO_COME_MS : 0);
    return [
      {
        evidence: first.id,
        subject: `${RESPONSES}${++number}`,
        summary,
        lines,
        firstAt: timeOf(first),
        lastAt,
        expiry: { at },
      },
    ];
  });
}

function tellsOf({ lines, last_at }: Alert, some: Failures): boolean {
  const { time, time_source } = some.first.failure;
  return (
    includesLine(some, lines.at(-1)?.event ?? '') ||
    (time !== null && time_source === 'observed' && time <= last_at)
  );
}

function latestAbout(burst: Burst, alerts: Alert[]): Alert | undefined {
  return alerts
    .filter((alert) => burst.some((some) => tellsOf(alert, some)))
    .sort((a, b) => Date.parse(a.last_at) - Date.parse(b.last_at))
    .at(-1);
}

function burstsIn(failures: Failures[], rate: Rate): Burst[] {
  const bursts: Burst[] = [];
  let open: Burst | null = null;
  for (const [at, some] of failures.entries()) {
    if (open !== null && secondsApart((open.at(-1) ?? open[0]).last, some.first) <= rate.quiet_s)
      open.push(some);
    else if (reaches(rate, some, failures.slice(at, at + rate.failures))) bursts.push((open = [some]));
    else open = null;
  }
  return bursts;
}

/** Whether enough lines come soon enough after the first. Those of a span count as evenly spread. */
function reaches({ failures: least, within_s }: Rate, { first }: Failures, next: Failures[]): boolean {
  let count = 0;
  const end = next.find((some) => (count += some.count) >= least);
  return end !== undefined && secondsApart(first, end.last) * (least - 1) <= within_s * (count - 1);
}
