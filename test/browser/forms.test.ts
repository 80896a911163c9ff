import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startMock } from '../probes/mock-server.js';
import { serve, temporaryFolder } from '../support/processes.js';
import { converted, converting, passingCheck, stamped } from '../support/scripts.js';
import { barriersIn, card, shows, stageRow, visit } from './browsing.js';

let mock, service;
const open = (hash, options) => visit(service.url, hash, options);
beforeAll(async () => {
  const statuses = [503, 429, 503];
  mock = await startMock(
    (response, { index }) => index in statuses && response.writeHead(statuses[index]).end(),
  );
  const env = { STAGEWATCH_PROBE_ALLOW: `${mock.origin}/*`, STAGEWATCH_PROBE_MAX_REQUESTS: '50' };
  service = await serve(['--data-dir', temporaryFolder()], { env });
});
afterAll(() => mock.close());

const silences = async () => (await service.get('/api/v1/silences')).body.items;
const isIdle = (page) => page.waitForFunction(() => !document.querySelector('[aria-disabled=true]'));
const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

test('a double click or a second Enter adds one silence, and ends one', async () => {
  const page = await open('alerts');
  const name = page.getByLabel('Submission', { exact: true });
  await name.fill('first-v1');
  await page.getByRole('button', { name: 'Add silence' }).dblclick({ delay: 120 });
  await isIdle(page);
  // If the second click or Enter comes late, it asks about silencing everything.
  await page.keyboard.press('Escape');
  await name.fill('second-v1');
  await name.press('Enter');
  await shows(card(page, 'Silences'), 'second-v1');
  await page.keyboard.press('Enter');
  await isIdle(page);
  expect(await silences()).toMatchObject([{ submission: 'second-v1' }, { submission: 'first-v1' }]);

  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'End now' }).first().dblclick({ delay: 120 });
  await isIdle(page);
  expect(await silences()).toMatchObject([{ submission: 'first-v1' }]);
});

test('silencing everything takes a confirmation, which Enter does not give', async () => {
  const page = await open('alerts');
  const sweeping = async () => (await silences()).filter(({ submission }) => submission === null);
  await page.getByLabel('Comment').press('Enter');
  await page.getByRole('dialog', { name: 'Silence everything?' }).waitFor();
  expect(await barriersIn(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await sweeping()).toEqual([]);

  await page.getByRole('button', { name: 'Add silence' }).click();
  await page.getByRole('button', { name: 'Silence everything' }).click();
  await shows(card(page, 'Silences'), 'Every rule, for every submission');
  const [{ id }, ...others] = await sweeping();
  expect(others).toEqual([]);
  await service.send('DELETE', `/api/v1/silences/${id}`);
});

test('a silence says so if no submission has its name', async () => {
  await service.push('known', converted('llama-v3', 5));
  const page = await open('alerts');
  const row = (name) =>
    card(page, 'Silences')
      .getByRole('listitem')
      .filter({ hasText: `for ${name}` });
  for (const name of ['llama_v3', 'lama_v3']) {
    await page.getByLabel('Submission', { exact: true }).fill(name);
    await page.getByRole('button', { name: 'Add silence' }).click();
    await row(name.replace('_', '-')).waitFor();
    await isIdle(page);
  }
  await shows(row('lama-v3'), 'No submission has this name');
  expect(await row('llama-v3').innerText()).not.toContain('No submission');
});

test('a file may be dropped on any view', async () => {
  const page = await open('stages');
  await page.locator('h1').waitFor();
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'dropped.log'));
      return transfer;
    },
    converted('dropped-v1', 5),
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await shows(page.locator('h1'), 'dropped-v1');
});

test('each uploaded file has its result, even after a bad one or while others are on their way', async () => {
  const page = await open('upload');
  const { promise: isDropped, resolve } = gate();
  await page.route('**/uploads?*', (route) => isDropped.then(() => route.continue()));
  const many = Array.from({ length: 120 }, (_, at) => converted(`many-${at}-v1`, 5)).join('');
  const input = page.getByLabel('Drop files here');
  await input.setInputFiles([
    file('empty.log', ''),
    file('cut.gz', Buffer.from([0x1f, 0x8b, 8, 0, 1])),
    file('many.log', many),
  ]);
  await input.setInputFiles(file('late.log', converted('late-v1', 5)));
  resolve();
  await shows(page.locator('h2'), 'Found 121 submissions');
  expect(await page.locator('.uploads > li').allInnerTexts()).toEqual([
    expect.stringMatching(/late.log\s+1 submission/),
    expect.stringMatching(/empty.log\s+It is empty/),
    expect.stringMatching(/cut.gz\s+.*gzip/i),
    expect.stringMatching(/many.log\s+120 submissions/),
  ]);
  expect(await barriersIn(page)).toEqual([]);
  await page.getByRole('link', { name: 'many-119-v1' }).click();
  await stageRow(page, 'MKMLizer').waitFor();
  await page.goBack();
  await shows(page.locator('h2'), 'Found 121 submissions');
});

