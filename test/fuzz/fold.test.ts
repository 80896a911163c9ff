import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../../src/core/model/limits.js';
import { timelineSchema } from '../../src/core/model/timeline.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
import { batchOf, engine, START, timelinesIn } from '../support/read.js';
import { effort, mangledLine, mangledLog, TIMEOUT_MS } from './fuzzing.js';

test(
  'any order of mangled lines gives valid timelines, and outside pages no id twice',
  () => {
    fc.assert(
      fc.property(mangledLog, ({ text }) => {
        const batch = batchOf(text);
        for (const timeline of timelinesIn(batch).values())
          expect(timelineSchema.safeParse(timeline).error?.issues).toBeUndefined();
        // Two copies of a page are meant to share their ids.
        const ids = batch.events.map(({ id }) => id).filter((id) => id.startsWith('file:'));
        expect(new Set(ids).size).toBe(ids.length);
      }),
      effort(),
    );
  },
  TIMEOUT_MS,
);

test(
  'a log that repeats itself for weeks does not make its reader grow',
  () => {
    const ROUNDS = 600;
    // These have limits of their own, which take longer to reach.
    const capped = {
      message: LIMITS.groupChars + 1,
      events: LIMITS.correctableEventsPerStage,
      stress: LIMITS.stressLinesPerStage,
    };
    const withoutCapped = (key, value) =>
      Object.hasOwn(capped, key) && value?.length <= capped[key] ? undefined : value;
    fc.assert(
      fc.property(fc.array(mangledLine, { maxLength: 8 }), (lines) => {
        const reader = new DocumentReader({ ...engine, batcher: new Batcher('events') });
        const sizes = Array.from({ length: ROUNDS }, (_, round) => {
          const time = new Date(START + round * 7 * 3600 * 1000).toISOString();
          for (const text of lines) reader.push(`${time} ${text}`, false);
          reader.publish();
          return round % 50 === 49 ? JSON.stringify(reader.state, withoutCapped).length : 0;
        });
        expect(sizes.at(-1)).toBeLessThan(1.5 * Math.max(...sizes.slice(0, ROUNDS / 2)) + 1000);
      }),
      effort(0.05),
    );
  },
  TIMEOUT_MS,
);
