import type { Outcome, Run, Stage, Step } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { printable } from '../../runtime/printable.js';
import { clipped, duration, moment, type Screen, type Style } from './text.js';

/** One line of the chart. Offsets are seconds from the start of its run. */
interface Row {
  label: string;
  outcome: Outcome;
  offset_s: number;
  duration_s: number | null;
  /** Its duration, or else how long it was seen at work. */
  length_s: number;
  fill: string;
  note: string;
}

const MARKS: Record<Outcome, [mark: string, style: Style]> = {
  succeeded: ['✓', 'green'],
  failed: ['✗', 'red'],
  running: ['▶', 'cyan'],
  unfinished: ['?', 'yellow'],
};

const [STAGE, WORK, WAIT] = ['█', '▒', '░'];
/** The mark, the duration and the spaces between. */
const MARGINS = 16;
const MOST_LABEL = 40;

/** Each run has a scale of its own, so that an hour of scoring does not squash five minutes of deployment. */
export function waterfall(runs: Run[], screen: Screen): string[] {
  const charts = runs.map((run) => ({ run, rows: rowsOf(run) }));
  const labelWidth = Math.min(
    MOST_LABEL,
    Math.floor(screen.width * 0.42),
    Math.max(...charts.flatMap(({ rows }) => rows.map(({ label }) => label.length))),
  );
  const remarksWidth = Math.max(...charts.flatMap(({ rows }) => rows.map((row) => remarksOn(row).length)));
  const barWidth = Math.max(8, screen.width - labelWidth - remarksWidth - MARGINS);
  return charts.flatMap(({ run, rows }) => {
    const total_s = Math.max(...rows.map((row) => row.offset_s + row.length_s));
    return [
      '',
      heading(run, total_s, screen),
      ...rows.map((row) => draw(row, labelWidth, barWidth, total_s, screen)),
    ];
  });
}

function heading(run: Run, total_s: number, { paint }: Screen): string {
  const isEstimated = run.stages[0]?.time_source === 'estimated';
  const parts = [
    paint(MARKS[run.outcome][1], run.outcome),
    total_s > 0
      ? `${run.stages.every((stage) => stage.duration_s !== null) ? '' : 'at least '}${duration(total_s)}`
      : '',
    run.start === null ? '' : paint('dim', `from ${moment(run.start)}${isEstimated ? ' (estimated)' : ''}`),
  ];
  return `${paint('bold', run.kind)}  ${parts.filter(Boolean).join('  ')}`;
}

function secondsBetween(from: string | null, to: string | null): number {
  return from === null || to === null ? 0 : Math.max(0, Date.parse(to) - Date.parse(from)) / SECOND;
}

function rowsOf(run: Run): Row[] {
  // Timestamps may be missing or come from a replay, so printed durations place the stages too.
  let reached_s = 0;
  return run.stages.flatMap((stage) => {
    const offset_s = Math.max(reached_s, secondsBetween(run.start, stage.start));
    const { name, outcome, duration_s } = stage;
    const steps = stepRows(stage, null, offset_s, 1);
    const stepsEnd_s = Math.max(offset_s, ...steps.map((step) => step.offset_s + step.length_s));
    const length_s =
      duration_s ?? Math.max(stepsEnd_s - offset_s, secondsBetween(stage.start, stage.last_seen));
    reached_s = offset_s + length_s;
    const row = { label: printable(name), outcome, offset_s, duration_s, length_s };
    return [{ ...row, fill: STAGE, note: noteOn(stage) }, ...steps];
  });
}

function stepRows(stage: Stage, parent: Step | null, from_s: number, depth: number): Row[] {
  let reached_s = from_s;
  const whole = parent ?? stage;
  const own = stage.steps.filter((step) => step.parent === (parent?.name ?? null));
  return own.flatMap((step, index) => {
    const { name, outcome, duration_s } = step;
    const needed_s = own.slice(index).reduce((sum, each) => sum + (each.duration_s ?? 0), 0);
    const latest_s = whole.duration_s === null ? Infinity : from_s + whole.duration_s - needed_s;
    const offset_s = Math.max(
      reached_s,
      Math.min(latest_s, from_s + secondsBetween(whole.start, step.start)),
    );
    reached_s = offset_s + (duration_s ?? 0);
    const row = {
      label: '  '.repeat(depth) + printable(name),
      outcome,
      offset_s,
      duration_s,
      length_s: duration_s ?? secondsBetween(step.start, step.end ?? stage.last_seen),
      fill: name === 'ready' ? WAIT : WORK,
      note: '',
    };
    const isLastOfName = own.findLast((each) => each.name === name) === step;
    return [row, ...(isLastOfName ? stepRows(stage, step, offset_s, depth + 1) : [])];
  });
}

function noteOn({ attribution, retries, implied }: Stage): string {
  const notes = [
    attribution === 'doubtful' && 'doubtful',
    retries > 0 && `${retries}× retried`,
    implied && 'work only',
  ];
  return notes.filter(Boolean).join(', ');
}

function remarksOn({ outcome, note }: Row): string {
  return [outcome === 'succeeded' ? '' : outcome, note].filter(Boolean).join(', ');
}

function draw(row: Row, labelWidth: number, barWidth: number, total_s: number, { paint }: Screen): string {
  const [mark, style] = MARKS[row.outcome];
  const column = (seconds: number): number => Math.round((seconds / (total_s || 1)) * barWidth);
  const from = Math.min(barWidth - 1, column(row.offset_s));
  const length = column(row.offset_s + row.length_s) - column(row.offset_s);
  const bar =
    row.duration_s === null ? '┄'.repeat(Math.max(1, length)) : length < 1 ? '▏' : row.fill.repeat(length);
  const [isFine, isStep] = [row.outcome === 'succeeded', row.fill !== STAGE];

  const label = clipped(row.label, labelWidth).padEnd(labelWidth);
  const text = `${label} ${duration(row.duration_s).padStart(7)}`;
  const words = paint(isFine ? 'yellow' : style, remarksOn(row));
  const painted = paint(isFine ? (isStep ? 'dim' : 'blue') : style, bar);
  return `  ${isStep && isFine ? ' ' : paint(style, mark)} ${isStep ? paint('dim', text) : text}  ${' '.repeat(from)}${painted} ${words}`.trimEnd();
}
