import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { DAY } from '../../src/core/model/units.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import { EventFollower } from '../../src/query/event-follower.js';
import { deployTimes } from '../../src/query/insights.js';
import { Queries } from '../../src/query/queries.js';
import { systemClock as clock } from '../../src/runtime/clock.js';
import { failing, logOfFleet, plant, quietFleet, slowed } from '../support/fleet.js';
import { batchOf, START } from '../support/read.js';
import { converted, stamped } from '../support/scripts.js';

const keysOf = (items) => items.map(({ key }) => key);
const roughly = (value) => expect.closeTo(value, 1);
const timeToDeploy = ({ download, quantize, ready }) => 12 + download + quantize + ready;

/** Every answer about the fleet, against the deployments that its log was made from. */
export function describeFleet(createStore) {
  describe('with a fleet in it', () => {
    const fleet = quietFleet(1, { count: 120, days: 8, failures: 0, outliers: 0 });
    const slow = plant(fleet, { from: 95, count: 16, change: slowed(4, ['download']) });
    const failed = plant(fleet, { from: 10, count: 4, where: (_, at) => at % 25 === 0, change: failing });
    const up = plant(fleet, { from: 3, count: 2, change: (run) => (run.staysUp = true) });
    let store, queries;
    const add = async (text) => {
      await store.write(batchOf(text));
      await store.refresh();
    };
    const listed = async (query) => keysOf((await queries.submissions({ limit: 1000, ...query })).items);
    beforeAll(async () => {
      store = createStore();
      queries = new Queries(store, clock);
      await store.prepare();
      await add(logOfFleet(fleet));
    });
    afterAll(() => store.close());

    test('a report is exact over its period, and compares it with the one before', async () => {
      const [since, until] = [START + 4 * DAY, START + 8 * DAY];
      const totalsFrom = (from) => {
        const own = fleet.filter(({ time }) => time >= from && time < from + 4 * DAY);
        const times = own.filter(({ fails }) => !fails).map(timeToDeploy);
        return {
          ...{ submissions: own.length, deployed: times.length, failed: own.length - times.length },
          success_rate: expect.closeTo(times.length / own.length, 3),
          time_to_deploy_s: { p50: roughly(percentile(times, 50)), p99: roughly(percentile(times, 99)) },
        };
      };
      expect(await queries.report({ since, until })).toMatchObject({
        ...totalsFrom(since),
        previous: totalsFrom(START),
        incidents: [{ kind: 'slower', step: 'download', submissions: slow }],
        not_torn_down: up.map((submission) => ({ submission })),
      });
      expect((await queries.report({ until: since })).incidents).toEqual([]);
      const all = fleet.filter(({ fails }) => !fails).map(timeToDeploy);
      expect((await deployTimes(store, { limit: 5 })).p90_s).toEqual(roughly(percentile(all, 90)));
    });

    test('each figure has a filter that lists the submissions behind it', async () => {
      const { failures, deployed } = await queries.report({});
      const submissions = failed.toReversed();
      expect(failures).toMatchObject([{ cause: 'gpu_fault', owner: 'platform', count: 4, submissions }]);
      expect(await listed({ cause: 'gpu_fault', owner: 'platform' })).toEqual(submissions);
      expect(await listed({ owner: 'submitter' })).toEqual([]);
      expect(await listed({ result: 'deployed' })).toHaveLength(deployed);
      expect(await listed({ service: 'up' })).toEqual(up.toReversed());
    });

    test('a submission is listed with its keys in the order that its timeline has', async () => {
      const [first] = await store.submissions({}, { limit: 1 });
      const { submission } = reconcile(await store.submissionRecord(first.key));
      expect(JSON.stringify(first)).toBe(JSON.stringify(submission));
    });

    test('steps are tallied under their stage, also by the hour', async () => {
      const rows = async (query) => (await queries.stages({ limit: 1000, steps: true, ...query })).items;
      const downloads = fleet.map(({ download }) => download);
      expect(await rows({ stage: 'MKMLizer' })).toContainEqual(
        expect.objectContaining({ step: 'download', count: 120, p90_s: roughly(percentile(downloads, 90)) }),
      );
      const hourly = await rows({ stage: 'MKMLizer', group_by: 'hour' });
      const hours = [...new Set(fleet.map(({ time }) => new Date(time).toISOString().slice(0, 13)))];
      for (const wanted of [undefined, 'download'])
        expect(hourly.filter(({ step }) => step === wanted).map(({ group }) => group)).toEqual(hours);
    });

    test("a version that failed before it named its model is among the model's versions", async () => {
      const { key, size } = fleet[0];
      await add(converted(key.replace('v1', 'v2'), 5, 'failed'));
      const versions = await listed({ model: `otter-${size}b` });
      expect(versions).toContain('fleet-0-v2');
      expect(versions).toHaveLength(fleet.filter((run) => run.size === size && !run.fails).length + 1);
    });

    test('following gives each event once, also one that is older than the last', async () => {
      const follower = new EventFollower({}, 2, clock);
      expect(await follower.next(queries)).toHaveLength(2);
      await add(stamped(converted('late-v1', 5), START));
      expect((await follower.next(queries)).map(({ submission }) => submission)).toEqual(
        Array(4).fill('late-v1'),
      );
      expect(await follower.next(queries)).toEqual([]);
    });

    test('a deleted submission is in no answer, and can be read in again', async () => {
      const text = stamped(converted('gone-v1', 5, 'failed'), START - DAY);
      const answers = async () => [
        await queries.report({}),
        await queries.stages({ limit: 1000 }),
        await store.events({ until: START }, { limit: 9 }),
        await store.submissionRecord('gone-v1'),
      ];
      const before = await answers();
      await add(text);
      expect(await store.remove('gone-v1')).toEqual({ events: 3, alerts: 0, probes: 0 });
      expect(await answers()).toEqual(before);
      await add(text);
      expect(await listed({ until: START })).toEqual(['gone-v1']);
      expect(await store.events({ until: START }, { limit: 9 })).toHaveLength(3);
    });
  });
}
