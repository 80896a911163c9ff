import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { converted, converting, failingCheck, stamped, undecidedFailure } from '../support/scripts.js';
import { barriersIn, card, isInSight, shows, stageRow, visit } from './browsing.js';

const PHONE = { viewport: { width: 360, height: 640 } };
const OUT_OF_MEMORY = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.';
const chatter = (key, from, count) =>
  Array.from({ length: count }, (_, at) => `${key}-mkmlizer: chatter ${from + at}\n`).join('');

let service;
const open = (hash, options) => visit(service.url, hash, options);
const minutesAgo = (minutes) => Date.now() - minutes * 60_000;
beforeAll(async () => {
  const folder = temporaryFolder();
  const store = ['--data-dir', folder];
  const history = Array.from({ length: 40 }, (_, at) =>
    stamped(converted(`usual-${at}-v1`, 60), minutesAgo(900 - at)),
  );
  await ask(['ingest', ...store], { input: history.join('') });
  service = await serve([join(folder, 'absent/*.log'), ...store]);
  const traceback = [
    'Traceback (most recent call last):',
    ...Array(60).fill('  File "run.py", line 3, in main'),
    OUT_OF_MEMORY,
  ];
  await service.push(
    'long',
    stamped(
      converting('long-v1') +
        chatter('long-v1', 0, 1500) +
        traceback.map((line) => `long-v1-mkmlizer: ${line}\n`).join('') +
        chatter('long-v1', 1500, 1500) +
        'Job long-v1-mkmlizer completed after 9s with status: failed\n' +
        'long_v1 status is now failed due to DeploymentManager action\n',
      minutesAgo(1),
    ),
  );
});

test.each([
  ['a desktop', {}],
  ['a phone', PHONE],
])(
  'on %s, a failure leads with its cause, and its long stage opens in sight at the error',
  async (_, options) => {
    const page = await open('submissions/long-v1', options);
    await shows(page.locator('.failure'), /MKMLizer failed: GPU out of memory.*Tried to allocate 2.00 GiB/);
    expect(await barriersIn(page)).toEqual([]);
    await page.getByRole('link', { name: 'See the line' }).click();
    await isInSight(page.locator('.log [aria-current=true] mark', { hasText: OUT_OF_MEMORY }));

    const linked = await open('submissions/long-v1?stage=MKMLizer', options);
    await isInSight(linked.locator('.panel mark', { hasText: OUT_OF_MEMORY }));
  },
);

test.each(['See the line', 'See its lines'])(
  '"%s" leads to the error each time it is clicked',
  async (name) => {
    const page = await open('submissions/long-v1', PHONE);
    for (let clicks = 0; clicks < 2; clicks++) {
      await page.getByRole('link', { name }).first().click();
      await isInSight(page.locator('.log mark', { hasText: OUT_OF_MEMORY }));
      await page.keyboard.press('Shift');
      await page.locator('.log').evaluate((log) => [log, window].forEach((each) => each.scrollTo(0, 0)));
    }
  },
);

test("a wait for a service has its predictor's steps and lines, and opens at the predictor's error", async () => {
  await service.push('predictors', readFileSync('examples/predictors.log', 'utf8'));
  const page = await open('submissions/northwind-lynx-8b-v4?stage=MKMLDeployer');
  await shows(page.locator('.failure'), /context too long.*for the submitter/);
  await shows(page.locator('.open .step'), /fetch_model31 s/);
  await isInSight(page.locator('.panel mark', { hasText: 'KV cache is needed' }));
  await shows(page.locator('.panel .log'), /lynx-8b-v4-predictor.* \/ kserve-container.*Timeout to start/s);
  expect(await page.locator('.panel .log').textContent()).not.toContain('quantized model');
  expect(await barriersIn(page)).toEqual([]);
});

test('a search scrolls to its hits, and a line has a link of its own', async () => {
  const page = await open('submissions/long-v1?find=CHATTER+2999');
  await isInSight(page.locator('mark', { hasText: 'chatter 2999' }));
  await page.locator('.log a').click();
  const shared = await open(page.url().split('#/')[1]);
  await isInSight(shared.locator('[aria-current=true]', { hasText: 'chatter 2999' }));
  await shows(shared.locator('.log'), 'chatter 2998');
});

test('a hit inside a folded block is shown', async () => {
  const fields = Array.from({ length: 9 }, (_, at) => `field_${at}: value ${at}\n`).join('');
  await service.push(
    'folded',
    `submission_id: folded_v1\n${fields}status: pending\nResubmit model\n${converted('folded-v1', 5)}`,
  );
  await isInSight((await open('submissions/folded-v1?find=value+7')).locator('mark'));
});

