import type { Observation } from '../../core/model/observations.js';
import { expiringLicense } from '../license-rule.js';
import { failedChecksAndProbes, gpuFaults, profileRegressions } from '../probe-rules.js';
import { failedResponses, latencyRegression } from '../request-rules.js';
import { failedStages, gpuErrors, retryStorms, slowStages } from '../stage-rules.js';
import type { Case, Condition, Rule } from './rule.js';

const RULES: Rule[] = [
  failedChecksAndProbes,
  failedResponses,
  latencyRegression,
  profileRegressions,
  failedStages,
  slowStages,
  retryStorms,
  gpuErrors,
  gpuFaults,
  expiringLicense,
];

export function conditionsOf(subject: Case): Condition[] {
  return RULES.flatMap((rule) => rule(subject));
}

/** Picks the submissions of an import that are worth a look, which spares reading all the healthy ones again. */
export class Suspects {
  readonly keys = new Set<string>();
  private readonly licenses = new Set<unknown>([undefined]);

  note(observation: Observation): void {
    if (this.isSuspect(observation)) this.keys.add(observation.key);
  }

  private isSuspect(observation: Observation): boolean {
    if (observation.type === 'status') return observation.change.status === 'failed';
    if (observation.type !== 'run') return observation.type === 'request_failure';
    const known = this.licenses.size;
    for (const { metadata } of observation.stages) this.licenses.add(metadata.license_expires);
    return (
      this.licenses.size > known ||
      observation.stages.some(
        ({ outcome, quotes, checks }) =>
          outcome === 'failed' || quotes.length > 0 || checks.some(({ failed }) => failed > 0),
      )
    );
  }
}
