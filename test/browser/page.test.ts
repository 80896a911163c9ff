import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { asPage, asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { hang, startMock } from '../probes/mock-server.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { converted, converting, failingCheck, NO_RESPONSE, stamped } from '../support/scripts.js';
import { barriersIn, card, isInSight, shows, stageRow, visit } from './browsing.js';

const { lives, log } = simulate({
  seed: 7,
  submissions: 70,
  atOnce: 0.05,
  start: Date.now() - 20 * 86_400_000,
});
const closers = [];
afterAll(() => closers.forEach((close) => close()));

const widthOf = async (locator) => (await locator.boundingBox()).width;

describe('on a service with a history', () => {
  const store = ['--data-dir', temporaryFolder()];
  let service, deployed;
  const open = (hash, options) => visit(service.url, hash, options);
  beforeAll(async () => {
    await ask(['ingest', ...store], { input: asPodLog(log) });
    await ask(['ingest', ...store], { input: lives.map((life) => asPage(life, Infinity, false)).join('') });
    await ask(['ingest', 'examples/unfinished-profile.txt', 'examples/shared-pod.log', ...store]);
    service = await serve(store);
    deployed = (
      await service.all('submissions', { stage: 'OfflineFamilyFriendlyScorer', search: 'sim-' })
    ).filter(({ time_to_deploy_s }) => time_to_deploy_s);
  });

  test("an alert's link leads to its failing line, however far down that is, by keyboard", async () => {
    const chatter = Array.from({ length: 1200 }, (_, at) => `far-v1-mkmlizer: chatter ${at}\n`).join('');
    await service.push(
      'far',
      stamped(
        converting('far-v1') +
          chatter +
          'Pipeline stage MKMLizer completed in 1.0s\n' +
          failingCheck('far-v1'),
        Date.now(),
      ),
    );
    const { url, lines } = await eventually(async () => {
      const [alert] = await service.all('alerts', { submission: 'far-v1' });
      expect(alert.rule).toBe('failed_requests');
      return alert;
    });
    const page = await open(url.split('#/')[1]);
    await shows(card(page, 'Findings'), '1 of 2 requests failed in the stress check.');
    const link = page.getByRole('link', { name: NO_RESPONSE });
    await link.waitFor();
    for (let tabs = 0; tabs < 40 && !(await link.evaluate((own) => own === document.activeElement)); tabs++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');

    const line = page.locator('.log [aria-current=true]:focus');
    await shows(line, NO_RESPONSE);
    expect(page.url()).toContain(encodeURIComponent(lines[0].event));
    await isInSight(line);
    await page.getByRole('button', { name: 'Show earlier lines' }).click();
    await shows(page.locator('.log'), 'chatter 300');
  });

  test('a submission appears, grows and ends without a reload', async () => {
    const [overview, page] = [await open(''), await open('submissions/live_v1')];
    await shows(page.locator('main'), 'No submission has this name');
    await service.push('live', stamped(converting('live-v1'), Date.now()));
    await shows(card(overview, 'Running now'), 'live-v1');

    const row = stageRow(page, 'MKMLizer');
    await row.click();
    await row.locator('.bar.usual').waitFor();
    const before = await widthOf(row.locator('.bar.running'));
    await eventually(async () => expect(await widthOf(row.locator('.bar.running'))).toBeGreaterThan(before));

    await service.push('live', stamped('Pipeline stage MKMLizer completed in 4321.0s\n', Date.now()));
    await shows(row, /succeeded.*slow.*72 min/);
    await shows(page.getByLabel('Log lines of MKMLizer'), 'completed in 4321.0s');
  });

  test('bars are to the scale of their own run, and waiting is apart from working', async () => {
    const { runs } = await service.timeline(deployed[0].key);
    const page = await open(`submissions/${deployed[0].key}`);
    const { stages } = runs[0];
    const total_s = (Date.parse(runs[0].end) - Date.parse(runs[0].start)) / 1000;
    for (const [name, bar] of [
      ['MKMLizer', '.bar'],
      ['MKMLDeployer', '.bar.waiting'],
    ]) {
      const row = stageRow(page, name);
      const share = (await widthOf(row.locator(bar))) / (await widthOf(row.locator('.track')));
      expect(share).toBeCloseTo(stages.find((stage) => stage.name === name).duration_s / total_s, 1);
    }
    await shows(page.locator('.lanes'), /deploy.*score/);
    const isPainted = (canvas) =>
      canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    await eventually(async () =>
      expect(await card(page, 'Stress check').locator('canvas').evaluate(isPainted)).toBe(true),
    );
  });

  test('what is unfinished or estimated says so in words', async () => {
    const page = await open('submissions/northwind-heron-story-_731_v1');
    await shows(stageRow(page, 'MKMLProfilerRunner').locator('.badge'), 'unfinished');
    await shows(page.locator('.run .head').first(), /≈.*estimated/);
  });

  test('a guess and a gap are marked on their stages', async () => {
    const timeline = await service.timeline(deployed[0].key);
    const [converter, , deployer] = timeline.runs[0].stages;
    deployer.attribution = 'doubtful';
    timeline.notices.push({
      kind: 'gap',
      text: 'Rotated.',
      time: new Date(Date.parse(converter.start) + 9000).toISOString(),
    });
    const page = await open('upload');
    await page.route('**/timeline', (route) => route.fulfill({ json: timeline }));
    await page.goto(`${service.url}/#/submissions/${deployed[0].key}`);
    await shows(stageRow(page, 'MKMLDeployer'), 'doubtful');
    expect(await page.locator('button.stage:has(.gap)').allTextContents()).toEqual([
      expect.stringMatching(/MKMLizer.*gap/),
    ]);
  });

  test('a stage that succeeded with failed requests says so, and its finding leads the keyboard to them', async () => {
    const ending = '2 requests\n1 failed requests\nPipeline stage StressChecker completed in 22.00s\n';
    await service.push('lossy', stamped(failingCheck('lossy-v1') + ending, Date.now()));
    const page = await open('submissions/lossy-v1');
    await shows(stageRow(page, 'StressChecker'), /succeeded.*1 request failed/);
    const finding = card(page, 'Findings').locator('li', { hasText: '1 of 2 requests failed' });
    await finding.getByRole('link').press('Enter');
    await shows(page.locator('.panel li.error'), new RegExp(`${NO_RESPONSE}\n.*1 failed requests`));
    await shows(page.locator('button.stage:focus'), 'StressChecker');
  });

  test('the list has a cross only beside those that "With a failure" lists', async () => {
    const all = await service.all('submissions', { search: 'sim-' });
    const failed = await service.all('submissions', { search: 'sim-', result: 'failed' });
    const lossy = all.find((row) => row.failed_requests > 0 && !failed.some(({ key }) => key === row.key));
    const page = await open('submissions');
    for (const [{ key }, icon] of [
      [failed[0], '.failed'],
      [lossy, '.warning'],
    ]) {
      await page.getByRole('searchbox').fill(key);
      await shows(page.locator(`tr:has([href$="${key}"]) .wide .note:has(${icon})`), 'failed');
    }
  });

  test('a stage leads to its failures, and each of its runs has only its own lines', async () => {
    const failure = 'twice_v1 status is now failed due to DeploymentManager action\n';
    await service.push(
      'twice',
      stamped(converted('twice-v1', 30, 'failed') + failure, Date.now() - 600_000) +
        stamped(converted('twice-v1', 44), Date.now()),
    );
    const page = await open('stages/MKMLizer');
    await page.getByRole('link', { name: 'Submissions where it failed' }).click();
    await page.getByRole('link', { name: 'twice_v1' }).click();
    const lines = page.getByLabel('Log lines of MKMLizer');
    await shows(lines, 'status: failed');
    expect(await lines.textContent()).not.toContain('status: succeeded');

    await stageRow(page, 'MKMLizer').last().click();
    await shows(lines, 'status: succeeded');
    expect(await lines.textContent()).not.toContain('status: failed');
  });

  test('newer warnings do not push a failure off the overview', async () => {
    await service.push('grave', stamped(failingCheck('grave-v1'), Date.now()));
    const grave = await eventually(async () => {
      const alerts = await service.all('alerts', { submission: 'grave-v1' });
      expect(alerts).toMatchObject([{ severity: 'critical' }]);
      return alerts[0];
    });
    const warnings = ['a', 'b', 'c'].map((id) => ({ ...grave, id, severity: 'warning', summary: 'Slow.' }));
    const page = await open('upload');
    await page.route('**/alerts?*', (route) =>
      route.fulfill({ json: { items: [...warnings, grave], next: null } }),
    );
    await page.getByRole('link', { name: 'Overview' }).click();
    await shows(card(page, 'Alerts firing').locator('li').first(), grave.summary);
  });

  test('a comparison does not call what failed faster', async () => {
    await service.push('whole', stamped(converted('whole-v1', 100), Date.now()));
    await service.push('broken', stamped(converted('broken-v1', 10, 'failed'), Date.now()));
    const page = await open('compare?a=whole-v1&b=broken-v1');
    await shows(page.getByRole('row', { name: 'job' }), /100 sfailed$/);
  });

  test('a pasted page and a dropped log each lead to their timeline', async () => {
    const page = await open('upload');
    await page.getByLabel('Or paste the text').fill(readFileSync('examples/healthy.txt', 'utf8'));
    await page.getByRole('button', { name: 'Show its timeline' }).click();
    await shows(card(page, 'Findings'), 'Deployed in');
    expect(page.url()).toMatch(/#\/submissions\/acme-otter-8b-4410-v2$/);

    await page.goBack();
    await page
      .getByLabel('Drop files here')
      .setInputFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('hello\n') });
    await shows(page.locator('.uploads'), /notes.txt0 submissions.*(gives no|No line names a) submission/);
    await page.evaluate(
      (text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], 'pod.log'));
        document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
      },
      converted('dropped-v1', 77),
    );
    await shows(stageRow(page, 'MKMLizer'), '77 s');
  });

  test('markup in a log stays text wherever it is shown', async () => {
    const markup = '<img src=x onerror="window.hit=1"><script>window.hit=1</script>';
    const lines = [
      `developer_uid: ${markup}\nsubmission_id: markup_v1\nstatus: pending\nmodel_repo: ${markup}\nResubmit model`,
      `${converting('markup-v1')}${markup} \u202eon`,
      `Failed to get response for submission markup_v1: ('javascript:window.hit=1', '${markup}')`,
      `clean up pipeline due to error=DeploymentError('${markup}')\n`,
    ];
    await service.push('markup', lines.join('\n'));
    const page = await open('submissions/markup_v1?lines=all');
    const places = [
      ['submissions/markup_v1?lines=all', 'Findings', 'Metadata', 'Requests that got no response', 'Log'],
      ['?search=markup', 'Submissions'],
      ['alerts', 'Firing'],
      ['health', 'Commonest unknown lines'],
    ];
    await shows(card(page, 'Log'), '\\u202eon');
    for (const [hash, ...titles] of places) {
      await page.goto(`${service.url}/#/${hash}`);
      for (const title of titles) await shows(card(page, title), markup);
      expect(await page.locator('body img, body script, a:not([href^="#/"])').count()).toBe(0);
    }
    expect(await page.evaluate(() => window.hit)).toBeUndefined();
  });

  test('a search is kept in the URL, and a stage leads through a group to its slowest run', async () => {
    const page = await open('');
    await page.getByRole('searchbox').fill(deployed[3].id.toUpperCase());
    const names = page.getByRole('group', { name: 'Submissions' }).getByRole('link');
    await eventually(async () => expect(await names.allTextContents()).toEqual([deployed[3].id]));
    await page.reload();
    await eventually(async () => expect(await names.allTextContents()).toEqual([deployed[3].id]));

    await page.getByRole('link', { name: 'Stages' }).click();
    await page.getByRole('link', { name: 'MKMLizer', exact: true }).click();
    await card(page, 'Groups').getByRole('link', { name: '8B' }).click();
    const [slowest] = (await service.get('/api/v1/stages/slowest?stage=MKMLizer&model_size=8B')).body.items;
    const first = card(page, 'Slowest runs').getByRole('table').getByRole('link').first();
    await shows(first, slowest.submission.id);
    await first.click();
    await shows(page.locator('.panel'), /Longer than \d+% of \d+ runs of 8B models/);
  });

  test('two submissions are compared', async () => {
    const [a, b] = deployed;
    const page = await open(`submissions/${a.key}`);
    await page.getByRole('link', { name: 'Compare' }).click();
    await page.getByLabel('Submission B').fill(b.id);
    await page.keyboard.press('Enter');
    const [from, to] = [a, b].map(({ time_to_deploy_s }) => time_to_deploy_s);
    const cells = await page.getByRole('row', { name: 'Time to deploy' }).innerText();
    expect(cells).toContain(`${Math.round(from)} s\t${Math.round(to)} s\t${to > from ? '+' : '−'}`);
  });

  test('an alert is silenced, and its silence ended', async () => {
    await service.push('hush', stamped(failingCheck('hush-v1'), Date.now()));
    const page = await open('alerts');
    const alert = card(page, 'Firing').locator('.items > li', { hasText: 'hush-v1' });
    await alert.getByRole('link', { name: 'Silence' }).click();
    await page.locator('[name=for]:focus').selectOption('4h');
    await page.getByRole('button', { name: 'Add silence' }).click();
    await shows(card(page, 'Silenced'), 'hush-v1');
    expect(await alert.count()).toBe(0);
    await shows(card(page, 'Silences'), 'Failed requests, for hush-v1Ends in 4 h');
    await page.getByRole('button', { name: 'End now' }).click();
    await shows(card(page, 'Silences'), 'None is in force.');
  });

  test.each([
    ['in the light', { colorScheme: 'light' }],
    ['in the dark, on a phone', { colorScheme: 'dark', viewport: { width: 360, height: 740 } }],
  ])(
    'every view passes an accessibility check %s',
    async (_, options) => {
      const [a, b] = deployed.map(({ key }) => key);
      const page = await open('', options);
      const views = [
        '',
        `submissions/${a}?stage=MKMLizer`,
        'submissions/northwind-heron-story--731-v1',
        'submissions/umbra-otter-70b-v2?lines=all',
        `compare?a=${a}&b=${b}`,
        'submissions?stage=MKMLizer&outcome=failed',
        ...['stages', 'stages/MKMLizer?model_size=8B', 'alerts', 'lines', 'health', 'probes', 'upload'],
      ];
      const barriers = [];
      for (const view of views) {
        await page.goto(`${service.url}/#/${view}`);
        barriers.push(...(await barriersIn(page)).map((barrier) => `#/${view}: ${barrier}`));
      }
      expect(barriers).toEqual([]);

      await page.evaluate(() => document.querySelector('main').append(document.createElement('button')));
      expect(await barriersIn(page)).toContainEqual(expect.stringMatching(/^button-name/));
    },
    300_000,
  );
});

