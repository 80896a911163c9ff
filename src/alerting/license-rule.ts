import type { Case, Condition } from './rules/rule.js';

const DAY_MS = 86_400_000;
/** An alert outlives the date by this long, unless a later date is seen. */
const GRACE_MS = 7 * DAY_MS;

/** One alert for each date, however many banners print it. */
export function expiringLicense({ timeline, stages, rules, past, now, dateOf }: Case): Condition[] {
  const date = timeline.submission.license_expires?.slice(0, 10);
  const expiresAt = Date.parse(timeline.submission.license_expires ?? '');
  if (date === undefined) return [];
  const banner = stages.findLast(({ metadata }) => 'license_expires' in metadata);
  // Even an estimate will do, for a matter of days.
  const printedAt = dateOf(banner?.start ?? null, true);
  const about = (subject: string): Condition => ({
    rule: 'license_expiring',
    evidence: subject,
    subject,
    submission: null,
    stage: null,
    summary: '',
    lines: [],
    firstAt: printedAt,
    lastAt: printedAt,
    expiry: null,
    resolution: null,
  });

  const renewed = past
    .filter(({ rule, subject }) => rule === 'license_expiring' && subject < date)
    .map(({ subject }) => ({
      ...about(subject),
      resolution: `A banner now gives ${date}.`,
      isFollowUp: true,
    }));
  // A date that has passed was only ever news to those who were near it.
  const left = expiresAt - (expiresAt > now ? now : (printedAt ?? now));
  if (left > rules.license_expiring.days * DAY_MS) return renewed;
  const summary = `The mkmlizer's licence ${expiresAt > now ? 'expires' : 'expired'} on ${date}.`;
  return [
    ...renewed,
    {
      ...about(date),
      summary,
      expiry: { at: Math.max(expiresAt, printedAt ?? now - (now % DAY_MS)) + GRACE_MS },
    },
  ];
}
