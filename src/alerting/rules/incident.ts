import { DAY, SECOND } from '../../core/model/units.js';
import { above0, defineRule } from './rule.js';

export const incident = defineRule({
  name: 'incident',
  title: 'Incident',
  severity: 'warning',
  thresholds: { resolve_after_s: above0.default(DAY / SECOND) },
  docs: {
    fires:
      'A stage or a step is slower, or fails more, than its own history: an [incident](fleet.md#incidents)',
    resolves: 'The incident is over, or no run has added to it for `resolve_after_s`',
  },
  watches: 'fleet',
  check(
    { incident: { id, kind, stage, shared, start, end, last_at, summary, cause, owner }, now },
    thresholds,
  ) {
    return [
      {
        evidence: `${id}\n${last_at}`,
        subject: `${kind} ${shared === null ? 'everywhere' : `${shared.dimension}=${shared.value}`}`,
        stage,
        summary,
        ...(cause !== null && { failure: { cause, owner: owner ?? 'unknown', advice: null } }),
        firstAt: Date.parse(start),
        lastAt: Date.parse(last_at),
        expiry: { at: now + thresholds.resolve_after_s * SECOND },
        resolution: end === null ? null : 'The incident is over.',
      },
    ];
  },
});
