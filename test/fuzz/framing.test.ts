import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { maskSecrets } from '../../src/core/parse/secrets.js';
import { LineSplitter } from '../../src/core/unwrap/line-splitter.js';
import { batchOf } from '../support/read.js';
import { effort, mangledLog, TIMEOUT_MS } from './fuzzing.js';

test(
  'any bytes in any chunks give the lines that they hold',
  () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0x0a, 0x0d, 0xe2, 0x96, 0x88));
    const chunks = fc.array(
      fc.array(byte).map((bytes) => Buffer.from(bytes)),
      { size: 'medium' },
    );
    fc.assert(
      fc.property(chunks, (pieces) => {
        const lines = [];
        const splitter = new LineSplitter((line) => lines.push(line));
        for (const piece of [...pieces, Buffer.from('\n')]) splitter.push(piece);
        expect(lines).toEqual(Buffer.concat(pieces).toString().split('\n'));
      }),
      effort(),
    );
  },
  TIMEOUT_MS,
);

test(
  'every line that is not blank is in some event, in any wrapping',
  () => {
    // eslint-disable-next-line no-control-regex -- padding is dropped
    const visible = (text) => text.replace(/[\s\x00]/g, '');
    fc.assert(
      fc.property(mangledLog, ({ lines, text }) => {
        const kept = visible(
          batchOf(text)
            .events.map(({ message }) => message)
            .join(''),
        );
        // A line may lose a leading timestamp to the event's time, and a secret to its mask.
        const plain = lines.filter((line) => maskSecrets(line) === line && !/^\d{4}-/.test(line));
        expect(
          plain.flatMap((line) => line.split(/[\r\n]/)).filter((line) => !kept.includes(visible(line))),
        ).toEqual([]);
      }),
      effort(),
    );
  },
  TIMEOUT_MS,
);
