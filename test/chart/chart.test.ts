import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { ask, eventually, temporaryFolder } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { converted, converting, failingCheck } from '../support/scripts.js';
import { ENDS_WHEN_TOLD, kubectl, search, SEARCH_URL, uniqueName } from '../support/servers.js';
import { createRelease, importImages, REPLICA } from './release.js';

// The image and the chart, in real pods. The tests of a group go on from one another.

jest.setTimeout(480_000);
beforeAll(importImages);

const numbered = (word, count) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}`);

describe.each(['OpenSearch', 'the embedded store'])('on %s', (store) => {
  const [isRemote, prefix] = [store === 'OpenSearch', uniqueName()];
  let release, proxy;
  const list = async (path, options) => (await release.send(path, options)).items;
  const messages = async (word) =>
    (await list(`events?limit=1000&search=${word}`)).map(({ message }) => message);
  const stagesOf = async (key) =>
    (await release.send(`submissions/${key}/timeline`)).runs.flatMap(({ stages }) =>
      stages.map(({ name, outcome, duration_s }) => [name, outcome, duration_s]),
    );

  beforeAll(async () => {
    proxy = await startProxy(SEARCH_URL);
    release = isRemote
      ? createRelease({ elasticsearch: proxy.url, index_prefix: prefix }, 1)
      : createRelease({});
  });
  afterAll(() => release.uninstall());

  test('an upgrade from the first release keeps its data, and ends the stage that it left open', async () => {
    await release.install('released');
    release.pods.print('gone', converted('gone-v1', 5) + failingCheck('gone-v1'));
    release.pods.print('open', converting('open-v1'), {
      then: ENDS_WHEN_TOLD,
    });
    // The first release makes 17 indices before it stores anything.
    await eventually(
      async () => expect(await stagesOf('open-v1')).toEqual([['MKMLizer', 'running', null]]),
      180_000,
    );
    await release.send('silences', { body: { for: '2h', submission: 'other-v1' } });
    const stored = async () => ({
      stages: (await stagesOf('gone-v1')).slice(0, 2),
      events: (await list('events?submission=gone-v1')).map(({ id, message }) => [id, message]),
      alerts: (await list('alerts?rule=failed_requests')).map(({ id }) => id),
      silences: (await list('silences')).map(({ id }) => id),
    });
    const before = await eventually(async () => {
      const found = await stored();
      expect(Object.values(found).map(({ length }) => length)).toEqual([2, 11, 1, 1]);
      return found;
    });
    // Its log can no longer be read again.
    await release.pods.reach('gone', 'Succeeded');
    release.pods.remove('gone');

    await release.install('current');
    expect(await stored()).toEqual(before);
    release.pods.exec('open', 'touch /go');
    await eventually(async () =>
      expect(await stagesOf('open-v1')).toEqual([['MKMLizer', 'succeeded', expect.any(Number)]]),
    );
  });

  test('it runs as its own user and account, on a read-only root, and the doctor is content', async () => {
    expect(await release.exec('grep', '-E', '^(Uid|CapEff|NoNewPrivs|Seccomp):', '/proc/1/status')).toMatch(
      /^Uid:(\t1000){4}\nCapEff:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2\n$/,
    );
    await expect(release.exec('touch', '/var/tmp/file')).rejects.toThrow('Read-only file system');

    const token = await release.exec('cat', '/run/secrets/kubernetes.io/serviceaccount/token');
    expect(kubectl(['--token', token, 'auth', 'whoami'])).toContain(
      `system:serviceaccount:${release.home}:stagewatch`,
    );
    expect(() => kubectl(['--token', token, '-n', release.pods.name, 'get', 'secrets'])).toThrow('forbidden');

    const checks = JSON.parse(await release.exec('stagewatch', 'doctor', '--json'));
    expect(checks.filter(({ state }) => state === 'failed')).toEqual([]);
    expect(checks.map(({ name }) => name)).toEqual(expect.arrayContaining(['cluster', 'store', 'disk']));
  });

  test('no line is lost or doubled when its pod is deleted, with or without a grace period', async () => {
    release.pods.run('ticking', 'i=0; until [ -e /go ]; do i=$((i+1)); echo "tick $i"; sleep 0.5; done');
    for (const grace of ['30', '1']) {
      const seen = (await messages('tick')).length;
      await eventually(async () => expect((await messages('tick')).length).toBeGreaterThan(seen + 3));
      await release.own('delete', 'pod', 'stagewatch-0', '--grace-period', grace);
      await release.ready('current');
    }
    release.pods.exec('ticking', 'touch /go');
    await release.pods.reach('ticking', 'Succeeded');
    const printed = kubectl(['-n', release.pods.name, 'logs', 'ticking']).trim().split('\n');
    await eventually(async () => expect(await messages('tick')).toEqual(printed));
    expect(await list('events?kind=gap')).toEqual([]);
  });

  if (!isRemote) {
    test('a backup that is copied out of the running pod is a data folder', async () => {
      const folder = temporaryFolder();
      await release.exec('stagewatch', 'backup', '/data/backup.db', '--force');
      await release.own('cp', 'stagewatch-0:/data/backup.db', join(folder, 'stagewatch.db'));
      const copied = await ask(['events', '--search', 'tick', '--all', '--data-dir', folder]);
      expect(copied.map(({ message }) => message)).toEqual(await messages('tick'));
    });
  }

  if (isRemote) {
    test('lines that only its volume holds reach the server after its pod is deleted', async () => {
      const { handle } = proxy;
      proxy.handle = ({ reply }) => reply(503, {});
      const lines = async () => (await release.send('status')).lines;
      const before = await lines();
      release.pods.print('brief', `${numbered('held', 50).join('\n')}\n`);
      await eventually(async () => expect(await lines()).toBe(before + 50));
      await release.pods.reach('brief', 'Succeeded');
      release.pods.remove('brief');
      await release.own('delete', 'pod', 'stagewatch-0');
      const count = async () => (await search('GET', `/${prefix}-events-*/_count?q=message:held`)).count;
      expect(await count()).toBe(0);

      proxy.handle = handle;
      await release.ready('current');
      await eventually(async () =>
        expect([await count(), await messages('held')]).toEqual([50, numbered('held', 50)]),
      );
    });

    test('a replica, which has no token, answers as the writer does', async () => {
      expect(await list('submissions', { port: REPLICA })).toEqual(await list('submissions'));
      await expect(
        release.own('exec', 'deployment/stagewatch-replicas', '--', 'ls', '/run/secrets/kubernetes.io'),
      ).rejects.toThrow('No such file');
    });
  }
});
