import type { Command } from 'commander';
import { type Flags, withJson, withLimit, withPods, withStore } from './flags.js';

export function addUpkeepCommands(program: Command): void {
  const command = (parent: Command, name: string, summary: string, isDefault: boolean = false): Command =>
    withStore(withJson(parent.command(name, { isDefault }).description(summary), 'JSON'));

  withPods(
    command(program, 'doctor', "check the cluster's permissions, the store, the backlog and the disk"),
  ).action(async (flags: Flags) => (await import('./commands/doctor.js')).doctor(flags));
  command(program, 'migrate', 'copy the embedded store into Elasticsearch').action(async (flags: Flags) =>
    (await import('./commands/migrate.js')).migrateCommand(flags),
  );
  command(program, 'backup', 'copy the embedded store to a file, also while it is served')
    .argument('<file>', 'where to; a folder that holds it as stagewatch.db is a data folder')
    .option('--force', 'replace the file if it exists')
    .action(async (file: string, flags: Flags) => (await import('./commands/backup.js')).backup(file, flags));
  command(program, 'mask', "mask the secrets in what is already stored, with today's patterns")
    .option('--dry-run', 'only count what would change')
    .action(async (flags: Flags) => (await import('./commands/mask.js')).maskCommand(flags));
  command(program, 'delete', 'remove a submission, with its events, facts and alerts')
    .argument('<id>', 'its id, its key, or the name of its job, service or pod')
    .option('-y, --yes', 'do not ask first; without a terminal it never asks')
    .action(async (id: string, flags: Flags) =>
      (await import('./commands/delete.js')).deleteCommand(id, flags),
    );

  const load = (): Promise<typeof import('./commands/refused.js')> => import('./commands/refused.js');
  const refused = program
    .command('refused')
    .description('list or replay the records that Elasticsearch refused');
  withLimit(command(refused, 'list', 'list them, with the reasons', true)).action(async (flags: Flags) =>
    (await load()).listRefused(flags),
  );
  command(refused, 'replay', 'offer them again').action(async (flags: Flags) => (await load()).replay(flags));
  withStore(refused.command('discard').description('give some up for good'))
    .argument('<ids...>')
    .action(async (ids: string[], flags: Flags) => (await load()).discard(ids, flags));
}
