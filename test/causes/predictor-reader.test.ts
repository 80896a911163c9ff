import { describe, expect, test } from '@jest/globals';
import { settingsSchema } from '../../src/app/settings/schema.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { createEngine } from '../../src/ingest/engine.js';
import { failedWait, predictorOf } from '../support/predictors.js';
import { batchOf, engine, START, timelinesIn } from '../support/read.js';

describe("a predictor's reader", () => {
  function read(lines, given = engine, isBrief = true) {
    const batcher = new Batcher();
    const origin = { pod: { name: predictorOf('acme-v1') }, role: 'predictor', service: 'acme-v1', isBrief };
    const reader = new PodReader('pod:a:server:0', origin, { ...given, batcher });
    const saved = lines.map((text, index) => {
      reader.push({ text, time: START + 1000 * (20 + index) }, String(index));
      reader.publish();
      return reader.save(false);
    });
    return { ...batcher.take(), saved };
  }

  test.each([
    'INFO:     Application startup complete.',
    '2026-03-02T10:00:21.000000Z  INFO text_generation_router: Connected',
  ])('keeps only errors after %j, in events and in checkpoints', (ready) => {
    const lines = [
      'loading',
      ready,
      'a secret',
      'prompt: a secret',
      'ERROR 03-02 10:00:24 [a.py:1] it broke',
    ];
    const batch = read(lines);
    expect([...new Set(batch.events.map(({ message }) => message))]).toEqual([lines[0], ready, lines[4]]);
    expect(JSON.stringify(batch)).not.toContain('secret');
    expect(JSON.stringify(read(lines, engine, false).events)).toContain('secret');
  });

  test('takes a request for the end of a start that it has missed', () => {
    expect(
      read(["INFO 03-02 10:00:24 [a.py:1] Received request a1: prompt: 'a secret'", 'a secret']).events,
    ).toEqual([]);
  });

  const own = {
    cause: 'licence_refused',
    owner: 'platform',
    patterns: ['(?i)licence server said no'],
    examples: ['Licence server said no'],
  };

  test('gives an error the cause from the settings', () => {
    const custom = createEngine(settingsSchema.parse({ causes: [own] }));
    const { failure } = timelinesIn(
      batchOf(failedWait('acme-v1')),
      read(['LICENCE SERVER SAID NO (7)'], custom),
    ).get('acme-v1');
    expect(failure).toMatchObject({
      cause: 'licence_refused',
      owner: 'platform',
      text: 'LICENCE SERVER SAID NO (7)',
    });
  });

  test.each([
    [{ patterns: ['('] }, 'expected a regular expression'],
    [{ patterns: ['x*'] }, 'matches empty text'],
    [{ examples: ['other'] }, 'no pattern matches this example'],
    [{ near_misses: ['licence server said nothing'] }, 'matches this near miss'],
  ])('is never given the cause %j', (change, message) => {
    expect(settingsSchema.safeParse({ causes: [{ ...own, ...change }] }).error.issues).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});