test('the slowest run of a stage that ran twice opens that run', async () => {
  await service.push(
    'twice',
    stamped(converted('twice-v1', 900), minutesAgo(60)) +
      stamped('twice_v1 status is now failed due to admin request\n', minutesAgo(40)) +
      stamped(converted('twice-v1', 61), minutesAgo(20)),
  );
  const page = await open('stages/MKMLizer');
  await card(page, 'Slowest runs').getByRole('link', { name: 'twice' }).first().click();
  await shows(page.locator('.open > .stage .length'), '15 min');
  await stageRow(page, 'MKMLizer').last().click();
  await shows(page.locator('.open > .stage .length'), '61 s');
  await card(page, 'Findings').locator('li', { hasText: 'took 15 min' }).getByRole('link').click();
  await shows(page.locator('.open > .stage .length'), '15 min');
});

test('an overdue stage and a running check say so', async () => {
  await service.push('late', stamped(converting('late-v1'), minutesAgo(10)));
  await service.push('going', stamped(failingCheck('going-v1'), Date.now()));
  const late = await open('submissions/late-v1');
  await shows(stageRow(late, 'MKMLizer'), 'overdue');
  await shows(card(late, 'Findings'), /overdue.* was due at [\d :-]+ UTC/);
  await shows(card(await open('submissions/going-v1'), 'Stress check'), 'still running');
});

test('Back returns to the same place in a list', async () => {
  const page = await open('', PHONE);
  await page.getByRole('link', { name: 'Older' }).click();
  const link = card(page, 'Submissions').getByRole('link', { name: 'usual-0-v1' });
  await link.scrollIntoViewIfNeeded();
  const top = await page.evaluate(() => scrollY);
  expect(top).toBeGreaterThan(300);
  await link.click();
  await stageRow(page, 'MKMLizer').waitFor();
  await page.goBack();
  await isInSight(link);
  await eventually(async () => expect(await page.evaluate(() => scrollY)).toBeCloseTo(top, -1), 5000);
});

test('a short period hides no firing alert, and alerts are filtered by state', async () => {
  const [alert] = await service.all('alerts', { submission: 'long-v1' });
  const page = await open(`alerts?since=${new Date(Date.parse(alert.fired_at) + 1000).toISOString()}`);
  await shows(card(page, 'Firing'), alert.summary);
  await page.getByLabel('State').selectOption('resolved');
  await page.reload();
  await card(page, 'Resolved').waitFor();
  expect(await card(page, 'Firing').count()).toBe(0);
});

test('the overview does not call silenced alerts none', async () => {
  const { body } = await service.send('POST', '/api/v1/silences', JSON.stringify({ for: '1h' }));
  const page = await open('');
  const firing = card(page, 'Alerts firing');
  await shows(firing, 'Only silenced alerts are firing.');
  await firing.getByRole('link', { name: /^\d+ silenced$/ }).click();
  await shows(card(page, 'Silenced'), 'long_v1');
  await service.send('DELETE', `/api/v1/silences/${body.id}`);
  await eventually(async () => expect(await service.all('alerts', { silenced: 'true' })).toEqual([]));
});

test('the line of an alert without a submission leads to its place in its stream', async () => {
  await service.push('stray', stamped('a line before\nan odd line\n', Date.now()));
  const [{ id, time, message }] = await eventually(async () => {
    const events = await service.all('events', { search: 'an odd line' });
    expect(events).toHaveLength(1);
    return events;
  });
  const [alert] = await service.all('alerts', { submission: 'long-v1' });
  const stray = { ...alert, submission: null, lines: [{ event: id, time, text: message }] };
  const page = await open('upload');
  await page.route('**/alerts?*silenced=false*', (route) =>
    route.fulfill({ json: { items: [stray], next: null } }),
  );
  await page.getByRole('link', { name: 'Alerts' }).click();
  await page.getByRole('link', { name: 'an odd line' }).click();
  await isInSight(page.locator('[aria-current=true]', { hasText: 'an odd line' }));
  expect(await page.locator('.log > li > :last-child').allTextContents()).toEqual([
    'a line before',
    'an odd line',
  ]);
  expect(await barriersIn(page)).toEqual([]);
});

test('an alert that may be about either of two submissions leads to both, and is shown by both', async () => {
  await service.push('crowded', undecidedFailure(['left-v1', 'right-v1'], minutesAgo(1)));
  const page = await open('alerts');
  const candidates = page.locator('p', { hasText: 'It may be about' }).getByRole('link');
  await shows(candidates, 'left-v1\nright-v1');
  expect(await barriersIn(page)).toEqual([]);
  await candidates.last().click();
  await shows(page.locator('h1'), 'right-v1');
  const alerts = await open('alerts');
  await alerts.getByRole('link', { name: /does not decide/ }).click();
  await shows(alerts.locator('main'), 'The log does not decide whose line it is');
  await alerts.getByRole('log').or(alerts.getByLabel('Log lines')).first().waitFor();
  expect(await alerts.getByRole('link', { name: /^Timeline of/ }).count()).toBe(0);
  for (const key of ['left-v1', 'right-v1'])
    await shows(card(await open(`submissions/${key}`), 'Alerts'), 'Candidates: left-v1, right-v1');
});

