import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { temporaryFolder } from '../support/processes.js';
import { describeFleet } from './fleet.js';
import { describeLongHistory } from './long-history.js';
import { describeStore } from './store-contract.js';

const newPath = () => join(temporaryFolder(), 'stagewatch.db');

const createStore = () => new SqliteStore(openDatabase(newPath()));
describeStore(createStore);
describeLongHistory(createStore);
describeFleet(createStore);

test.each([
  ['user_version = 7', /has store format 7, and this stagewatch reads format \d/],
  ['application_id = 1', /is not a stagewatch store/],
])('a file with %s is refused', (pragma, message) => {
  const path = newPath();
  const database = openDatabase(path);
  database.pragma(pragma);
  database.close();
  expect(() => openDatabase(path)).toThrow(message);
});

test('a file that is no database is refused', () => {
  const path = newPath();
  writeFileSync(path, 'not a database, and longer than its header would be'.repeat(10));
  expect(() => openDatabase(path)).toThrow(/Cannot use .* as a store: file is not a database/);
});
