import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { stagewatch } from '../support/processes.js';

test("the README's example is what the command prints", async () => {
  const [, command, shown] = /```console\n\$ npx stagewatch (.+)\n([^]*?)```/.exec(
    readFileSync('README.md', 'utf8'),
  );
  expect((await stagewatch(command.split(' '), { env: { COLUMNS: '100' } })).stdout).toBe(shown);
});
