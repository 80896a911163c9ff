import { expect, test } from '@jest/globals';
import { batchWith } from '../../src/core/model/observations.js';
import { percentile, tidy } from '../../src/core/stats/percentiles.js';
import { stagesQuery } from '../../src/query/inputs.js';
import { slowestRuns } from '../../src/query/insights.js';
import { Queries } from '../../src/query/queries.js';
import { systemClock as clock } from '../../src/runtime/clock.js';
import { Random } from '../../src/simulator/random.js';
import { batchOf } from '../support/read.js';
import { converted } from '../support/scripts.js';

/** With more stages than a store tallies one by one. */
export function describeLongHistory(createStore) {
  test('percentiles are exact over a long history, in groups too', async () => {
    const [store, random] = [createStore(), new Random(7)];
    const [run] = batchOf(converted('acme-v1', 1)).observations.filter(({ type }) => type === 'run');
    const durations = { '7B': [], '70B': [] };
    const observations = Array.from({ length: 60 }, (_, number) => {
      const [key, model_size] = [`acme-v${number}`, number % 3 === 0 ? '70B' : '7B'];
      const stages = Array.from({ length: 180 }, () => ({
        ...run.stages[0],
        steps: [],
        duration_s: tidy(random.around(100, 0.8)),
      }));
      durations[model_size].push(...stages.map(({ duration_s }) => duration_s));
      return [
        { ...run, key, stages },
        {
          type: 'labels',
          id: 'labels',
          stream: 'pod',
          key,
          revision: 0,
          submission_id: null,
          fields: { model_size },
        },
      ];
    });
    await store.write(batchWith({ observations: observations.flat() }));
    await store.refresh();

    const stages = async (query) => (await new Queries(store, clock).stages(stagesQuery.parse(query))).items;
    const figuresOf = (values) => ({
      count: values.length,
      ...Object.fromEntries([50, 90, 99].map((rank) => [`p${rank}_s`, tidy(percentile(values, rank))])),
    });
    const all = [figuresOf(Object.values(durations).flat())];
    expect(await stages({})).toMatchObject(all);
    expect(await stages({ group_by: 'gpu' })).toMatchObject(all);
    expect(await stages({ group_by: 'model_size' })).toMatchObject([
      figuresOf(durations['70B']),
      figuresOf(durations['7B']),
    ]);
    expect((await store.stageTallies({}, null)).length).toBeLessThan(1500);
    const slowest = await slowestRuns(store, { stage: 'MKMLizer', limit: 10 });
    expect(slowest.map(({ duration_s }) => duration_s)).toEqual(
      Object.values(durations)
        .flat()
        .sort((a, b) => b - a)
        .slice(0, 10),
    );
    await store.close();
  });
}
