import { Command } from 'commander';
import { VERSION } from '../core/model/version.js';
import { addAlertCommands } from './alert-commands.js';
import {
  type Flags,
  withAddress,
  withConfig,
  withFilters,
  withIndex,
  withJson,
  withLimit,
  withNotifiers,
  withPods,
  withStore,
} from './flags.js';
import { addKibanaCommands } from './kibana-commands.js';
import { addProbeCommands } from './probe-commands.js';
import { addQueryCommands } from './query-commands.js';
import { addUpkeepCommands } from './upkeep-commands.js';

const PATHS = 'files, folders, globs, or - for standard input';

/** Each command's code is loaded only when it runs, so that asking for help or a timeline stays quick. */
export function createProgram(): Command {
  const program = new Command('stagewatch')
    .description(
      'Turns the logs of a model-deployment pipeline into timelines, stage statistics and failures.',
    )
    .version(VERSION)
    .configureOutput({
      outputError: (text, write) => {
        write(
          `stagewatch: ${text
            .replace(/^error: /, '')
            .trim()
            .replace(/\s*\n/g, ' ')}. See --help.\n`,
        );
      },
    })
    .exitOverride();
  const command = (name: string, summary: string): Command => program.command(name).description(summary);

  program.commandsGroup('Reading logs:');
  const serve = command('serve', 'follow files and pods, store what they say, alert, and answer over HTTP');
  withIndex(serve).option(
    '--from-since <time>',
    'start at a date, a time, or an age such as 7d (default: the oldest)',
  );
  withNotifiers(withPods(withAddress(withStore(serve))))
    .argument('[paths...]', PATHS)
    .option('--read-only', 'only answer queries, as a replica')
    .option(
      '--submission-label <key>',
      "the label or annotation that names a pod's submission (default: submission-id)",
    )
    .action(async (paths: string[], flags: Flags) =>
      (await import('./commands/serve.js')).serve(paths, flags),
    );

  const ingest = withIndex(command('ingest', 'store logs, and return once they can be queried'))
    .option('--since <time>', 'from a date, a time, or an age such as 12h or 7d')
    .option('--until <time>', 'up to, and not including');
  withJson(withStore(ingest), 'a summary as JSON')
    .argument('[paths...]', PATHS)
    .action(async (paths: string[], flags: Flags) =>
      (await import('./commands/ingest.js')).ingestCommand(paths, flags),
    );

  withJson(
    withConfig(command('parse', 'print the events in logs, and store nothing')),
    'one JSON event a line, as without it',
  )
    .argument('[paths...]', PATHS)
    .action(async (paths: string[], flags: Flags) =>
      (await import('./commands/parse.js')).parse(paths, flags),
    );

  program.commandsGroup('Asking:');
  addQueryCommands(program);
  addAlertCommands(program);

  addProbeCommands(program);

  program.commandsGroup('Looking after it:');
  addUpkeepCommands(program);
  addKibanaCommands(program);

  program.commandsGroup('When the log changes:');
  const grammar = command('grammar', 'see what the grammar reads, and what it does not');
  const grammarCommands = (): Promise<typeof import('./commands/grammar.js')> =>
    import('./commands/grammar.js');
  const about = (name: string, summary: string): Command =>
    withJson(grammar.command(name).description(summary), 'JSON');

  withStore(
    withFilters(
      withLimit(
        about(
          'unknown',
          'group unknown lines, and those that only a catch-all form matched, into counted templates',
        ),
      ),
    ),
  )
    .argument('[paths...]', 'logs to read in place of the store')
    .action(async (paths: string[], flags: Flags) => (await grammarCommands()).unknownLines(paths, flags));
  withConfig(about('explain', 'show the form that takes a line, or where the nearest one stopped'))
    .argument('<line>')
    .action(async (line: string, flags: Flags) => (await grammarCommands()).explainLine(line, flags));
  withConfig(about('test', 'check every form, yours too, against its examples')).action(
    async (flags: Flags) => (await grammarCommands()).testForms(flags),
  );
  withConfig(about('forms', 'list the forms')).action(async (flags: Flags) =>
    (await grammarCommands()).listForms(flags),
  );

  withStore(
    withJson(command('reprocess', 'rebuild timelines from the stored events'), 'a summary as JSON'),
  ).action(async (flags: Flags) => (await import('./commands/reprocess.js')).reprocessCommand(flags));

  program.commandsGroup('Trying it out:');
  withAddress(
    withStore(
      command('demo', 'serve a simulated pipeline, with a month of history, from a store of its own'),
    ),
  ).action(async (flags: Flags) => (await import('./commands/demo.js')).demo(flags));

  return program;
}
