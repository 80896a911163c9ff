import type { Finding, Timeline } from './timeline.js';
import { firstLine } from './wording.js';

/** A view opens with the failure, so it leaves out a finding that only quotes the same error. */
export function shownFindings({ findings, failure }: Timeline): Finding[] {
  return findings.filter(
    ({ code, text, count }) =>
      failure === null ||
      code === 'stage_failed' ||
      count !== undefined ||
      !text.includes(firstLine(failure.text)),
  );
}
