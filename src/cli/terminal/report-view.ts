import type { FailureCount, Incident, Report, Totals } from '../../core/model/fleet.js';
import { SECOND } from '../../core/model/units.js';
import { changeInPoints, changeOf, spokenHold, spokenShare } from '../../core/model/wording.js';
import { printable } from '../../runtime/printable.js';
import { type Column, table } from './table.js';
import { clipped, duration, moment, type Screen, wrapped } from './text.js';

/** So that a report fits one screen. Markdown is for pasting, and takes more. */
const [MOST_ON_SCREEN, MOST_PASTED] = [5, 20];
const MOST_EXAMPLES = 3;

/** How a terminal, or Markdown, sets the parts of a report. */
interface Layout {
  most: number;
  title(text: string): string;
  heading(text: string): string[];
  table<Row>(rows: Row[], columns: Column<Row>[]): string[];
  sentence(text: string): string[];
}

type Figure = [
  label: string,
  valueOf: (totals: Totals) => number | null,
  spoken: (value: number) => string,
  change?: typeof changeOf,
];

const FIGURES: Figure[] = [
  ['Submissions', ({ submissions }) => submissions, String],
  ['Deployed', ({ deployed }) => deployed, String],
  ['Failed', ({ failed }) => failed, String],
  ['Success rate', ({ success_rate }) => success_rate, spokenShare, changeInPoints],
  ...(['p50', 'p90', 'p99'] as const).map((rank): Figure => [
    `Time to deploy, ${rank}`,
    ({ time_to_deploy_s }) => time_to_deploy_s[rank],
    duration,
  ]),
];

export function failureColumns(errorWidth: number): Column<FailureCount>[] {
  return [
    { title: 'COUNT', cell: ({ count }) => count, align: 'right' },
    { title: 'CAUSE', cell: ({ cause }) => cause },
    { title: 'OWNER', cell: ({ owner }) => owner },
    { title: 'LATEST', cell: ({ submissions }) => submissions[0] ?? null },
    { title: 'ITS ERROR', cell: ({ example }) => clipped(example, errorWidth) },
  ];
}

export function incidentLines(incidents: Incident[], { paint, width }: Screen): string[] {
  return incidents.flatMap(({ kind, summary, submissions }) => {
    const more = submissions.length > MOST_EXAMPLES ? ` and ${submissions.length - MOST_EXAMPLES} more` : '';
    const examples = printable(`${submissions.slice(0, MOST_EXAMPLES).join(', ')}${more}`);
    return [...wrapped(printable(summary), width - 9), paint('dim', examples)].map(
      (line, at) =>
        `${paint(kind === 'failing' ? 'red' : 'yellow', (at === 0 ? kind : '').padEnd(9))}${line}`,
    );
  });
}

export function reportView(report: Report, now: number, screen: Screen): string[] {
  return laidOut(report, now, {
    most: MOST_ON_SCREEN,
    title: (text) => screen.paint('bold', text),
    heading: (text) => [screen.paint('bold', text)],
    table: (rows, columns) => table(rows, columns, screen),
    sentence: (text) =>
      wrapped(printable(text), screen.width - 2).map((line, at) => `${at === 0 ? '-' : ' '} ${line}`),
  });
}

export function reportMarkdown(report: Report, now: number): string[] {
  const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return laidOut(report, now, {
    most: MOST_PASTED,
    title: (text) => `## ${text}`,
    heading: (text) => [`### ${text}`, ''],
    table: (rows, columns) => [
      row(columns.map(({ title }) => title.charAt(0) + title.slice(1).toLowerCase())),
      row(columns.map(({ align }) => (align === 'right' ? '--:' : '---'))),
      ...rows.map((each) => row(columns.map(({ cell }) => asMarkdownText(String(cell(each) ?? '–'))))),
    ],
    sentence: (text) => [`- ${asMarkdownText(text)}`],
  });
}

/** Text from logs must make no link, image, mention or cell. An underscore inside a word is no markup. */
function asMarkdownText(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]<>|~&$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&')
    .replaceAll('@', '@\u200b');
}

function laidOut(report: Report, now: number, layout: Layout): string[] {
  const section = <Row>(
    title: string,
    rows: Row[],
    command: string,
    set: (some: Row[]) => string[],
  ): string[] => [
    '',
    ...layout.heading(title),
    ...(rows.length === 0 ? ['None.'] : set(rows.slice(0, layout.most))),
    ...(rows.length > layout.most
      ? ['', `And ${rows.length - layout.most} more: \`stagewatch ${command}\`.`]
      : []),
  ];
  const heldFor = (since: string | null): string | null =>
    since === null ? null : spokenHold((now - Date.parse(since)) / SECOND);
  return [
    layout.title(`Deployments ${periodOf(report)}`),
    '',
    ...layout.table(FIGURES, figureColumns(report)),
    ...section('Failures', report.failures, 'failures', (some) => layout.table(some, failureColumns(40))),
    ...section('Incidents', report.incidents, 'incidents', (some) =>
      some.flatMap(({ summary }) => layout.sentence(summary)),
    ),
    ...section('Services not torn down', report.not_torn_down, 'submissions --service up', (some) =>
      layout.table(some, [
        { title: 'SUBMISSION', cell: ({ submission }) => submission },
        { title: 'STATUS', cell: ({ status }) => status },
        { title: 'HELD FOR', cell: ({ since }) => heldFor(since), align: 'right' },
        { title: 'HARDWARE', cell: ({ gpu }) => gpu },
      ]),
    ),
  ];
}

function periodOf({ since, until }: Totals): string {
  const [from, to] = [since, until].map((time) => moment(time).slice(0, 16));
  if (since === null) return until === null ? 'in all history' : `before ${to} UTC`;
  return until === null ? `since ${from} UTC` : `from ${from} to ${to} UTC`;
}

function figureColumns(report: Report): Column<Figure>[] {
  const { previous } = report;
  const of = (title: string, totals: Totals): Column<Figure> => ({
    title,
    cell: ([, valueOf, spoken]) => {
      const value = valueOf(totals);
      return value === null ? null : spoken(value);
    },
    align: 'right',
  });
  const own: Column<Figure>[] = [{ title: 'FIGURE', cell: ([label]) => label }, of('THIS PERIOD', report)];
  if (previous === null) return own;
  const change: Column<Figure>['cell'] = ([, valueOf, , spoken = changeOf]) =>
    spoken(valueOf(report), valueOf(previous));
  return [...own, of('THE ONE BEFORE', previous), { title: 'CHANGE', cell: change, align: 'right' }];
}
