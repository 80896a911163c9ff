import type { Timeline } from './timeline.js';

/** How many `Failed to get response` lines name a submission. Its timeline lists only the latest of them. */
export function failedResponsesOf({ submission, stress_checks }: Timeline): number {
  return stress_checks.reduce((rest, { failed }) => rest - failed, submission.failed_requests);
}