test("the table of a submission's pods has the latest Events, as text, and no gaps", async () => {
  // Only a cluster gives Events, so they are added to a real timeline.
  const timeline = await service.timeline('usual-0-v1');
  const at = (second) => new Date(Date.UTC(2026, 2, 2, 10, 0, second)).toISOString();
  const texts = Array.from({ length: 20 }, (_, nth) => `BackOff: <b>try ${nth}</b> ${'x'.repeat(90)}`);
  timeline.notices = [
    ...texts.map((text, nth) => ({ kind: 'cluster_event', text, time: at(nth) })),
    { kind: 'gap', text: 'Rotated.', time: at(30) },
    { kind: 'pod_status', text: 'Pod a was evicted.', time: null },
  ];
  const page = await open('upload', PHONE);
  await page.route('**/timeline', (route) => route.fulfill({ json: timeline }));
  await page.goto(`${service.url}/#/submissions/usual-0-v1`);
  const pods = card(page, 'What happened to its pods');
  await shows(pods, 'the latest 20 of 21');
  expect(await pods.locator('td:last-child').allTextContents()).toEqual([
    ...texts.slice(1),
    'Pod a was evicted.',
  ]);
  await shows(pods.locator('td').first(), '2026-03-02 10:00:01');
  expect(await barriersIn(page)).toEqual([]);
});

test('the table of profiles has the fastest first, and each leads to its submission', async () => {
  for (const name of ['scorer-retries', 'healthy', 'unfinished-profile'])
    await service.push(name, readFileSync(`examples/${name}.txt`, 'utf8'));
  await eventually(async () => expect(await service.all('profiles')).toHaveLength(3));
  const page = await open('probes');
  const profiles = card(page, 'Fastest profiles');
  await profiles.waitFor();
  expect(await profiles.locator('td').allTextContents()).toEqual([
    ...['acme-otter-8b_4410_v2', '1.40', '8B', 'NVIDIA L40S', 'log'],
    ...['northwind-heron-story-_731_v1', '0.70', '22B', 'NVIDIA L40S', 'log'],
    ...['umbra-vole-dpo_506_v1', '0.60', '24B', 'NVIDIA L40S', 'log'],
  ]);
  expect(await barriersIn(page)).toEqual([]);
  await profiles.getByRole('link').last().click();
  await shows(page.locator('h1'), 'umbra-vole-dpo_506_v1');
  await card(page, 'Profile').waitFor();
});

test('the lines of all streams open at the newest, even below an error', async () => {
  await service.push(
    'last',
    stamped(`${failingCheck('last-v1')}${chatter('last-v1', 0, 200)}`, Date.now() + 60_000),
  );
  await isInSight((await open('lines')).locator('.log > li', { hasText: 'last-v1-mkmlizer: chatter 199' }));
});

test('a link to a stage keeps the period, and the links from there keep the group too', async () => {
  const page = await open('stages?since=7d');
  await page.getByRole('link', { name: 'MKMLizer', exact: true }).click();
  await card(page, 'Groups').getByRole('link', { name: 'unknown' }).click();
  await page.locator('tr.chosen').waitFor();
  await page.getByRole('link', { name: 'Submissions where it failed' }).click();
  await shows(card(page, 'Submissions'), 'long_v1');
  expect(page.url()).toMatch(/stage=MKMLizer&since=7d&model_size=unknown/);
});

test('health does not say that no line is unknown while the store lags behind', async () => {
  const page = await open('upload');
  await page.route('**/unknown-lines*', (route) =>
    route.fulfill({ json: { lines: 0, complete: true, templates: [] } }),
  );
  await page.getByRole('link', { name: 'Health' }).click();
  await shows(card(page, 'Commonest unknown lines'), /The store does not have the [\d,]+ unknown lines/);
});

test('health is in trouble when the paths match nothing, and vouches for nothing once the service hangs or stops', async () => {
  const page = await open('health');
  const parts = card(page, 'Service');
  await shows(parts.locator('li', { hasText: 'absent' }), /in trouble.*No file matches/);
  expect(await parts.getByLabel('well').count()).toBeGreaterThan(0);
  let isHanging = true;
  await page.route('**/status', (route) => isHanging || route.continue());
  await shows(parts, 'It does not answer.');
  isHanging = false;
  await parts.getByLabel('well').first().waitFor();
  await service.stop();
  await shows(parts, 'It does not answer.');
  expect(await parts.getByLabel('well').count()).toBe(0);
});
