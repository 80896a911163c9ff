import { CommanderError } from 'commander';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';
import { EXIT_CODES, reportFault } from './output.js';
import { createProgram } from './program.js';

process.stdout.on('error', (error) => {
  // A reader such as `head` has had enough.
  if (codeOf(error) !== 'EPIPE')
    reportFault(new StagewatchError('bad_input', `Cannot write the output: ${messageOf(error)}.`));
  process.exit();
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof StagewatchError) reportFault(error);
  else if (error instanceof CommanderError)
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.bad_input;
  else throw error;
}
