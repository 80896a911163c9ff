import type { Command } from 'commander';
import { type Flags, withCsv, withDimensions, withFilters, withJson, withLimit, withStore } from './flags.js';

const ID = 'its id, its key, or the name of its job, service or pod';

export function addQueryCommands(program: Command): void {
  const command = (name: string, summary: string, json: string): Command =>
    withStore(withJson(program.command(name).description(summary), json));
  const list = (name: string, summary: string, json: string = 'a JSON array'): Command =>
    withFilters(withCsv(command(name, summary, json)));

  command('timeline', 'show what happened to one submission', 'the timeline as JSON')
    .argument('[id]', `${ID}; not needed where --from holds only one`)
    .option('--from <paths...>', 'read these logs in place of the store, and store nothing')
    .action(async (id: string | undefined, { from, ...flags }: Flags) =>
      (await import('./commands/timeline.js')).timeline(id, from as string[] | undefined, flags),
    );

  withLimit(list('submissions', 'list submissions, newest first')).action(async (flags: Flags) =>
    (await import('./commands/submissions.js')).submissions(flags),
  );

  withLimit(list('events', 'list stored events in time order', 'one JSON event a line'))
    .option('--submission <id>', 'of this submission')
    .option('--kind <kind>', 'of this kind, such as stage_end or unknown')
    .option('--search <text>', 'whose message has this text in it')
    .action(async (flags: Flags) => (await import('./commands/events.js')).events(flags));

  withDimensions(list('stages', 'show statistics of stage durations')).action(async (flags: Flags) =>
    (await import('./commands/stages.js')).stages(flags),
  );

  command('compare', 'set two submissions side by side', 'the comparison as JSON')
    .argument('<a>', 'one submission')
    .argument('<b>', 'the other')
    .action(async (a: string, b: string, flags: Flags) =>
      (await import('./commands/compare.js')).compare(a, b, flags),
    );
}
