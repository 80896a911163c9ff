import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createGrammar } from '../../grammars/index.js';
import { eventLines } from '../../src/cli/event-lines.js';
import { RecurringLines } from '../../src/core/parse/recurring-lines.js';
import { printableJson } from '../../src/runtime/printable.js';
import { batchOf } from '../support/read.js';
import { effort, mangledLine, TIMEOUT_MS } from './fuzzing.js';

// Each shortcut gives what the plain way gives.

const grammar = createGrammar();
const jobPrefix = fc.constantFrom(
  '',
  'a-v1-mkmlizer: ',
  'b-mkmlizer: ',
  'b-mkmlizer:  ',
  'INFO b-mkmlizer: ',
);

test(
  'a line that recurs, behind any job’s prefix, reads as the grammar reads it',
  () => {
    const recurring = new RecurringLines(grammar);
    fc.assert(
      fc.property(fc.array(jobPrefix, { minLength: 6 }), mangledLine, (prefixes, body) => {
        for (const prefix of prefixes)
          expect(recurring.parse(prefix + body)).toEqual(grammar.parse(prefix + body));
      }),
      effort(5),
    );
  },
  TIMEOUT_MS,
);

test(
  'events are printed as JSON that cannot command a terminal',
  () => {
    const anyText = fc.string({ unit: fc.constantFrom(...'a "\\\t\x7f\x9b\xa0é║😀') });
    const header = anyText.map((text) => `submission_id: x${text}_v1\nformatter: ['\\x9b']`);
    const record = anyText.map((message) =>
      JSON.stringify({ message: `${message}\ud800`, podName: message, submission: 'a_v1' }),
    );
    fc.assert(
      fc.property(fc.array(fc.oneof(mangledLine, anyText, header, record)), (lines) => {
        const { events } = batchOf(lines.join('\n'));
        const printed = eventLines(events).toString();
        expect(
          printed
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line)),
        ).toEqual(events);
        expect(printableJson(printed)).toBe(printed);
      }),
      effort(),
    );
  },
  TIMEOUT_MS,
);
