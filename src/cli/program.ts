import { Command, Option } from 'commander';
import { GROUPINGS } from '../model/store.js';
import { VERSION } from '../model/version.js';
import { withConfig, withFilters, withJson, withLimit, withStore, type Flags } from './flags.js';

const PATHS = 'files, folders, or - for standard input';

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
  withStore(command('serve', 'follow files and pods, store what they say, and answer over HTTP'))
    .argument('[paths...]', PATHS)
    .option('--namespace <namespace>', 'follow the pods of this namespace')
    .option('--selector <selector>', 'follow only the pods that match this label selector')
    .option(
      '--submission-label <key>',
      "the label or annotation that names a pod's submission (default: submission-id)",
    )
    .option('--host <address>', 'listen on this address (default: 127.0.0.1)')
    .option('--port <n>', 'listen on this port (default: 7420)')
    .action(async (paths: string[], flags: Flags) =>
      (await import('./commands/serve.js')).serve(paths, flags),
    );

  withJson(
    withStore(command('ingest', 'store logs, and return once they can be queried')),
    'a summary as JSON',
  )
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
  withStore(withJson(command('timeline', 'show what happened to one submission'), 'the timeline as JSON'))
    .argument('<id>', 'its id, its key, or the name of its job, service or pod')
    .action(async (id: string, flags: Flags) => (await import('./commands/timeline.js')).timeline(id, flags));

  withStore(
    withFilters(
      withJson(withLimit(command('submissions', 'list submissions, newest first')), 'a JSON array'),
    ),
  ).action(async (flags: Flags) => (await import('./commands/submissions.js')).submissions(flags));

  withStore(
    withFilters(
      withJson(withLimit(command('events', 'list stored events in time order')), 'one JSON event a line'),
    ),
  )
    .option('--submission <id>', 'of this submission')
    .option('--kind <kind>', 'of this kind, such as stage_end or unknown')
    .option('--search <text>', 'whose message has this text in it')
    .action(async (flags: Flags) => (await import('./commands/events.js')).events(flags));

  withStore(withFilters(withJson(command('stages', 'show statistics of stage durations'), 'a JSON array')))
    .addOption(new Option('--group-by <field>', 'give a row for each value of this').choices(GROUPINGS))
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(async (flags: Flags) => (await import('./commands/stages.js')).stages(flags));

  return program;
}
