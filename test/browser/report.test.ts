import { beforeAll, expect, test } from '@jest/globals';
import { DAY } from '../../src/core/model/units.js';
import { logOfFleet, plant, quietFleet, slowed } from '../support/fleet.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { barriersIn, card, shows, visit } from './browsing.js';

const fleet = quietFleet(3, { count: 400, days: 8, start: Date.now() - 9 * DAY });
const slow = plant(fleet, { from: 300, count: 40, change: slowed(8, ['download']) });
const leftUp = fleet.find(({ fails }) => !fails);
leftUp.staysUp = true;

let service;
const open = (hash, options) => visit(service.url, hash, options);
beforeAll(async () => {
  const store = ['--data-dir', temporaryFolder()];
  await ask(['ingest', ...store], { input: logOfFleet(fleet) });
  service = await serve(store);
});

function lists(page, runs) {
  const names = page.getByRole('group', { name: 'Submissions' }).getByRole('link');
  const ids = runs.map(({ key }) => key.replace('-v1', '_v1')).reverse();
  return eventually(async () => expect(await names.allTextContents()).toEqual(ids));
}

test("the overview's figures open the submissions behind them, in the same period", async () => {
  const since = fleet[200].time - 1;
  const failed = fleet.filter(({ fails, time }) => fails && time > since);
  expect(failed.length).toBeGreaterThan(1);
  const page = await open(`?since=${new Date(since).toISOString()}`);
  await page.getByRole('link', { name: `With a failure: ${failed.length}`, exact: true }).click();
  await lists(page, failed);
  await page.goBack();
  await card(page, 'Failures by cause').getByRole('link', { name: 'GPU fault' }).click();
  await lists(page, failed);
  await page.goBack();
  await shows(card(page, 'Services not torn down'), new RegExp(`${leftUp.key}.*8 days`));
  await page.getByRole('link', { name: 'List all 1' }).click();
  await lists(page, [leftUp]);
});

test('an incident names its submissions, and leads to its step in its period', async () => {
  const page = await open('', { viewport: { width: 360, height: 640 } });
  const incidents = card(page, 'Incidents');
  await shows(incidents, /download in MKMLizer took [\d.]+ times as long/);
  await incidents.locator('summary').click();
  await incidents.getByRole('link', { name: slow[20] }).waitFor();
  expect(await barriersIn(page)).toEqual([]);

  await incidents.getByRole('link', { name: 'MKMLizer in that period' }).click();
  await shows(page.locator('h1'), 'MKMLizer: download');
  await shows(card(page, 'Trend'), 'by hour');
  await shows(page.locator('.figures'), /Succeeded(3[5-9]|4\d) /);
  expect(await barriersIn(page)).toEqual([]);
  await card(page, 'Steps').getByRole('link', { name: 'quantize' }).click();
  await shows(page.locator('h1'), 'MKMLizer: quantize');
  expect(page.url()).toContain('until=');
});
