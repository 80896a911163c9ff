import { type Command, Option } from 'commander';
import { DIMENSION_NAMES } from '../core/model/dimensions.js';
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

  command(
    'wait',
    'wait for a deploy run to end: exit 0 if deployed, 1 if failed, 124 on time-out',
    'the timeline as JSON',
  )
    .argument('<id>', `${ID}; it need not be known yet`)
    .option('--timeout <seconds>', 'give up after this long')
    .action(async (id: string, flags: Flags) => (await import('./commands/wait.js')).wait(id, flags));

  withLimit(withDimensions(list('submissions', 'list submissions, newest first')))
    .option('--result <result>', 'whose newest deploy run ended so: deployed or failed')
    .option('--cause <cause>', 'that failed for this cause, such as gpu_out_of_memory')
    .option('--owner <owner>', 'whose failure this party can mend: submitter, platform or unknown')
    .option('--service <state>', 'with up, those whose inference service was not torn down')
    .action(async (flags: Flags) => (await import('./commands/submissions.js')).submissions(flags));

  withLimit(list('events', 'list stored events in time order', 'one JSON event a line'))
    .option('--submission <id>', 'of this submission')
    .option('--kind <kind>', 'of this kind, such as stage_end or unknown')
    .option('--search <text>', 'whose message has this text in it')
    .option('--start <event>', 'from the event with this id on')
    .option('-f, --follow', 'print the newest, and then each new one as it is stored')
    .action(async (flags: Flags) => (await import('./commands/events.js')).events(flags));

  withDimensions(list('stages', 'show statistics of stage durations'))
    .addOption(new Option('--group-by <field>', 'give a row for each value of this').choices(DIMENSION_NAMES))
    .option('--steps', "also give a row for each of a stage's steps")
    .action(async (flags: Flags) => (await import('./commands/stages.js')).stages(flags));

  const fleet = (): Promise<typeof import('./commands/fleet.js')> => import('./commands/fleet.js');
  list('failures', 'count failed submissions by cause and owner').action(async (flags: Flags) =>
    (await fleet()).failures(flags),
  );
  list('incidents', 'find periods in which a stage or a step was slower, or failed more, than usual').action(
    async (flags: Flags) => (await fleet()).incidents(flags),
  );
  withFilters(command('report', 'sum up a period on one screen', 'the report as JSON'))
    .addOption(new Option('--markdown', 'print Markdown, for pasting').conflicts('json'))
    .action(async (flags: Flags) => (await fleet()).report(flags));
  withLimit(list('profiles', 'list profiles, the highest throughput first')).action(async (flags: Flags) =>
    (await fleet()).profiles(flags),
  );

  command('compare', 'set two submissions side by side', 'the comparison as JSON')
    .argument('<a>', 'one submission')
    .argument('<b>', 'the other')
    .action(async (a: string, b: string, flags: Flags) =>
      (await import('./commands/compare.js')).compare(a, b, flags),
    );
}
