import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { example } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';

const begun = Math.floor(Date.now() / 1000) * 1000;
const page = (name, size, ending) =>
  `submission_id: acme-${name}_v1\nmodel_size: ${size}\ntimestamp: ${new Date(begun).toISOString()}\nRunning pipeline stage MKMLDeployer\n${ending}\n`;
const took = (seconds) => `Pipeline stage MKMLDeployer completed in ${seconds}s`;

test('a stage is judged against similar models, and only with enough history', async () => {
  const store = ['--data-dir', temporaryFolder()];
  const history = Array.from({ length: 11 }, (_, at) => page(`usual-${at}`, '8B', took(136 + at)));
  const others = [page('slow', '8B', took(186)), page('large', '70B', took(900)), page('going', '8B', '')];
  await ask(['ingest', ...store], { input: [...history, ...others].join('') });
  const findings = async (name) =>
    (await ask(['timeline', `acme-${name}_v1`, ...store])).findings.map(({ text }) => text);

  expect(await findings('slow')).toEqual(['MKMLDeployer took 186 s; median 141 s of 11 runs of 8B models.']);
  expect(await findings('usual-10')).toEqual([]);
  expect(await findings('large')).toEqual([]);
  expect(await findings('going')).toEqual([
    expect.stringContaining(`expected to finish at ${new Date(begun + 141_000).toISOString().slice(0, 19)}Z`),
  ]);
});

test('findings explain what is missing, and compare sets two submissions side by side', async () => {
  const store = ['--data-dir', temporaryFolder()];
  const [a, b] = [example('healthy'), example('collapsed-spaces')];
  await ask(['ingest', a.path, b.path, ...store]);
  const codes = async ({ id }) => (await ask(['timeline', id, ...store])).findings.map(({ code }) => code);
  const converted = ({ expected }) => expected.runs[0].stages[0].duration_s;

  expect(await codes(a)).toEqual(['time_to_deploy', 'not_torn_down', 'stall']);
  expect(await codes(b)).toEqual(['stage_unfinished', 'time_to_deploy', 'not_torn_down', 'no_throughput']);
  const { parts } = await ask(['compare', a.id, b.id, ...store]);
  expect(parts[0]).toMatchObject({
    stage: 'MKMLizer',
    step: null,
    difference_s: expect.closeTo(converted(b) - converted(a), 6),
  });
  expect(parts).toContainEqual(
    expect.objectContaining({
      stage: 'MKMLProfilerDeployer',
      a: null,
      b: { outcome: 'unfinished', duration_s: null },
    }),
  );
  expect((await stagewatch(['compare', a.id, b.id, ...store])).stdout).toMatch(
    /model size +8B +13B\n[^]*time to deploy .*%\)/,
  );
});

describe('when the log changes', () => {
  const configOf = (yaml) => {
    const path = join(temporaryFolder(), 'settings.yaml');
    writeFileSync(path, yaml);
    return ['--config', path];
  };
  const formOf = (lines) => configOf(`forms:\n  - name: mine\n${lines.replace(/^/gm, '    ')}`);

  test('unknown lines are grouped into counted templates, apart from those that a catch-all form took', async () => {
    const store = ['--data-dir', temporaryFolder()];
    const input = [
      'Pulled shard 1 from east',
      'INFO:root:Pulled shard 22 from west',
      'a-v1-mkmlizer: Pulled shard 3 from east',
      'Cache is cold',
      '5 requests',
      'Pulled shard 4 in 8s',
    ].join('\n');
    expect(await ask(['ingest', ...store], { input })).toMatchObject({ unknown: 4 });
    const templates = [
      { template: 'Pulled shard <*> from <*>', count: 3, kind: 'unknown' },
      { template: 'Cache is cold', count: 1, kind: 'unknown' },
      { template: 'Pulled shard <*> in <*>', count: 1, kind: 'step' },
    ];
    expect(await ask(['grammar', 'unknown', ...store])).toMatchObject(templates);
    expect(await ask(['grammar', 'unknown', '-'], { input })).toMatchObject(templates);
  });

  test.each([
    ['Pipeline stage A finished within 3', 'stage_end', 18],
    ['Pipeline stage A completed in soon', 'stage_end', 31],
    ['INFO:root:Runing pipeline stage A', 'stage_start', 14],
    ['Running pipeline stage A again', 'stage_start', 25],
  ])('explaining %j shows where the nearest form stopped', async (line, form, column) => {
    const { code, stdout } = await stagewatch(['grammar', 'explain', line, '--json']);
    expect([code, JSON.parse(stdout).nearest]).toMatchObject([1, { form, column }]);
  });

  test('a form from the settings file joins the grammar', async () => {
    const config = formOf(
      "says: 'Request {n:number} was dropped'\nkind: stress_response\nfields: {result: no_response}\nexamples: [Request 4 was dropped]",
    );
    expect(await ask(['grammar', 'explain', 'Request 9 was dropped', ...config])).toMatchObject({
      form: 'user_mine',
      statement: { result: 'no_response' },
    });
    expect(await ask(['grammar', 'test', ...config])).toMatchObject({ own: [{ form: 'mine' }] });
    expect(await ask(['parse', ...config], { input: 'Request 9 was dropped' })).toMatchObject([
      { kind: 'stress_response' },
    ]);
  });

  test.each([
    ["says: 'Got {n:float}'\nexamples: [Got 1]", /:3: forms\[0\].says: \{n:float\} is not a slot/],
    [
      "says: 'Got {n:number} of them'\nexamples:\n  - Got 1 of them\n  - Got one",
      /:6: forms\[0\].examples\[1\]: /,
    ],
    ["says: 'Done with {what}'\nkind: stage_end\nexamples: [Done with A]", /:3: .*needs the slot \{stage/],
    [
      "says: 'Running {what:text}'\nexamples: [Running late]",
      /:3: .*would take lines of the built-in form stage_start/,
    ],
    ["says: 'Got it'\nkind: cheer\nexamples: [Got it]", /:4: forms\[0\].kind: expected one of/],
    ["says: 'Got it'", /:2: forms\[0\].examples/],
  ])('the form %j is refused with its place', async (lines, message) => {
    expect(await stagewatch(['grammar', 'test', ...formOf(lines)])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

test('the demo fills a store of its own with a month of simulated runs, and keeps some going', async () => {
  const folder = temporaryFolder();
  const service = await serve(['--data-dir', folder], { command: 'demo' });
  await eventually(async () =>
    expect((await service.all('stages')).some(({ running }) => running > 0)).toBe(true),
  );
  const submissions = await eventually(async () => {
    const all = await service.all('submissions');
    expect(all.filter(({ metadata }) => metadata.simulated !== true)).toEqual([]);
    return all;
  });

  expect(submissions.length).toBeGreaterThan(500);
  expect((await service.get('/api/v1/incidents')).body.items).toMatchObject([
    { step: 'download', shared: { value: 'gpu-3' } },
    { cause: 'gpu_fault', shared: { value: 'gpu-2' } },
    { step: 'ready', shared: null },
  ]);
  expect(Date.now() - Date.parse(submissions.at(-1).time)).toBeGreaterThan(29 * 86_400_000);
  expect([existsSync(join(folder, 'stagewatch.db')), await service.stop()]).toEqual([false, 0]);
  const { stderr } = await stagewatch(['submissions', '--data-dir', folder]);
  expect(stderr).toContain(`give --data-dir ${join(folder, 'demo')}.`);
});