test('a stress check is watched and cancelled, and a profile reaches its timeline', async () => {
  let isHanging = true;
  const mock = await startMock((response, { index }) =>
    index < 2 ? sleep(600) : isHanging && hang(response),
  );
  closers.push(mock.close);
  const env = { STAGEWATCH_PROBE_ALLOW: mock.url };
  const service = await serve(['--data-dir', temporaryFolder()], { env });
  const page = await visit(service.url, 'probes');
  const start = async (url) => {
    await page.getByLabel("Endpoint's URL").fill(url);
    await page.keyboard.press('Enter');
  };
  await start(`${mock.origin}/unlisted/completions`);
  await shows(page.getByRole('alert'), 'probe_allow');
  expect(await barriersIn(page)).toEqual([]);

  await page.getByLabel('Requests', { exact: true }).fill('6');
  await page.getByLabel('Timeout, s').fill('100');
  await start(mock.url);
  await shows(page.locator('main'), /[12] of 6 requests/);
  await page.getByRole('button', { name: 'Cancel' }).click();
  await shows(page.locator('.heading'), 'cancelled');
  isHanging = false;

  await page.goto(`${service.url}/#/probes?submission=probed_v1`);
  await page.getByLabel('Kind').selectOption('profile');
  await page.getByLabel('Batch sizes').fill('1, 3');
  await page.getByLabel('Samples of each').fill('6');
  await start(mock.url);
  await page.getByRole('button', { name: 'Create it' }).click();
  await shows(page.locator('.heading'), 'succeeded');
  expect(await page.locator('tbody td:first-child').allTextContents()).toEqual(['1', '3']);
  expect(await barriersIn(page)).toEqual([]);
  await page.getByRole('link', { name: 'Timeline of probed-v1' }).click();
  await shows(page.locator('h1'), 'probed_v1');
  await shows(card(page, 'Profile'), 'by a probe');
});

