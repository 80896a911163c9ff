import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createGrammar } from '../../grammars/index.js';
import { ImportedAlerts } from '../../src/alerting/imported-alerts.js';
import { alertsQuery, listAlerts } from '../../src/alerting/list-alerts.js';
import { Silences } from '../../src/alerting/silences.js';
import { ingest } from '../../src/ingest/import.js';
import { reprocess } from '../../src/ingest/reprocess.js';
import { eventsQuery, slowestQuery, stagesQuery, submissionsQuery } from '../../src/query/inputs.js';
import { slowestRuns, unknownLines } from '../../src/query/insights.js';
import { Queries } from '../../src/query/queries.js';
import { systemClock as clock } from '../../src/runtime/clock.js';
import { example, EXAMPLES, expectTimeline, logOf } from '../support/expected.js';
import { LINKED, WAIT_STEPS, wholeWait } from '../support/predictors.js';
import { engine, outline, policy, timed } from '../support/read.js';
import { converted, converting, failingCheck, stamped, undecidedFailure } from '../support/scripts.js';

/** What every store must do. `createStore` gives an empty one. */
export function describeStore(createStore) {
  const stores = [];
  afterAll(() => Promise.all(stores.map((store) => store.close())));

  function fresh() {
    const store = createStore();
    stores.push(store);
    const queries = new Queries(store, clock);
    const list =
      (name, schema) =>
      async (query = {}) =>
        (await queries[name](schema.parse({ limit: 1000, ...query }))).items;
    const writer = { mostAtOnce: 1, batchBytes: 1e6, write: (batch) => store.write(batch) };
    const observer = { onFault: (error) => expect(error).toBeUndefined(), onWarning: () => {} };
    // Each piece is a batch of its own, as when it comes down a pipe.
    const input = (pieces) => ({
      name: 'text',
      bytes: null,
      read: async function* () {
        yield* [pieces].flat().map((piece) => Buffer.from(piece));
      },
    });
    const it = {
      queries,
      raw: store,
      alerts: async (query = {}) =>
        (await listAlerts({ store, clock }, alertsQuery.parse({ limit: 1000, ...query }))).items,
      reprocess: (forms = []) => reprocess(store, { ...engine, grammar: createGrammar(forms) }, clock),
      ingest: (...texts) =>
        ingest(
          texts.map(input),
          { engine, store, writer, clock, alerts: new ImportedAlerts({ store, policy, clock }) },
          observer,
        ),
      submissions: list('submissions', submissionsQuery),
      events: list('events', eventsQuery),
      stages: list('stages', stagesQuery),
      async everything() {
        const submissions = await it.submissions();
        const timelines = await Promise.all(submissions.map(({ key }) => queries.timeline(key)));
        return { submissions, timelines, events: await it.events(), stages: await it.stages() };
      },
    };
    return it;
  }

  test.each(
    Object.keys(LINKED).flatMap((name) => [
      [name, 'first'],
      [name, 'last'],
    ]),
  )('%s joins its submission when its log is imported %s, and after reprocessing', async (name, order) => {
    const [store, { key, logs, cause }] = [fresh(), LINKED[name]];
    for (const log of order === 'first' ? logs.toReversed() : logs) await store.ingest(log);
    for (const again of [() => {}, () => store.reprocess(), () => store.ingest(logs[1])]) {
      await again();
      expect(await store.submissions()).toMatchObject([{ key, cause }]);
      expect(await store.events({ submission: key })).toHaveLength((await store.events()).length);
      expect(await store.alerts()).toMatchObject([{ submission: key, cause }]);
    }
  });

  test("the steps of a wait are in the store's tallies, with the cluster's own", async () => {
    const store = fresh();
    await store.raw.prepare();
    await store.raw.write(wholeWait());
    await store.raw.refresh();
    const rows = await store.stages({ steps: 'true', group_by: 'node' });
    expect(Object.fromEntries(rows.filter(({ step }) => step).map((row) => [row.step, row]))).toMatchObject(
      Object.fromEntries(
        Object.entries(WAIT_STEPS).map(([step, p50_s]) => [step, { group: 'gpu-7', count: 1, p50_s }]),
      ),
    );
  });

  test('an import records each alert once, from any copy, and only where requests failed', async () => {
    const store = fresh();
    const texts = EXAMPLES.map(({ text }) => text);
    await store.ingest(...texts, failingCheck('open-v1'));
    const before = await store.alerts();
    expect(
      (await store.alerts({ rule: 'failed_requests' })).map(({ submission, historic }) => [
        submission,
        historic,
      ]),
    ).toEqual([
      ['open-v1', true],
      ['acme-plover-7b-v5', true],
    ]);
    await store.ingest(...texts, stamped(failingCheck('open-v1'), Date.now()));
    expect((await store.alerts()).map(({ id }) => id)).toEqual(before.map(({ id }) => id));

    await new Silences({ store: store.raw, clock }).add({ submission: 'open_v1', for: '1h' });
    expect(await store.alerts({ submission: 'open_v1', state: 'firing' })).toMatchObject([
      { silenced: true },
    ]);
    await store.ingest('open_v1 status is now torndown due to DeploymentManager action');
    expect(await store.alerts({ submission: 'open_v1' })).toMatchObject([{ state: 'resolved' }]);
  });

  test("a submission's alerts include those that have it as a candidate, and no others", async () => {
    const [store, now] = [fresh(), Date.now()];
    const many = Array.from({ length: 10 }, (_, at) => `many-${at}-v1`);
    await store.ingest(
      // Another duration makes it another deployment.
      stamped(failingCheck('many-9-v1').replace('1.10s', '1.20s'), now - 900_000),
      undecidedFailure(many, now - 600_000),
      undecidedFailure(['left-v1', 'right-v1'], now - 300_000),
      converted('calm-v1', 5),
    );
    const about = async (submission, query) =>
      (await store.alerts({ submission, ...query })).map((alert) => alert.submission ?? alert.candidates);
    for (const name of ['left_v1', 'right_v1']) expect(await about(name)).toEqual([['left-v1', 'right-v1']]);
    // The summary names only the first eight.
    expect(await about('many-9-v1')).toEqual([many, 'many-9-v1']);
    expect(await about('many-8-v1', { limit: 1 })).toEqual([many]);
    expect(await about('many-8-v1', { rule: 'stage_failed' })).toEqual([]);
    expect(await about('calm-v1')).toEqual([]);
  });

  test('events and timelines expire apart, and what is left is not rebuilt from half its lines', async () => {
    const store = fresh();
    const daysAgo = (days) => Date.now() - days * 86_400_000;
    await store.ingest(
      stamped(converted('old-v1', 5, 'failed'), daysAgo(40)),
      stamped(converting('long-v1'), daysAgo(12)) +
        stamped('Pipeline stage MKMLizer completed in 8640.00s\n', daysAgo(11.9)),
      converted('undated-v1', 6),
    );
    const timelines = async () => (await store.everything()).timelines.map(outline).flat().sort();
    const before = await timelines();

    await store.raw.expire({ events: daysAgo(11.95) });
    expect((await store.events()).map(({ submission }) => submission)).toEqual([
      ...Array(4).fill('undated-v1'),
      'long-v1',
    ]);
    await store.reprocess();
    expect(await timelines()).toEqual(before);

    await store.raw.expire({ timelines: daysAgo(30) });
    expect(await timelines()).toEqual(['deploy: MKMLizer 6', 'deploy: MKMLizer 8640']);
    expect(await store.stages()).toMatchObject([{ count: 2, failed: 0 }]);
    expect(await store.alerts()).toEqual([]);

    await store.raw.expire({ events: Date.now() + 1000, timelines: Date.now() + 1000 });
    expect(await store.everything()).toEqual({ submissions: [], timelines: [], events: [], stages: [] });
  });

  describe('with the examples in it', () => {
    const texts = readdirSync('examples')
      .filter((file) => file !== 'predictors.log')
      .map((file) => readFileSync(`examples/${file}`, 'utf8'));
    const keys = async (query) => (await store.submissions(query)).map(({ key }) => key);
    let store, summary;
    beforeAll(async () => {
      store = fresh();
      summary = await store.ingest(...texts);
    });

    test.each(EXAMPLES)('$name has its timeline', async ({ id, expected }) => {
      expectTimeline(await store.queries.timeline(id), expected);
    });

    test('every event is there once, in time order', async () => {
      const events = await store.events();
      const times = events.map(({ time }) => time ?? '');
      expect(new Set(events.map(({ id }) => id)).size).toBe(summary.events);
      expect(events).toHaveLength(summary.events);
      expect(times).toEqual(times.toSorted());
    });

    test("a page's events come back in the order of its lines", async () => {
      const stored = (await store.events({ submission: 'umbra-vole-dpo_506_v1' })).flatMap(({ message }) =>
        message.split('\n'),
      );
      expect(stored).toEqual(
        example('scorer-retries')
          .text.split('\n')
          .map((line) => line.trimEnd())
          .filter(Boolean),
      );
    });

    test('ingesting the same again changes nothing', async () => {
      const before = await store.everything();
      await store.ingest(...texts.toReversed());
      expect(await store.everything()).toEqual(before);
    });

    test.each([
      'ACME-OTTER-8B_4410_V2',
      'acme-otter-8b-4410-v2',
      'acme-otter-8b-4410-v2-mkmlizer',
      'acme-otter-8b-4410-v2-predictor-00001-deployment-5f7',
    ])('%s is a spelling of the id', async (spelling) =>
      expect((await store.queries.timeline(spelling)).submission.id).toBe('acme-otter-8b_4410_v2'),
    );

    test('a mistyped id gets near matches', async () => {
      await expect(store.queries.timeline('acme-oter-8b_4401_v2')).rejects.toMatchObject({
        fault: 'not_found',
        nearMatches: ['acme-otter-8b_4410_v2'],
      });
    });

    test('submissions are filtered, newest first', async () => {
      expect(await keys({ developer: 'ACME' })).toEqual(['acme-plover-7b-v5', 'acme-otter-8b-4410-v2']);
      expect(await keys({ model: 'VOLE-dpo' })).toEqual(['umbra-vole-dpo-506-v1']);
      expect(await keys({ model: '*' })).toEqual([]);
      expect(await keys({ status: 'failed' })).toEqual(['globex-heron-61-v4', 'umbra-otter-70b-v2']);
      expect(await keys({ stage: 'MKMLProfilerRunner' })).toEqual(['northwind-heron-story--731-v1']);
      expect(await keys({ since: '2026-02-18T03:30:52Z', until: '2026-02-23T12:09:31Z' })).toEqual([
        'globex-lynx-l2-v3',
      ]);
    });

    test('submissions are found by any part of a name, and by how a stage ended', async () => {
      expect(await keys({ search: 'Otter_70' })).toEqual(['umbra-otter-70b-v2']);
      expect(await keys({ search: 'northwind/HERON' })).toEqual(['northwind-heron-story--731-v1']);
      for (const search of [
        '70b  UMBRA',
        'umbra-otter-70b-v2-mkmlizer',
        'umbra-otter-70b-v2-predictor-7d9f-x2',
      ])
        expect(await keys({ search })).toEqual(['umbra-otter-70b-v2']);
      for (const search of ['unknown', '%', '*', 'umbra heron']) expect(await keys({ search })).toEqual([]);
      expect(await keys({ outcome: 'failed' })).toEqual(['globex-heron-61-v4', 'umbra-otter-70b-v2']);
      expect(await keys({ outcome: 'failed', stage: 'MKMLizer' })).toEqual(['umbra-otter-70b-v2']);
      expect(await keys({ outcome: 'failed', stage: 'StressChecker' })).toEqual([]);
    });

    test.each([{}, { model_size: '13B' }, { model_size: 'unknown' }, { since: '2026-02-20' }])(
      'the slowest runs and the distribution with %j are those of the timelines',
      async (filter) => {
        const all = (await store.everything()).timelines
          .filter(({ submission }) =>
            [undefined, submission.model_size ?? 'unknown'].includes(filter.model_size),
          )
          .flatMap(({ submission, runs }) =>
            runs.flatMap((run) => run.stages).map((stage) => ({ ...stage, key: submission.key })),
          )
          .filter(
            ({ name, outcome, start }) =>
              name === 'MKMLizer' && outcome === 'succeeded' && (start ?? '') >= (filter.since ?? ''),
          )
          .map(({ key, duration_s }) => [key, duration_s])
          .sort(([, a], [, b]) => b - a);
        const query = { stage: 'MKMLizer', ...filter };
        const slowest = await slowestRuns(store.raw, slowestQuery.parse({ ...query, limit: 3 }));
        expect(slowest.map(({ submission, duration_s }) => [submission.key, duration_s])).toEqual(
          all.slice(0, 3),
        );

        const [{ quantiles_s, histogram }] = (await store.queries.distributions(stagesQuery.parse(query)))
          .items;
        expect([quantiles_s[0], quantiles_s[20]]).toEqual([all.at(-1)[1], all[0][1]]);
        expect(histogram.map(({ count }) => count)).toEqual(
          histogram.map(
            ({ from_s, to_s }) => all.filter(([, own]) => own >= from_s && own < (to_s ?? Infinity)).length,
          ),
        );
        expect(histogram.reduce((sum, { count }) => sum + count, 0)).toBe(all.length);
      },
    );

    test('events are filtered', async () => {
      const messages = async (query) => (await store.events(query)).map(({ message }) => message);
      expect(await messages({ submission: 'acme-plover-7b_v5', kind: 'retry' })).toEqual([
        '%s, retrying in %s seconds...',
      ]);
      expect(
        await messages({ developer: 'globex', stage: 'MKMLProfilerDeployer', kind: 'service_create' }),
      ).toEqual(['Creating inference service globex-lynx-l2-v3-profiler']);
      expect(await messages({ developer: 'nobody' })).toEqual([]);
      expect(await messages({ since: '2026-02-27T06:11:30Z' })).toEqual([
        'INFO:root:Received signal 15, running shutdown handler',
      ]);
    });

    test.each(['ofMEMORYerr', '<|im_start|>', '%s, re', "'", '*', 'a OR b', '_v', '█|'])(
      'searching for %j finds just that text',
      async (search) => {
        const all = await store.events();
        expect(await store.events({ search })).toEqual(
          all.filter(({ message }) => message.toLowerCase().includes(search.toLowerCase())),
        );
      },
    );

    test('events are read both ways from any one of them, within its stream', async () => {
      const { stream } = (await store.events({ kind: 'retry' }))[0];
      const all = (await store.events()).filter((event) => event.stream === stream);
      const around = async (query) => {
        const asked = { stream, start: all[20].id, limit: 15, ...query };
        const { items, next } = await store.queries.events(eventsQuery.parse(asked));
        const more = await store.queries.events(eventsQuery.parse({ ...asked, limit: 1000, cursor: next }));
        return [...items, ...more.items];
      };
      expect(await around({})).toEqual(all.slice(20));
      expect(await around({ order: 'newest' })).toEqual(all.slice(0, 21).reverse());
      await expect(around({ start: 'lost:1' })).rejects.toMatchObject({ fault: 'not_found' });
    });

    test.each([
      ['submissions', submissionsQuery, 2],
      ['events', eventsQuery, 97],
      ['stages', stagesQuery, 3],
    ])('%s come in pages', async (name, schema, limit) => {
      const items = [];
      for (let cursor; cursor !== null;) {
        const page = await store.queries[name](schema.parse({ limit, cursor }));
        items.push(...page.items);
        cursor = page.next;
      }
      expect(items).toEqual(await store[name]());
    });

    test('stage percentiles are exact, and leave out what did not end', async () => {
      const checks = EXAMPLES.flatMap(({ expected }) => expected.runs[0].stages).filter(
        ({ name, duration_s }) => name === 'StressChecker' && duration_s !== null,
      );
      const sorted = [...checks.map(({ duration_s }) => duration_s), 25.5].sort((a, b) => a - b);
      expect(await store.stages({ stage: 'StressChecker' })).toEqual([
        {
          name: 'StressChecker',
          count: 6,
          p50_s: expect.closeTo((sorted[2] + sorted[3]) / 2, 6),
          p90_s: expect.closeTo((sorted[4] + sorted[5]) / 2, 6),
          p99_s: expect.closeTo(sorted[4] * 0.05 + sorted[5] * 0.95, 6),
          failed: 0,
          unfinished: 1,
          running: 0,
        },
      ]);
    });

    test('stages are grouped, and unknown is a group', async () => {
      const counts = async (group_by) =>
        Object.fromEntries(
          (await store.stages({ stage: 'MKMLizer', group_by })).map(({ group, count }) => [group, count]),
        );
      expect(await counts('model_size')).toEqual({ '8B': 1, '13B': 2, '22B': 1, '24B': 1, unknown: 3 });
      expect(await counts('mkmlizer_version')).toEqual({ '0.11.9': 1, '0.12.1': 2, unknown: 5 });
      expect(await counts('day')).toMatchObject({ '2026-02-09': 1, '2026-02-27': 2 });
    });
  });

  test('reprocessing with the same grammar changes nothing', async () => {
    const store = fresh();
    await store.ingest(
      ...readdirSync('examples')
        .filter((file) => file !== 'shared-pod.log')
        .map((file) => readFileSync(`examples/${file}`, 'utf8')),
    );
    const before = await store.everything();
    expect(await store.reprocess()).toMatchObject({ changed: 0, events: before.events.length, skipped: [] });
    expect(await store.everything()).toEqual(before);
  });

  test('reprocessing with a new form mends history, and without it undoes that', async () => {
    const store = fresh();
    const { id, text, expected } = example('healthy');
    await store.ingest(
      text
        .replace(/Pipeline stage (\w+) completed in/g, 'Stage $1 is over:')
        .replace('Running pipeline stage MKMLizer', 'Go MKMLizer'),
    );
    const before = await store.everything();
    const form = (name, says, kind, line) => ({
      name,
      says,
      kind,
      fields: {},
      examples: [line],
      near_misses: [],
    });
    const forms = [
      form('over', 'Stage {stage} is over: {duration_s:seconds}', 'stage_end', 'Stage A is over: 1s'),
      form('go', 'Go {stage}', 'stage_start', 'Go A'),
    ];

    expect(before.timelines[0].time_to_deploy_s).toBeNull();
    expect(await store.reprocess(forms)).toMatchObject({ changed: 8, unknown: 0 });
    expectTimeline(await store.queries.timeline(id), expected);
    expect(await store.stages({ stage: 'MKMLizer' })).toMatchObject([{ count: 1, unfinished: 0 }]);
    expect((await store.events()).map((event) => event.message).sort()).toEqual(
      before.events.map((event) => event.message).sort(),
    );
    await store.reprocess();
    expect(await store.everything()).toEqual(before);
  });

  test('runs that tie do not crowd out a slower one, and an outlier has a bin of its own', async () => {
    const store = fresh();
    const usual = Array.from({ length: 20 }, (_, at) => converted(`usual${at}-v1`, 10));
    await store.ingest(converted('odd-v1', 9000), ...usual);
    const slowest = await slowestRuns(store.raw, slowestQuery.parse({ stage: 'MKMLizer', limit: 2 }));
    expect(slowest.map(({ duration_s }) => duration_s)).toEqual([9000, 10]);
    expect((await store.queries.distributions(stagesQuery.parse({}))).items[0].histogram).toMatchObject([
      { from_s: 10, count: 20 },
      { to_s: null, count: 1 },
    ]);
  });

  test('an empty store answers', async () => {
    expect(await fresh().everything()).toEqual({ submissions: [], timelines: [], events: [], stages: [] });
  });

  test('a longer copy of a page extends its timeline, in whichever order the copies come', async () => {
    const { id, text } = example('scorer-retries');
    const pending = text.replace('status: inactive', 'status: pending');
    const early = `${pending.slice(0, pending.indexOf('Loading 0:  5'))}ChatRequest`;
    const [growing, shrinking, once] = [fresh(), fresh(), fresh()];

    await growing.ingest(early);
    expect(outline(await growing.queries.timeline(id))).toEqual(['deploy: MKMLizer running']);
    await growing.ingest(text);
    await shrinking.ingest(text);
    await shrinking.ingest(early);
    await once.ingest(text);

    const { events, ...facts } = await once.everything();
    for (const store of [growing, shrinking]) {
      const { events: seen, ...rest } = await store.everything();
      expect(rest).toEqual(facts);
      const lines = (all) =>
        all
          .filter(({ kind }) => kind !== 'header')
          .map(({ id, message }) => `${id} ${message}`)
          .sort();
      expect(lines(seen)).toEqual(lines(events));
    }
  });

  test('lines stored before their submission is named reach it, and leave nothing provisional', async () => {
    const store = fresh();
    const [first, ...rest] = timed(`0 run pipeline %s
      0.1 Running pipeline stage Prepare
      3.1 Pipeline stage Prepare completed in 3.00s
      3.2 Running pipeline stage MKMLizer\n|
      3.3 Starting job with name acme-otter-v1-mkmlizer`).split('|');
    await store.ingest([first, ...rest]);

    expect((await store.events()).map(({ submission }) => submission)).toEqual(
      Array(5).fill('acme-otter-v1'),
    );
    expect(await store.stages({ stage: 'Prepare' })).toMatchObject([{ count: 1 }]);
    expect(await store.submissions()).toMatchObject([{ id: null, key: 'acme-otter-v1' }]);
  });

  test('a run seen in a pod and on a page counts once, and so does a failure', async () => {
    const store = fresh();
    const { id, text } = example('neighbours');
    const podLog = logOf(text)
      .split('\n')
      .map((line, at) => `${at / 1000} ${line}`)
      .join('\n');
    await store.ingest(text);
    await store.ingest(timed(podLog));

    const timeline = await store.queries.timeline(id);
    expect(timeline).toMatchObject({
      submission: { developer: 'initech' },
      progress: [{}],
      stress_checks: [{}],
      statuses: [{}, {}, {}],
    });
    expect(timeline.runs.map(({ kind, stages }) => [kind, stages[0].time_source])).toEqual([
      ['deploy', 'observed'],
      ['score', 'observed'],
      ['teardown', 'observed'],
    ]);
    expect(await store.stages({ stage: 'MKMLizer', group_by: 'model_size' })).toMatchObject([
      { group: '13B', count: 1 },
    ]);
    expect((await store.queries.timeline('umbra-ibis_v4')).request_failures).toHaveLength(1);
  });

  test('logs that share their first lines are both stored whole', async () => {
    const store = fresh();
    const start =
      'run pipeline %s\nrun pipeline stage %s\nRunning pipeline stage MKMLizer\nStarting job with name';
    await store.ingest(
      `${start} acme-otter-v1-mkmlizer\nsame\nsame`,
      `${start} acme-wren-v1-mkmlizer\nsame\nsame`,
    );

    expect(await store.events({ submission: 'acme-otter_v1' })).toHaveLength(6);
    expect(await store.events({ submission: 'acme-wren_v1' })).toHaveLength(6);
  });

  test('many old unknown lines hide neither a new one, nor one without a time', async () => {
    const store = fresh();
    const old = stamped('warmed the cache\n'.repeat(9), Date.now() - 60_000);
    await store.ingest(old + stamped('something new\n', Date.now()), 'a line with no time\n');
    expect(await unknownLines(store.raw, { limit: 10 }, 4)).toMatchObject({
      lines: 5,
      complete: false,
      templates: expect.arrayContaining(
        ['something new', 'a line with no time'].map((example) => expect.objectContaining({ example })),
      ),
    });
  });

  test('odd text is stored, and stays text', async () => {
    const store = fresh();
    const odd = [
      "'); DROP TABLE events; --",
      'nul \u0000 here',
      '{"a.b": 1, "a": {"b": []}}',
      'x'.repeat(40_000),
    ];
    const summary = await store.ingest([
      Buffer.from(`${odd.join('\n')}\n`),
      Buffer.from([0x62, 0xff, 0x64, 0x21]),
    ]);

    expect(summary.refused).toEqual([]);
    expect((await store.events()).map(({ message }) => message)).toEqual([...odd, 'b\ufffdd!']);
  });
}
