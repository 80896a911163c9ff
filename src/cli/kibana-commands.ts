import type { Command } from 'commander';

export function addKibanaCommands(program: Command): void {
  program.commandsGroup('Looking after it:');
}