test('behind a path prefix, it asks for each token when it needs it, and says when the service is gone', async () => {
  const env = { STAGEWATCH_READ_TOKEN: 'reading-0123456789', STAGEWATCH_WRITE_TOKEN: 'writing-0123456789' };
  const service = await serve(['--data-dir', temporaryFolder()], { env });
  const proxy = http.createServer((request, response) => {
    const { method, headers, url } = request;
    const onward = http.request(service.url + url.replace(/^\/watch/, ''), { method, headers }, (answer) => {
      answer
        .on('error', () => response.destroy())
        .pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => proxy.close().closeAllConnections());

  const page = await visit(`http://127.0.0.1:${proxy.address().port}/watch`);
  const give = async (purpose, token) => {
    await page
      .getByRole('dialog', { name: `This needs the ${purpose} token` })
      .getByLabel('Token', { exact: true })
      .fill(token);
    await page.keyboard.press('Enter');
  };
  await give('read', env.STAGEWATCH_WRITE_TOKEN);
  await shows(page.getByRole('dialog'), 'That token was refused.');
  await page.keyboard.press('Escape');
  await card(page, 'Submissions').getByRole('button', { name: 'Try again' }).click();
  await give('read', env.STAGEWATCH_READ_TOKEN);
  await shows(card(page, 'Submissions'), 'Nothing has been read yet.');
  await shows(page.locator('.connection'), 'Live');

  await page.getByRole('link', { name: 'Upload a log' }).click();
  await page.getByLabel('Or paste the text').fill(converted('guarded-v1', 12));
  await page.getByRole('button', { name: 'Show its timeline' }).click();
  await give('write', env.STAGEWATCH_WRITE_TOKEN);
  await shows(stageRow(page, 'MKMLizer'), '12 s');

  await service.stop();
  await shows(page.locator('.connection'), 'Reconnecting');
  await page.getByRole('link', { name: 'Stages' }).click();
  await shows(page.getByRole('alert'), 'The service does not answer.');
});
