import type { Command } from 'commander';
import { type Flags, withConfig, withJson } from './flags.js';

export function addKibanaCommands(program: Command): void {
  const load = (): Promise<typeof import('./commands/kibana.js')> => import('./commands/kibana.js');
  const kibana = program
    .commandsGroup('Looking after it:')
    .command('kibana')
    .description('install the dashboards and rules in Kibana');
  const sub = (name: string, summary: string): Command =>
    withConfig(kibana.command(name).description(summary))
      .option('--space, --kibana-space <id>', "the space's id (default: default)")
      .option('--index-prefix <prefix>', "the start of every index's name (default: stagewatch)")
      .option('--public-url <url>', "the service's address, for links to its page");

  withJson(sub('install', 'install or update the data views, dashboards and rules'), 'what became of each')
    .option('--url, --kibana-url <url>', "Kibana's address, with its base path")
    .option('--kibana-ca-file <file>', "the CA that signed Kibana's certificate")
    .option('--no-rules', 'leave the rules out')
    .action(async (flags: Flags) => (await load()).install(flags));
  sub('export', 'print the data views and dashboards, to import by hand').action(async (flags: Flags) =>
    (await load()).exportObjects(flags),
  );
}
