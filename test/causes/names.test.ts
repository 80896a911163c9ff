import { describe, expect, test } from '@jest/globals';
import { readLog } from '../../src/index.js';
import { matchesSelector } from '../../src/ingest/sources/kubernetes/label-selector.js';
import {
  at,
  failedJob,
  failedWait,
  LINKED,
  OUT_OF_MEMORY,
  podLog,
  traceback,
} from '../support/predictors.js';

describe('names', () => {
  test.each(Object.entries(LINKED))('the library joins %s to its submission', (_, { key, logs, cause }) => {
    expect(readLog(logs.join('')).timelines).toMatchObject([{ submission: { key }, failure: { cause } }]);
  });

  test('two versions that are cut to one name each get the pod of their time', () => {
    const stem = 'acme-otter-chat-merged-with-a-very-long-name-0412-and-more';
    const job = `${stem.slice(0, 54)}-mkmlizer`;
    const pod = (end, seconds, error) =>
      podLog(job.slice(0, 58) + end, 'main', at(seconds, traceback(error)));
    const { timelines } = readLog(
      failedJob(job, `${stem}_v1`) +
        failedJob(job, `${stem}_v2`, 900) +
        pod('bbbbb', 930, 'MemoryError') +
        pod('aaaaa', 30, OUT_OF_MEMORY),
    );
    expect(timelines.map(({ submission }) => [submission.key, submission.cause]).sort()).toEqual([
      [`${stem}-v1`, 'gpu_out_of_memory'],
      [`${stem}-v2`, 'out_of_memory'],
    ]);
  });

  test('a submission that really has a dash where another has a dot stays apart', () => {
    const log = failedWait('acme-3-1-v1') + failedWait('other-v1', { id: 'acme-3.1_v1', from: 9000 });
    expect(readLog(log).timelines.map(({ submission }) => submission.key)).toEqual(
      expect.arrayContaining(['acme-3-1-v1', 'acme-3.1-v1']),
    );
  });

  test.each([
    ['', true],
    ['app', true],
    ['!app', false],
    ['!team', true],
    ['constructor', false],
    ['app=a', true],
    ['app == b', false],
    ['team!=x', true],
    ['app in (b, a), tier', true],
    ['app notin (a,b)', false],
    ['team notin (a)', true],
    ['team in (a)', false],
    ['tier>1,tier<3', true],
    ['index', false],
  ])('the selector %j gives %s', (selector, matches) => {
    expect(matchesSelector(selector, { app: 'a', tier: '2' })).toBe(matches);
  });
});
