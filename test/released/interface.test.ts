import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';

test('every name in the released interface is still there', async () => {
  const released = readFileSync('test/released/interface.txt', 'utf8').trim().split('\n');
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['scripts/run-ts.js', 'test/released/interface-names.ts', '.'],
    { maxBuffer: 2 ** 24 },
  );
  const present = new Set(stdout.split('\n'));
  expect(released.length).toBeGreaterThan(1000);
  expect(released.filter((name) => !present.has(name))).toEqual([]);
});
