import { expect, test } from '@jest/globals';
import { batchWith } from '../../src/core/model/observations.js';
import { maskStore } from '../../src/storage/mask.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { batchOf } from '../support/read.js';
import { expectToMaskWhatIsStored } from '../support/stored-secrets.js';

test('mask leaves no byte of a secret in the data folder', () => expectToMaskWhatIsStored());

test('a private key and a named field that an older version stored are masked', async () => {
  const store = new SqliteStore(openDatabase(':memory:'));
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
  const messages = [begin, 'Ab1/'.repeat(16), 'Ab1/', end];
  const events = batchOf('a\nb\nc\nd').events.map((event, at) => ({ ...event, message: messages[at] }));
  events[0].data = { developer_key: 12345678, max_input_tokens: 1024 };
  await store.write(batchWith({ events }));

  expect(await maskStore(store, false)).toMatchObject({ events: 3 });
  expect(await store.eventsAfter('', 9)).toMatchObject([
    { message: begin, data: { developer_key: '[masked]', max_input_tokens: 1024 } },
    ...['[masked]', '[masked]', end].map((message) => ({ message })),
  ]);
});
