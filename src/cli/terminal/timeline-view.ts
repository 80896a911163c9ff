import { shownFindings } from '../../core/model/shown-findings.js';
import { isStillRunning } from '../../core/model/stage-references.js';
import type {
  Bar,
  Finding,
  Profile,
  StatusChange,
  StressCheck,
  Submission,
  Timeline,
} from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { printable } from '../../runtime/printable.js';
import { failureView } from './failure-view.js';
import { clipped, duration, moment, type Screen, type Style, wrapped } from './text.js';
import { waterfall } from './waterfall.js';

const SEVERITIES: Record<Finding['severity'], [mark: string, style: Style]> = {
  error: ['✗', 'red'],
  warning: ['!', 'yellow'],
  info: ['·', 'dim'],
};

const MOST_ROWS = 5;
const TOPIC_WIDTH = 10;

export function timelineView(timeline: Timeline, screen: Screen, isStored: boolean): string[] {
  const findings = shownFindings(timeline);
  const { submission, failure, runs, statuses, stress_checks, progress, profiles, request_failures } =
    timeline;
  const details = Object.entries({
    stress: stress_checks.map((check) => stressLine(check, isStillRunning(check, timeline.runs))),
    progress: progress.map(barLine),
    profile: profiles.map(profileLine),
    'no answer': request_failures.map((each) => `${when(each)}${each.reason?.trim() || (each.url ?? '')}`),
    status: statuses.map(
      (each) => `${when(each)}${each.status}${each.reason === null ? '' : `: ${each.reason}`}`,
    ),
  }).flatMap(([name, lines]) => topic(name, lines, screen));
  return [
    ...title(submission, screen),
    ...(failure === null ? [] : ['', ...failureView(failure, isStored, screen)]),
    ...(findings.length === 0 ? [] : ['', ...findings.flatMap((finding) => findingLines(finding, screen))]),
    ...waterfall(runs, screen),
    ...(details.length === 0 ? [] : ['', ...details]),
  ];
}

function title(
  { id, key, status, developer, model, model_size, gpu, time }: Submission,
  { paint, width }: Screen,
): string[] {
  const about = [model, model_size, gpu, developer && `by ${developer}`, time && `${moment(time)} UTC`]
    .filter(Boolean)
    .join(' · ');
  const heading = `${paint('bold', printable(id ?? key))}  ${paint(status === 'failed' ? 'red' : 'cyan', printable(status ?? 'status unknown'))}`;
  const details = about === '' ? [] : wrapped(printable(about), width);
  return [heading, ...details.map((line) => paint('dim', line))];
}

function findingLines({ severity, text }: Finding, { paint, width }: Screen): string[] {
  const [mark, style] = SEVERITIES[severity];
  return wrapped(printable(text), width - 4).map(
    (line, index) =>
      `  ${index === 0 ? paint(style, mark) : ' '} ${severity === 'error' ? paint('red', line) : line}`,
  );
}

function topic(name: string, lines: string[], { paint, width }: Screen): string[] {
  const shown =
    lines.length > MOST_ROWS
      ? [`(${lines.length - MOST_ROWS} earlier ones are in --json)`, ...lines.slice(-MOST_ROWS)]
      : lines;
  return shown.map(
    (line, index) =>
      `${paint('bold', (index === 0 ? name : '').padEnd(TOPIC_WIDTH))}${clipped(printable(line), width - TOPIC_WIDTH)}`,
  );
}

/** An estimated time is only a lower bound. */
function when({ time, time_source }: Pick<StatusChange, 'time' | 'time_source'>): string {
  return time === null ? '' : `${time_source === 'estimated' ? '≥ ' : ''}${moment(time)}  `;
}

function stressLine(
  { requests, failed, percentiles_s, summary, source }: StressCheck,
  isRunning: boolean,
): string {
  const { p50 = null, p99 = null } = percentiles_s;
  const ending = isRunning ? 'still running' : `summary ${summary}`;
  return `${counted(requests, 'request')}, ${failed} failed, p50 ${duration(p50)}, p99 ${duration(p99)}; ${source === 'probe' ? 'by stagewatch' : ending}`;
}

function barLine({ label, done, total, percent, elapsed_s, stalls }: Bar): string {
  const reached = done === null ? `${percent ?? '?'}%` : `${done}${total === null ? '' : `/${total}`}`;
  const stalled =
    stalls.length === 0
      ? ''
      : `, ${duration(stalls.reduce((sum, stall) => sum + stall.duration_s, 0))} of it stalled`;
  return `${label === null ? '' : `${label}: `}${reached}${elapsed_s === null ? '' : ` in ${duration(elapsed_s)}`}${stalled}`;
}

function profileLine({ source, levels, budget_s, throughput_at_budget: throughput }: Profile): string {
  const figure = throughput === null ? 'no throughput figure' : `${throughput} requests/s at ${budget_s} s`;
  return `${figure}; ${source === 'probe' ? 'by stagewatch; ' : ''}batch sizes ${levels.map((level) => level.batch_size).join(', ')}`;
}