function gate() {
  let resolve;
  const promise = new Promise((own) => (resolve = own));
  return { promise, resolve };
}

async function paste(text) {
  const page = await open('upload');
  await page.getByLabel('Or paste the text').fill(text);
  await page.getByRole('button', { name: 'Show its timeline' }).click();
  await stageRow(page, 'MKMLizer').waitFor();
  return page;
}

test('a page that is pasted again, whole or without its header, loses nothing and alerts nobody', async () => {
  const text = readFileSync('examples/healthy.txt', 'utf8');
  const stored = async () => [
    await service.timeline('acme-otter-8b-4410-v2'),
    await service.all('events', { submission: 'acme-otter-8b-4410-v2' }),
  ];
  await paste(text);
  const [timeline, events] = await stored();
  await paste(text);
  expect(await stored()).toEqual([timeline, events]);
  const page = await paste(text.slice(text.indexOf('Running pipeline stage')));
  await stageRow(page, 'MKMLizer').click();
  for (const copy of [/^page:/, /^file:/])
    await shows(page.locator('.log .source', { hasText: copy }).first(), copy);
  expect((await stored())[0].runs).toEqual(timeline.runs);
  expect((await service.all('alerts')).filter(({ historic }) => !historic)).toEqual([]);
});

test('a page that was cut in the middle of a stage long ago is unfinished, not running', async () => {
  const header =
    'submission_id: cut_v1\nstatus: pending\ntimestamp: 2024-12-01T10:00:00+00:00\nResubmit model\n';
  const page = await paste(header + converting('cut-v1'));
  await shows(stageRow(page, 'MKMLizer').locator('.badge'), 'unfinished');
  expect((await service.timeline('cut-v1')).submission.running).toEqual([]);
});

test('a probe asks about a mistyped submission, counts each status, and stands beside the logged check', async () => {
  await service.push('checked', stamped(passingCheck('acme-finch-v1', 1.5), Date.now() - 3_600_000));
  const page = await open('probes?submission=acme-fnich-v1');
  await page.getByLabel("Endpoint's URL").fill(mock.url);
  await page.getByLabel('Requests', { exact: true }).fill('5');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Use acme-finch-v1' }).click();
  await shows(card(page, 'Stress check'), /2 requests failed: status 503.*1 request failed: status 429/);
  expect(await service.all('submissions', { search: 'fnich' })).toEqual([]);

  const probe = page.url();
  await page.getByRole('link', { name: 'Timeline of acme-finch-v1' }).click();
  await shows(page.locator('.heading'), /Stress p501\.50 s.*Probe p500\.\d+ s/);
  await shows(card(page, 'Stress check'), /by the pipeline.*\n.*by a probe/);
  await shows(card(page, 'Findings'), "3 of 5 requests failed in a probe's stress check");
  await card(page, 'Alerts').getByRole('link').first().click();
  expect(page.url()).toBe(probe);
});

test("a probe's form has the service's limits, and errors in its own words", async () => {
  const page = await open('probes');
  const url = page.getByLabel("Endpoint's URL");
  expect(await page.getByLabel('Requests', { exact: true }).getAttribute('max')).toBe('50');
  await url.fill(`${mock.origin}/odd`);
  await url.press('Enter');
  await shows(
    page.getByRole('alert'),
    "Protocol: the URL's path does not show it; choose one from the list.",
  );

  await page.getByLabel('Kind').selectOption('profile');
  await page.reload();
  await url.fill(mock.url);
  await page.getByLabel('Batch sizes').fill('1, 99999');
  await page.getByLabel('Timeout, s').fill('0.5');
  await url.press('Enter');
  await shows(page.getByRole('alert'), /^Batch sizes: /);
});
