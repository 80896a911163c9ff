import { type Command, Option } from 'commander';
import { type Flags, withCsv, withJson, withLimit, withNotifiers, withStore } from './flags.js';

export function addAlertCommands(program: Command): void {
  const load = (): Promise<typeof import('./commands/alerts.js')> => import('./commands/alerts.js');
  const alerts = withStore(
    withJson(
      withCsv(
        withLimit(
          program.command('alerts').description('list alerts, firing and past; silence or test them'),
        ),
      ),
      'a JSON array',
    ),
  )
    .option('--since <time>', 'from a date, a time, or an age such as 12h or 7d')
    .option('--until <time>', 'up to, and not including')
    .option('--submission <id>', 'of this submission')
    .option('--rule <rule>', 'of this rule, such as failed_requests')
    .addOption(new Option('--state <state>', 'in this state').choices(['firing', 'resolved']))
    .action(async (flags: Flags) => (await load()).showAlerts(flags));
  // The parent takes the flags that it shares with a subcommand, wherever they stand.
  const sub = (name: string, summary: string): Command =>
    withStore(withJson(alerts.command(name).description(summary), 'JSON'));
  const flagsOf = (command: Command): Flags => command.optsWithGlobals();

  withNotifiers(sub('test', 'send a test alert to every notifier')).action(
    async (_: Flags, command: Command) => (await load()).testAlert(flagsOf(command)),
  );
  sub('silence', 'hold back notifications for a time')
    .requiredOption('--for <span>', 'how long, such as 30m, 2h or 7d')
    .option('--rule <rule>', 'only of this rule')
    .option('--submission <id>', 'only of this submission')
    .option('--comment <text>', 'why')
    .action(async (_: Flags, command: Command) => (await load()).silence(flagsOf(command)));
  sub('silences', 'list the silences that are in force').action(async (_: Flags, command: Command) =>
    (await load()).listSilences(flagsOf(command)),
  );
  sub('unsilence', 'end a silence now')
    .argument('<id>')
    .action(async (id: string, _: Flags, command: Command) => (await load()).unsilence(id, flagsOf(command)));
}
