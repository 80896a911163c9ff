import { explain } from '../../../grammars/kit/explain.js';
import type { Form } from '../../../grammars/kit/form.js';
import { checkExamples } from '../../../grammars/user-forms.js';
import { loadSettings } from '../../app/settings/load.js';
import type { LogEvent } from '../../core/model/events.js';
import { counted } from '../../core/model/wording.js';
import { withoutTerminalCodes } from '../../core/parse/entries.js';
import { Batcher } from '../../core/read/batcher.js';
import { type Template, TemplateMiner } from '../../core/stats/templates.js';
import { createEngine, grammarOf } from '../../ingest/engine.js';
import { readInputs } from '../../ingest/read-inputs.js';
import { inputsAt } from '../../ingest/sources/files/inputs.js';
import { eventsQuery } from '../../query/inputs.js';
import { printable } from '../../runtime/printable.js';
import { limitOf, listingsOf, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { EXIT_CODES, print, printJson, reportFault, tell, warn } from '../output.js';
import { type Column, table } from '../terminal/table.js';
import { clipped, screenOf } from '../terminal/text.js';

const DEFAULT_TEMPLATES = 50;
/** Lines of the last two kinds count if only a catch-all form took them. */
const UNSURE_KINDS = ['unknown', 'step', 'status'];

/** `kind` is what its lines were read as. */
type UnsureTemplate = Template & { kind: string };

/** Groups the unknown lines in the given logs, or in the store if no path is given. */
export async function unknownLines(paths: string[], flags: Flags): Promise<void> {
  const engine = createEngine(loadSettings(flags, process.env));
  const limit = limitOf(flags, DEFAULT_TEMPLATES);
  const miners = new Map(UNSURE_KINDS.map((kind) => [kind, new TemplateMiner()]));
  const mine = (events: LogEvent[]): void => {
    for (const { kind, message } of events) {
      const line = miners.has(kind) ? engine.grammar.parse(message) : null;
      if (line !== null && (kind === 'unknown' || line.loose === true)) miners.get(kind)?.add(line.body);
    }
  };

  if (paths.length > 0) {
    const reading = { ...engine, batcher: new Batcher('events') };
    const handlers = { onFault: reportFault, onWarning: warn };
    for await (const { events } of readInputs(inputsAt(paths, reportFault), reading, 0, handlers))
      mine(events);
  } else {
    await withQueries(flags, async (queries) => {
      for (const kind of UNSURE_KINDS) {
        const filters = { ...flags, kind, all: true };
        for await (const events of listingsOf(eventsQuery, filters, Infinity, (query) =>
          queries.events(query),
        ))
          mine(events);
      }
    });
  }

  const templates = [...miners]
    .flatMap(([kind, miner]) => miner.templates.map((template) => ({ ...template, kind })))
    .sort((a, b) => b.count - a.count)
    .slice(0, limit);
  await (flags.json === true
    ? printJson(templates)
    : printTemplates(templates, miners.get('unknown')?.templates.length === 0));
}

async function printTemplates(templates: UnsureTemplate[], isAllKnown: boolean): Promise<void> {
  const screen = screenOf(process.stdout);
  const columns: Column<UnsureTemplate>[] = [
    { title: 'COUNT', cell: ({ count }) => count, align: 'right' },
    { title: 'READ AS', cell: ({ kind }) => kind },
    { title: 'TEMPLATE', cell: ({ template }) => clipped(template, screen.width - 19) },
  ];
  if (isAllKnown) tell('There are no unknown lines.');
  if (templates.length > 0) await print(table(templates, columns, screen));
  if (templates.some(({ kind }) => kind !== 'unknown'))
    tell(
      'Lines read as a step or a status do not count as unknown. They are listed because only a catch-all form matched them. If one means something else, add a form for it.',
    );
}

export async function explainLine(line: string, flags: Flags): Promise<void> {
  const text = withoutTerminalCodes(line).trimEnd();
  const explanation = explain(grammarOf(loadSettings(flags, process.env)), text);
  const { form, syntax, statement, nearest, job, level, time, tag } = explanation;
  if (form === null) process.exitCode = EXIT_CODES.not_found;
  if (flags.json === true) return printJson(explanation);

  const prefixes = Object.entries({ job, level, time: time && new Date(time).toISOString(), tag }).filter(
    ([, value]) => value !== null,
  );
  const read = [
    `form      ${form ?? ''}: ${syntax ?? ''}`,
    ...prefixes.map(([name, value]) => `${name.padEnd(10)}${String(value)}`),
    `says      ${JSON.stringify(statement)}`,
  ];
  const stopped =
    nearest === null
      ? ['No form takes this line, and none comes near.']
      : [
          `No form takes this line. The nearest is ${nearest.form}: ${nearest.syntax}`,
          `  ${text}`,
          `  ${' '.repeat(nearest.column - 1)}^ column ${nearest.column}: expected ${nearest.expected}`,
        ];
  await print((form === null ? stopped : read).map(printable));
}

/** With forms of the user's, loading the grammar has already checked every example. */
export async function testForms(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const grammar = grammarOf(settings);
  const builtIn = grammar.forms.flatMap((form) => Object.keys(form.examples));
  if (settings.forms.length === 0) checkExamples(grammar, []);

  const own = settings.forms.flatMap(({ name, examples }) =>
    examples.map((line) => ({ form: name, line, statement: grammar.parse(line).statement })),
  );
  if (flags.json === true)
    return printJson({ forms: grammar.forms.length, examples: builtIn.length + own.length, own });
  const summary = `${counted(grammar.forms.length, 'form')} (${settings.forms.length} of your own) read their ${builtIn.length + own.length} examples.`;
  const lines = own.flatMap(({ form, line, statement }) => [
    `✓ ${form}: ${line}`,
    `    ${JSON.stringify(statement)}`,
  ]);
  await print([...lines, summary].map(printable));
}

export function listForms(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const grammar = grammarOf(settings);
  const examplesOf = (form: Form): string[] =>
    settings.forms.find(({ name }) => `user_${name}` === form.name)?.examples ?? Object.keys(form.examples);
  const forms = grammar.forms.map((form) => {
    const kinds = [...new Set(examplesOf(form).map((line) => grammar.parse(line).statement.kind))];
    return { name: form.name, kinds, syntax: form.syntax, examples: examplesOf(form) };
  });
  if (flags.json === true) return printJson(forms);
  const columns: Column<(typeof forms)[number]>[] = [
    { title: 'FORM', cell: ({ name }) => name },
    { title: 'KIND', cell: ({ kinds }) => kinds.join(', ') },
    { title: 'SYNTAX', cell: ({ syntax }) => syntax },
  ];
  return print(table(forms, columns, screenOf(process.stdout)));
}
