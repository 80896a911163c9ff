import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createGrammar } from '../../grammars/index.js';
import { explain } from '../../grammars/kit/explain.js';
import { effort, mangledLine, TIMEOUT_MS } from './fuzzing.js';

const [grammar, other] = [createGrammar(), createGrammar()];
const anyLine = fc.oneof(
  mangledLine,
  fc.tuple(mangledLine, mangledLine).map((pair) => pair.join('')),
  fc.string({ unit: 'binary' }),
);

test(
  'any line has a reading that survives JSON, whatever was read before it',
  () => {
    fc.assert(
      fc.property(anyLine, anyLine, (before, line) => {
        explain(other, before);
        const parsed = grammar.parse(line);
        expect(other.parse(line)).toEqual(parsed);
        expect(line.endsWith(parsed.body)).toBe(true);
        JSON.stringify(parsed, (_, value) => {
          if (typeof value === 'number') expect(Number.isFinite(value)).toBe(true);
          return value;
        });
      }),
      effort(5),
    );
  },
  TIMEOUT_MS,
);
