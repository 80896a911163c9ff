import { textOrNull } from '../../core/model/json.js';
import type { SeenStage } from '../../core/model/observations.js';
import { DAY, WEEK } from '../../core/model/units.js';
import { stagesIn } from './parts.js';
import { above0, defineRule } from './rule.js';

export const licenseExpiring = defineRule({
  name: 'license_expiring',
  title: 'License expiring',
  severity: 'warning',
  thresholds: { days: above0.default(14) },
  docs: {
    fires: "A banner's licence date is within `days`. Each date is one alert, however many banners print it",
    resolves: 'A banner gives a later date, or a week after the date',
  },
  watches: 'submissions',
  spansSubmissions: true,
  isOfInterest: (observation) =>
    textOrNull(bannerIn(stagesIn(observation))?.metadata.license_expires) ?? false,
  check({ timeline, stages, past, now, maxAgeMs, dateOf }, { days }) {
    const { license_expires } = timeline.submission;
    if (license_expires === null) return [];
    const [date, expiresAt] = [license_expires.slice(0, 10), Date.parse(license_expires)];
    // An estimated time is near enough for a matter of days.
    const printedAt = dateOf(bannerIn(stages)?.start ?? null, true);
    const about = { submission: null, firstAt: printedAt, lastAt: printedAt };
    const renewed = past
      .filter(({ rule, subject }) => rule === 'license_expiring' && subject < date)
      .map(({ subject }) => ({
        ...about,
        evidence: subject,
        summary: '',
        resolution: `A banner now gives ${date}.`,
        isFollowUp: true,
      }));

    // A date in the past counts only if it was near when its banner was printed.
    if (expiresAt - (expiresAt > now ? now : (printedAt ?? now)) > days * DAY) return renewed;
    // An imported banner without a date may have been printed long before.
    if (expiresAt < now && printedAt === null && maxAgeMs < 0) return renewed;
    const summary = `The mkmlizer's licence ${expiresAt > now ? 'expires' : 'expired'} on ${date}.`;
    const expiry = { at: Math.max(expiresAt, printedAt ?? now - (now % DAY)) + WEEK };
    return [...renewed, { ...about, evidence: date, summary, expiry }];
  },
});

function bannerIn(stages: SeenStage[]): SeenStage | undefined {
  return stages.findLast(({ metadata }) => 'license_expires' in metadata);
}
