import type { Finding, Timeline } from '../../model/timeline.js';
import { StageHistory } from '../../stats/stage-history.js';
import { explanationsOf } from './explanations.js';
import { againstHistory } from './history.js';
import { troubleIn } from './trouble.js';

const SEVERITIES: Finding['severity'][] = ['error', 'warning', 'info'];

/** What matters in a timeline, the worst first. Without `now`, no stage is overdue. */
export function findingsOf(
  timeline: Timeline,
  history: StageHistory = new StageHistory(),
  now: number = 0,
): Finding[] {
  const findings = [
    ...explanationsOf(timeline),
    ...againstHistory(timeline, history, now),
    ...troubleIn(timeline),
  ];
  return findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}
