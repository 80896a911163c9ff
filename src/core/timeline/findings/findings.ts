import { groupBy } from '../../model/collections.js';
import type { Finding, Timeline } from '../../model/timeline.js';
import { StageHistory } from '../../stats/stage-history.js';
import { explanationsOf } from './explanations.js';
import { againstHistory } from './history.js';
import { troubleIn } from './trouble.js';

const SEVERITIES: Finding['severity'][] = ['error', 'warning', 'info'];
/** Findings that quote a line. */
const QUOTING = new Set(['exception', 'cuda_out_of_memory', 'pod_status', 'cluster_event']);
const [MOST_OF_A_STAGE, MOST_ELSEWHERE] = [3, 8];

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
  return latestOfEach(folded(findings)).sort(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
}

/** A repeat of an error differs in its figures, such as an address or a process id. The latest stands for all. */
function folded(findings: Finding[]): Finding[] {
  const shapeOf = ({ code, text, stage, nth }: Finding): string =>
    JSON.stringify([code, stage, nth, QUOTING.has(code) ? text.replace(/0x[\da-f]+|[\d.]+/gi, '0') : text]);
  return [...groupBy(findings, shapeOf).values()].flatMap((same) =>
    same
      .slice(-1)
      .map((last) =>
        same.length === 1
          ? last
          : { ...last, text: `${last.text} (${same.length} times)`, count: same.length },
      ),
  );
}

/** The timeline itself lists every error and notice. */
function latestOfEach(findings: Finding[]): Finding[] {
  const quoting = findings.filter(({ code }) => QUOTING.has(code) || code === 'gap');
  const places = groupBy(quoting, ({ stage, nth }) => JSON.stringify([stage, nth]));
  const older = new Set(
    [...places.values()].flatMap((own) =>
      own.slice(0, own[0]?.stage === undefined ? -MOST_ELSEWHERE : -MOST_OF_A_STAGE),
    ),
  );
  return findings.filter((finding) => !older.has(finding));
}
