import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { ExportWatch } from '../../src/ingest/export-watch.js';
import { JournalIntake } from '../../src/ingest/intake.js';
import { RECORDS, simulatedLines } from '../support/collectors.js';
import { EXPORTS } from '../support/exports.js';
import { engine } from '../support/read.js';
import { alertingWriter } from '../support/writer.js';

const lines = simulatedLines(1);

/** What is said of a text that grows line by line. */
function formatsOf(text) {
  const watch = new ExportWatch(engine.grammar);
  return text.split('\n').flatMap((line) => (watch.add(line), watch.format() ?? []));
}

test('a followed export gets one warning, which names its format and the way to read it', async () => {
  const writer = alertingWriter();
  const feed = new JournalIntake({ ...writer, stop: new AbortController().signal }).document('path:a.csv');
  for (const line of EXPORTS['Kibana Discover'](lines).split('\n').slice(0, 8)) {
    feed.push(line, false);
    await feed.commit(null);
  }
  expect(writer.log.lines).toEqual([expect.stringMatching(/export \(CSV.*stagewatch ingest/)]);
});

test.each(['gcloud logging read', 'a search answer on one line', 'argo logs', 'a saved page'])(
  '%s is told from a plain log',
  (name) => expect(formatsOf(EXPORTS[name](lines))).toHaveLength(1),
);

test("no example is taken for an export, nor is a collector's file", () => {
  const examples = readdirSync('examples').filter((name) => /\.(?:log|txt)$/.test(name));
  const texts = examples.map((name) => readFileSync(`examples/${name}`, 'utf8'));
  const records = lines.map((line) => JSON.stringify(RECORDS.Vector(line))).join('\n');
  expect([...texts, records].flatMap(formatsOf)).toEqual([]);
});
