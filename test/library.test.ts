import { expect, test } from '@jest/globals';
import { LogReader, parseLine, readLog } from '../src/index.js';
import { EXAMPLES, expectTimeline } from './support/expected.js';

test.each(EXAMPLES)(
  '$name gives its timeline, and the same events in any chunks',
  ({ id, text, expected }) => {
    const whole = readLog(text);
    expectTimeline(
      whole.timelines.find(({ submission }) => submission.id === id),
      expected,
    );

    const [reader, bytes, events] = [new LogReader(), Buffer.from(text), []];
    for (let at = 0; at < bytes.length; at += 97) events.push(...reader.push(bytes.subarray(at, at + 97)));
    events.push(...reader.end());
    const said = (list) => list.map(({ id, kind, message }) => [id, kind, message]);
    expect(said(events)).toEqual(said(whole.events));
    expect(reader.timelines()).toEqual(expect.arrayContaining(whole.timelines));
  },
);

test('one line is read by itself', () => {
  expect(parseLine('Pipeline stage MKMLizer completed in 12.50s').statement).toEqual({
    kind: 'stage_end',
    stage: 'MKMLizer',
    duration_s: 12.5,
  });
});
