import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { DAY, MINUTE } from '../../src/core/model/units.js';
import { StageHistory } from '../../src/core/stats/stage-history.js';
import { findingsOf } from '../../src/core/timeline/findings/findings.js';
import { withStoppedRunsEnded } from '../../src/core/timeline/runs.js';
import { START, timelineOf } from '../support/read.js';
import { converted, converting, failingCheck, passingCheck, stamped } from '../support/scripts.js';

const datesOf = ({ runs, statuses, request_failures, stress_checks }) => [
  runs.map(({ stages }) =>
    stages.flatMap((stage) => [stage, ...stage.steps]).map(({ start, end }) => [start, end]),
  ),
  [...statuses, ...request_failures, ...stress_checks].map(({ time }) => time),
];

test("a copy without its header takes none of a page's dates away, in either order", () => {
  const key = 'acme-otter-8b-4410-v2';
  const lost = "Failed to get response for submission acme-otter-8b-4410-v2: ('http://otter', 'timed out')\n";
  const page = readFileSync('examples/healthy.txt', 'utf8').replace(
    'Running pipeline stage Stress',
    `${lost}$&`,
  );
  const bare = page.slice(page.indexOf('Shutdown handler not registered'));
  const dates = datesOf(timelineOf(key, page));
  expect(dates.flat(Infinity)).not.toContain(null);
  expect([timelineOf(key, page, bare), timelineOf(key, bare, page)].map(datesOf)).toEqual([dates, dates]);
});

test('findings and checks say which run of a stage they are about', () => {
  const lossy = `${failingCheck('acme-v1')}2 requests\n1 failed requests\nPipeline stage StressChecker completed in 9.00s\n`;
  const deployed = 'acme_v1 status is now deployed due to DeploymentManager action\n';
  const [first, second] = [lossy, passingCheck('acme-v1', 1)].map((check, at) =>
    stamped(converted('acme-v1', 30 + at) + check + deployed, START + at * 3600_000),
  );
  const { findings, stress_checks } = timelineOf('acme-v1', first + second);
  expect(stress_checks).toMatchObject([1, 2].map((nth) => ({ stage: 'StressChecker', nth })));
  expect(findings[0]).toMatchObject({ code: 'failed_requests', stage: 'StressChecker', nth: 1 });
});

test('a check that is running is not said to lack its summary', () => {
  const [finding] = timelineOf('acme-v1', failingCheck('acme-v1')).findings;
  expect(finding.text).toBe('1 of 2 requests failed in the stress check. The check is still running.');
});

test.each([
  [50, 'info', 'is running and is expected to finish at 2026-03-02T10:01:40Z'],
  [110, 'info', 'is overdue: it is still running, and was due at 2026-03-02T10:01:40Z'],
  [300, 'warning', 'is overdue'],
])('%d s into a stage that usually takes 100', (age_s, severity, words) => {
  const history = Object.assign(new StageHistory(), { durationsOf: () => [[100, 12]] });
  const timeline = timelineOf('acme-v1', stamped(converting('acme-v1'), START));
  expect(findingsOf(timeline, history, START + age_s * 1000)).toMatchObject([
    { severity, text: expect.stringContaining(words) },
  ]);
});

test.each([
  ['a minute later', [START], MINUTE, ['running']],
  ['a day later', [START], DAY, ['unfinished']],
  ['when it has been started again', [START, START + 20 * MINUTE], 21 * MINUTE, ['unfinished', 'running']],
])('a run that stops between two stages, %s', (_, starts, laterMs, outcomes) => {
  const { runs } = timelineOf(
    'a-v1',
    starts.map((start) => stamped(converted('a-v1', 0.01), start)).join(''),
  );
  expect(withStoppedRunsEnded(runs, START + laterMs).map(({ outcome }) => outcome)).toEqual(outcomes);
});
