import { expect, test } from '@jest/globals';
import { batchOf, outline, START, timed, timelinesIn, untimed } from '../support/read.js';
import {
  converted,
  converting,
  failingCheck,
  NO_RESPONSE,
  passingCheck,
  stamped,
  untilStress,
} from '../support/scripts.js';

// A stage that never ended must not take a later submission's lines.

const HEALTHY = 'Received healthy response to inference request in';

const checking = (key, at) => `${at} Running pipeline stage ISVCDeployer
  ${at + 0.1} Creating inference service ${key}
  ${at + 9.9} Inference service ${key} ready after 9.8s
  ${at + 10} Pipeline stage ISVCDeployer completed in 10.00s
  ${at + 10.1} Running pipeline stage StressChecker
`;

function failuresIn(text) {
  const counts = [...timelinesIn(batchOf(text))].map(([key, { stress_checks }]) => [
    key,
    stress_checks.map(({ failed }) => failed),
  ]);
  return Object.fromEntries(counts);
}

test.each([15, 30, 600])('a request that fails at once, %d s after another check fell silent', (later) => {
  const script = `${checking('acme-old-v1', 0)} 12.2 ${HEALTHY} 2.04s
    ${checking('acme-new-v1', later)} ${later + 10.3} ${NO_RESPONSE}`;
  expect(failuresIn(timed(script))).toEqual({ 'acme-old-v1': [0], 'acme-new-v1': [1] });
});

test('a silent check does not take the responses of one whose lines all come at once', () => {
  const text =
    stamped(untilStress('acme-old-v1'), START) + stamped(failingCheck('acme-new-v1'), START + 5000);
  expect(failuresIn(text)).toEqual({ 'acme-old-v1': [], 'acme-new-v1': [1] });
});

test('without times, a check gives up a failure that its own counts leave out', () => {
  const script = `${checking('acme-sick-v1', 0)}${checking('acme-well-v1', 0)} 0 ${HEALTHY} 2.0s
    0 ${NO_RESPONSE}
    0 ${HEALTHY} 2.0s
    0 2 requests
    0 0 failed requests
    0 Pipeline stage StressChecker completed in 4.20s`;
  expect(failuresIn(untimed(script))).toEqual({ 'acme-sick-v1': [1], 'acme-well-v1': [0] });
});

test('a check that is alone keeps a failure that its counts leave out', () => {
  const script = `${checking('acme-well-v1', 0)} 0 ${HEALTHY} 2.0s
    0 ${NO_RESPONSE}
    0 1 requests
    0 0 failed requests
    0 Pipeline stage StressChecker completed in 4.20s`;
  expect(failuresIn(untimed(script))).toEqual({ 'acme-well-v1': [1] });
});

test.each([
  ['failed', converted('acme-old-v1', 9, 'failed')],
  ['running', converting('acme-old-v1')],
])("a run that is seen from its middle is not the rest of another's %s conversion", (outcome, before) => {
  const timelines = timelinesIn(batchOf(before + passingCheck('acme-new-v1', 1.5)));
  expect(outline(timelines.get('acme-old-v1'))).toEqual([`deploy: MKMLizer ${outcome}`]);
  expect(outline(timelines.get('acme-new-v1'))).toEqual(['deploy: ISVCDeployer 1.1, StressChecker 2']);
});
