import { expect, test } from '@jest/globals';
import { checkpointText, parseCheckpoint } from '../../src/ingest/checkpoints.js';

const migrations = [({ a }) => ({ b: a }), ({ b }) => ({ c: b })];

test.each([
  ['with no version', '{"cursor":7,"reader":{"a":1}}'],
  ['of version 2', checkpointText({ cursor: 7, reader: { b: 1 } }, migrations.slice(0, 1))],
  ['of the newest version', checkpointText({ cursor: 7, reader: { c: 1 } }, migrations)],
])('a checkpoint %s is read in the newest form', (_, text) => {
  expect(parseCheckpoint('log', text, migrations)).toEqual({ cursor: 7, reader: { c: 1 } });
});

test.each([
  ['{"version":4,"cursor":7,"reader":{}}', 'log has version 4, and this stagewatch reads up to version 3'],
  ['{"cursor":7,"rea', 'log is damaged'],
  ['{"cursor":7}', 'log is damaged'],
])('%s is refused', (text, message) => {
  expect(() => parseCheckpoint('log', text, migrations)).toThrow(message);
});
