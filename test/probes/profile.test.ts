import { describe, expect, test } from '@jest/globals';
import { throughputAt, throughputAtP90 } from '../../src/core/stats/throughput.js';
import { failureRateAtMost, percentileInterval } from '../../src/probing/intervals.js';
import { CURVES, planFor, simulate, trueThroughput } from './simulated-server.js';

const plan = (request, background) => planFor({ kind: 'profile', input_tokens: 9, ...request }, background);
const line = (batch) => 1 + batch / 2;
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed + 1);

test("each level has its server's figures, even where the batch is larger than the samples", async () => {
  const result = await simulate(plan({ batches: [8, 1, 4, 40], samples: 20, budget_s: 4 }), line);
  expect(result.levels.map(({ batch_size, requests }) => [batch_size, requests])).toEqual([
    [1, 20],
    [4, 20],
    [8, 24],
    [40, 120],
  ]);
  for (const level of result.levels) {
    const [latency, throughput] = [line(level.batch_size), level.batch_size / line(level.batch_size)];
    const expected = {
      latency_mean: latency,
      latency_p50: latency,
      latency_p99: latency,
      throughput,
      tokens_per_s: throughput * 64,
      goodput: latency <= 4 ? throughput : 0,
    };
    for (const [figure, value] of Object.entries(expected))
      expect([figure, level[figure]]).toEqual([figure, expect.closeTo(value, 4)]);
  }
  expect(result).toMatchObject({
    state: 'succeeded',
    throughput_3p7s: 1.46,
    throughput_at_budget: 1.5,
    gpu_source: 'none',
  });
});

test('failed requests lower the throughput and not the latency, and fail a profile only beyond a limit', async () => {
  const run = (limit) =>
    simulate(plan({ batches: [1], samples: 20, ...limit }), line, { fails: (index) => index % 4 === 0 });
  expect(await run({})).toMatchObject({
    state: 'succeeded',
    levels: [{ failed: 5, latency_mean: 1.5, throughput: expect.closeTo(15 / 22.505, 5) }],
  });
  expect(await run({ max_failures: '10%' })).toMatchObject({
    state: 'failed',
    error: '5 of 20 requests failed: status 503.',
  });
});

test('the batch size is what is interpolated, by the mean or by p90', () => {
  const levels = [
    { batch_size: 1, latency_mean: 2, latency_p90: 3 },
    { batch_size: 2, latency_mean: null, latency_p90: null },
    { batch_size: 5, latency_mean: 6, latency_p90: 7 },
  ];
  expect([1.9, 2, 4, 6.1].map((budget) => throughputAt(levels, budget))).toEqual([null, 0.5, 0.75, null]);
  expect(throughputAtP90(levels, 4)).toBe(0.67);
});

describe('intervals', () => {
  test('hold the true mean and throughput about 95 times in 100', async () => {
    const levels = [];
    for (const seed of seeds(100))
      levels.push(
        (await simulate(plan({ batches: [4], samples: 100 }), line, { noise: 0.2, seed })).levels[0],
      );
    for (const [figure, truth] of Object.entries({
      latency_mean_ci: 3,
      throughput_ci: 4 / 3,
      latency_p50_ci: 3 * Math.exp(-0.02),
    })) {
      const holding = levels.filter(
        ({ [figure]: [low, high] }) => low <= truth && truth <= high && high - low < truth * 0.2,
      );
      expect(holding.length).toBeGreaterThanOrEqual(89);
    }
  });

  test('agree with published tables, and are null where the sample is too small', () => {
    expect(percentileInterval(seeds(100), 50)).toEqual([40, 61]);
    expect(percentileInterval(seeds(200), 99)).toBeNull();
    expect(failureRateAtMost(1, 10)).toBeCloseTo(0.3942, 4);
    expect(failureRateAtMost(5000, 10_000)).toBeCloseTo(0.5083, 4);
  });
});

describe('the search', () => {
  test.each(Object.entries(CURVES))(
    'finds the budget of %s within 3%, in a fifth of a sweep',
    async (_, curve) => {
      const result = await simulate(plan({ auto_batch: 5 }), curve, { noise: 0.07 });
      expect(Math.abs(result.throughput_3p7s / trueThroughput(curve) - 1)).toBeLessThan(0.03);
      expect(result.sent).toBeLessThanOrEqual((40 * 200) / 5);
    },
  );

  test.each([
    ['above', () => 5, [2]],
    ['below', () => 1, [2, 8, 20]],
  ])('stays within its batch sizes where every latency is %s the budget', async (_, curve, sizes) => {
    const result = await simulate(plan({ auto_batch: 5, batches: [2, 10, 20] }), curve);
    expect(result.levels.map(({ batch_size }) => batch_size)).toEqual(sizes);
    expect(result).toMatchObject({ state: 'succeeded', throughput_3p7s: null });
  });

  test("keeps to the service's limit of requests", async () => {
    const result = await simulate(plan({ auto_batch: 1, samples: 10 }, { mostRequests: 100 }), () => 1);
    expect(result.sent).toBeLessThanOrEqual(100);
    expect(result.notes).toContainEqual(expect.stringContaining('ended early'));
  });
});

describe('against a baseline', () => {
  const measured = (seed, { slower = 1, baseline, batches = [1, 4, 8], ...server } = {}) =>
    simulate(
      plan({ batches, samples: 40, baseline: 'earlier', tolerance_percent: 0 }, { baseline }),
      (batch) => line(batch) * slower,
      { noise: 0.1, seed, ...server },
    );

  test('noise is no regression, and a fifth more latency is', async () => {
    for (const seed of seeds(10)) {
      const { levels: baseline } = await measured(seed);
      expect(await measured(seed + 100, { baseline })).toMatchObject({ state: 'succeeded', regressions: [] });
      expect(await measured(seed + 100, { baseline, slower: 1.2 })).toMatchObject({
        state: 'failed',
        error: expect.stringContaining('worse than earlier'),
      });
    }
  });

  test("a page's levels will do, and are interpolated", async () => {
    const baseline = [1, 10].map((batch_size) => ({ batch_size, latency_mean: line(batch_size) }));
    expect((await measured(1, { baseline })).regressions).toEqual([]);
    expect((await measured(1, { baseline, slower: 1.5 })).regressions).toHaveLength(3);
    expect(
      (await measured(1, { baseline, fails: (index) => index % 2 === 0, batches: [1] })).regressions,
    ).toEqual(['At batch size 1, 20 of 40 requests failed.']);
    expect((await measured(1, { baseline, batches: [11] })).error).toContain('no level to compare');
  });
});
