import type { Command } from 'commander';

export function addProbeCommands(program: Command): void {
  program.commandsGroup('Measuring:');
}
