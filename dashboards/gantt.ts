import { indexOf } from './kit/data-views.js';
import { INK, vegaLite } from './kit/panels.js';

const MOST_ROWS = 1000;
const LABEL_WIDTH = 260;
const COLOURS = { succeeded: '#54b399', failed: '#e7664c', running: '#6092c0', unfinished: '#d6bf57' };

/** Vega expressions, by the name of the field that they give. */
function calculated(fields: Record<string, string>): { calculate: string; as: string }[] {
  return Object.entries(fields).map(([as, calculate]) => ({ calculate, as }));
}

const OF_DOCUMENT = calculated({
  key: 'datum._source.submission.key',
  trace: 'datum._source.trace.id',
  kind: 'datum._source.event.action',
  name: 'datum._source.stagewatch.name',
  outcome: 'datum._source.stagewatch.outcome',
  seconds: 'datum._source.stagewatch.duration_s',
  start: 'toDate(datum._source.event.start)',
  // What has not ended is drawn as far as its latest line.
  until: 'toDate(datum._source.event.end || datum._source.stagewatch.last_seen || datum._source.event.start)',
  indent: "datum.kind == 'run' ? 0 : datum.kind == 'stage' ? 1 : 2 + datum._source.stagewatch.depth",
  // The number keeps the rows in order and namesakes apart. The axis leaves it out, and would trim
  // an indent that did not begin with a character of no width.
  row: "pad(datum._source.stagewatch.row, 6, '0', 'left') + pad('\u200b', 1 + 4 * datum.indent, '\u00a0') + datum.name",
});

const IN_RUN = calculated({
  from: '(datum.start - datum.runStart) / max(1, datum.runEnd - datum.runStart)',
  to: "datum.kind == 'run' ? 1 : max(datum.from + 0.003, (datum.until - datum.runStart) / max(1, datum.runEnd - datum.runStart))",
  took: "!isValid(datum.seconds) ? '' : datum.seconds < 60 ? format(datum.seconds, '.3~r') + 's' : floor(round(datum.seconds) / 60) + 'm ' + round(datum.seconds) % 60 + 's'",
  note: "trim(datum.took + (datum.outcome == 'succeeded' ? '' : ' ' + datum.outcome) + (datum.kind == 'run' && datum.start ? ' from ' + utcFormat(datum.start, '%Y-%m-%d %H:%M UTC') : ''))",
});

/** A teardown can come days after a deployment of five minutes, so each run has its own scale. */
export const gantt = vegaLite(
  'gantt',
  'Runs, stages and steps, with a scale for each run',
  (site) => ({
    index: (['run', 'stage', 'step'] as const).map((view) => indexOf(site, view)).join(),
    body: { size: MOST_ROWS, sort: [{ 'stagewatch.row': 'asc' }] },
    property: 'hits.hits',
    followsTimePicker: false,
  }),
  {
    transform: OF_DOCUMENT,
    layer: [
      {
        transform: [
          { joinaggregate: [{ op: 'distinct', field: 'key', as: 'submissions' }] },
          { filter: 'datum.submissions == 1' },
          {
            joinaggregate: [
              { op: 'min', field: 'start', as: 'runStart' },
              { op: 'max', field: 'until', as: 'runEnd' },
            ],
            groupby: ['trace'],
          },
          ...IN_RUN,
        ],
        encoding: {
          y: {
            field: 'row',
            type: 'ordinal',
            scale: { paddingInner: 0.25 },
            axis: {
              title: null,
              labelExpr: 'slice(datum.value, 6)',
              labelAlign: 'left',
              labelPadding: LABEL_WIDTH,
              labelLimit: LABEL_WIDTH,
              labelFontSize: 11,
              ticks: false,
              domain: false,
            },
          },
          tooltip: [
            { field: 'name' },
            { field: 'outcome' },
            { field: 'seconds' },
            { field: 'start', type: 'temporal', format: '%Y-%m-%d %H:%M:%S' },
          ],
        },
        layer: [
          {
            name: 'bars',
            mark: { type: 'bar', cornerRadius: 2, height: { expr: "min(20, bandwidth('y'))" } },
            encoding: {
              // The room beyond 1 is for the notes.
              x: {
                field: 'from',
                type: 'quantitative',
                scale: { domain: [0, 1.35], nice: false },
                axis: null,
              },
              x2: { field: 'to' },
              color: {
                field: 'outcome',
                scale: { domain: Object.keys(COLOURS), range: Object.values(COLOURS) },
                legend: { title: null, orient: 'bottom' },
              },
              opacity: {
                condition: [
                  { test: "datum.kind == 'run'", value: 0.2 },
                  { test: "datum.kind == 'step'", value: 0.55 },
                ],
                value: 1,
              },
            },
          },
          {
            mark: { type: 'text', align: 'left', dx: 5, color: INK },
            encoding: { x: { field: 'to', type: 'quantitative' }, text: { field: 'note' } },
          },
        ],
      },
      {
        transform: [
          { aggregate: [{ op: 'distinct', field: 'key', as: 'submissions' }] },
          { filter: 'datum.submissions > 1' },
        ],
        mark: { type: 'text', text: 'Choose one submission above.', fontSize: 16, color: INK },
      },
    ],
  },
);
