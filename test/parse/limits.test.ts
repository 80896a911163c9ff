import { expect, test } from '@jest/globals';
import { hostileTexts, LAST_LINE } from '../support/hostile.js';
import { batchOf, timelinesIn } from '../support/read.js';

const visible = (text) => text.replace(/\s/g, '');

test.each(hostileTexts(3))('$name: all its text is kept, and the line after it is read', ({ pieces }) => {
  const text = [...pieces()].join('');
  const batch = batchOf(text);
  const kept = batch.events.map(({ original, message }) => original ?? message).join('');

  expect(batch.events.at(-1)).toMatchObject({ kind: 'stage_start', message: LAST_LINE });
  expect(visible(kept) === visible(text)).toBe(true);
  expect(JSON.stringify([batch, [...timelinesIn(batch)]])).toContain('Afterwards');
});

test('a Python literal is read up to its limit, and kept as text beyond it', () => {
  const formatterOf = (count) =>
    batchOf(`submission_id: acme_v1\nformatter: [${'1,'.repeat(count)}]\n`).events[0].data.formatter;
  expect(formatterOf(20_000)).toHaveLength(20_000);
  expect(formatterOf(30_000)).toBe(`[${'1,'.repeat(30_000)}]`);
});
