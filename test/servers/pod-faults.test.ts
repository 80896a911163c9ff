import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { DEFAULT_POD_NAMING } from '../../src/core/model/pods.js';
import { PodSource } from '../../src/ingest/sources/kubernetes/pod-source.js';
import { systemClock } from '../../src/runtime/clock.js';
import { relayLines, startApiProxy, TOKEN, writeKubeconfig } from '../support/api-proxy.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import {
  kubectl,
  messagesOf,
  namespace,
  reach,
  SEARCH_URL,
  uniqueName,
  UNTIL_TOLD,
} from '../support/servers.js';

// A test's name starts with the public report of the same fault in another tailer, or with "kubelet" for what the
// real one was seen to do. pods.test.ts has beats#22718, stern#13 and kubernetes#59902.
// There is no `describe`, since Jest would run one block after another.

const STAY = 'sleep 600';
const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}`);
const repeated = (text, bytes) => `yes ${text} | tr -d '\\n' | head -c ${bytes}`;

/** A namespace, and a service to follow it through the fault proxy or, if `isDirect`, without. */
async function scene({ isDirect = false, store = [] } = {}) {
  const [pods, api, folder] = [namespace(), await startApiProxy(), temporaryFolder()];
  const env = isDirect ? {} : { KUBECONFIG: api.kubeconfig };
  return {
    pods,
    api,
    folder,
    start: () => serve(['--namespace', pods.name, '--data-dir', folder, ...store], { env }),
    go: (pod = 'app') => pods.exec(pod, 'touch /go'),
    served: (...flags) => kubectl(['-n', pods.name, 'logs', 'app', ...flags]),
  };
}

/** The node's own files of the pod named app. */
function nodeFolder(pods) {
  const folder = readdirSync('/var/log/pods').find((name) => name.startsWith(`${pods.name}_app_`));
  return join('/var/log/pods', folder, 'main');
}

const holdOpen = ({ response }) => response.writeHead(200).flushHeaders();

// The watch

test.concurrent(
  'javascript#596: a mute watch is replaced on a deadline',
  async () => {
    const { pods, api, start } = await scene();
    api.faults.watch = holdOpen;
    const service = await start();
    await eventually(() => expect(api.seen('watch')).toHaveLength(1));
    pods.run('app', `echo found; ${STAY}`);
    await reach(service, ['found'], 121_000);
    expect(api.seen('watch')[0].response.destroyed).toBe(true);
  },
  180_000,
);

test.concurrent(
  'javascript#1933: an expired watch (410) is relisted, one at a time and with back-off',
  async () => {
    const { pods, api, start } = await scene();
    const expired = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } };
    api.faults.watch = ({ response, reply }) =>
      api.seen('watch').length % 2 === 0
        ? reply(410, expired.object)
        : response.writeHead(200).write(`${JSON.stringify(expired)}\n`);
    const service = await start();
    await eventually(() => expect(api.seen('watch').length).toBeGreaterThanOrEqual(5));
    pods.run('app', `echo found; ${STAY}`);
    await reach(service, ['found']);

    const watches = api.seen('watch');
    expect(watches[4].time - watches[3].time).toBeGreaterThan(1000);
    expect(watches.slice(0, -1).filter(({ response }) => !response.destroyed)).toEqual([]);
  },
);

test.concurrent('alloy#2211: a change of labels keeps the stream and its cursor', async () => {
  const { pods, api, start, go } = await scene();
  pods.run('app', `echo one; ${UNTIL_TOLD}; echo two; ${STAY}`);
  const service = await start();
  await reach(service, ['one']);
  for (const value of ['a', 'b'])
    kubectl(['-n', pods.name, 'label', '--overwrite', 'pod', 'app', `phase=${value}`]);
  go();
  await reach(service, ['one', 'two']);
  expect(new Set((await service.all('events')).map(({ stream }) => stream)).size).toBe(1);
  expect(api.seen('log').filter(({ request }) => !request.url.includes('sinceTime'))).toHaveLength(1);
});

test.concurrent(
  'loki#3458: a pod that is gone before it is read gives a gap, and is not asked for again',
  async () => {
    const { pods, api, start } = await scene();
    api.faults.log = ({ pass }) => {
      delete api.faults.log;
      pods.remove('app');
      return pass();
    };
    pods.run('app', 'echo never read');
    await pods.reach('app', 'Succeeded');
    await reach(await start(), ['gap']);
    const asked = api.seen('log').length + api.seen('pod').length;
    await sleep(2000);
    expect(api.seen('log').length + api.seen('pod').length).toBe(asked);
  },
);

test.concurrent('a pending pod that vanishes while the watch is down gives a gap', async () => {
  const { pods, api, start } = await scene();
  api.faults.watch = holdOpen;
  pods.run('app', 'true', { spec: { nodeName: undefined } });
  const service = await start();
  await eventually(() => expect(api.seen('watch')).toHaveLength(1));
  pods.remove('app');
  api.cut('watch');
  await reach(service, ['gap']);
});

test.concurrent('a name that passes to another pod during a cut is another stream', async () => {
  const { pods, api, start } = await scene();
  pods.run('app', `echo old; ${STAY}`);
  const service = await start();
  await reach(service, ['old']);
  // The request was meant for the old pod, and the new one answers it.
  api.faults.log = async ({ pass }) => {
    delete api.faults.log;
    pods.remove('app');
    pods.run('app', `echo new; ${STAY}`);
    await pods.reach('app', 'Running');
    return pass();
  };
  api.cut('log');
  await reach(service, ['old', 'gap', 'new']);
  const [old, gap, fresh] = await service.all('events');
  expect([gap.stream === old.stream, fresh.stream === old.stream]).toEqual([true, false]);
});

test.concurrent(
  'a pod that is deleted while it is followed leaves no gap, and its name can be used again',
  async () => {
    const { pods, start } = await scene({ isDirect: true });
    const script = "trap 'echo goodbye; exit' TERM; echo hello; while :; do sleep 0.2; done";
    pods.run('app', script, { spec: { terminationGracePeriodSeconds: 30 } });
    const service = await start();
    await reach(service, ['hello']);
    kubectl(['-n', pods.name, 'delete', 'pod', 'app', '--wait=false']);
    await eventually(() => expect(kubectl(['-n', pods.name, 'get', 'pods', '-o', 'name'])).toBe(''));
    pods.run('app', script);
    await reach(service, ['hello', 'goodbye', 'hello']);
  },
);

// Cuts and silence

test.concurrent('dashboard#1698: a quiet stream is opened again, and its next line is stored', async () => {
  const { pods, api, start, go } = await scene();
  pods.run('app', `echo one; ${UNTIL_TOLD}; echo two; ${STAY}`);
  const service = await start();
  await eventually(() => expect(api.seen('log').length).toBeGreaterThan(1));
  go();
  await reach(service, ['one', 'two']);
});

test.concurrent('kubernetes#115701: a follow that goes mute is noticed and caught up', async () => {
  const { pods, api, start } = await scene();
  api.faults.log = (request) => {
    delete api.faults.log;
    return relayLines(request, (line, index) => (index === 0 ? line : ''));
  };
  pods.run('app', `for i in 1 2 3; do echo line $i; done; ${STAY}`);
  await reach(await start(), numbered(3));
});

test.concurrent(
  'alloy#7192, awx#11805, kubelet repeats a second: closed after each of five lines, five events',
  async () => {
    const { pods, api, start } = await scene();
    api.faults.log = (request) => {
      const count = api.seen('log').length;
      // With one timestamp for all, only their order tells the lines apart.
      return relayLines(request, (line, index) => (index < count ? line.replace(/\.\d+Z/, '.5Z') : null));
    };
    pods.print('app', 'one\nsame\nsame\nfour\nfive\n', { then: STAY });
    const service = await start();
    await reach(service, ['one', 'same', 'same', 'four', 'five']);
    api.cut('log');
    await eventually(() => expect(api.seen('log').length).toBeGreaterThan(5));
    await sleep(500);
    expect(await messagesOf(service)).toHaveLength(5);
  },
);

test.concurrent(
  'alloy#7076, kubelet crosses timestamps: lines whose times step back are kept, in order of arrival',
  async () => {
    const { pods, api, start } = await scene();
    const lines = ['Running pipeline stage Warm', ...numbered(3), 'Pipeline stage Warm completed in 2.00s'];
    const second = Math.floor(Date.now() / 1000) * 1000;
    const stamps = [900, 300, 700, 100, 200].map((ms) => new Date(second + ms).toISOString());
    api.faults.log = (request) => {
      const count = api.seen('log').length;
      return relayLines(request, (line, index) =>
        index < count ? line.replace(/^\S+/, stamps[index]) : null,
      );
    };
    pods.print('app', `${lines.join('\n')}\n`, {
      then: STAY,
      metadata: { labels: { 'submission-id': 'acme_v1' } },
    });
    const service = await start();
    await reach(service, ['line 3', 'stage_end', 'line 1', 'line 2', 'stage_start']);
    expect((await service.timeline('acme_v1')).runs).toMatchObject([{ stages: [{ outcome: 'succeeded' }] }]);
  },
);

test.concurrent('eda-server#619: killed at 400 of 1,000 lines in a second, all are stored', async () => {
  const { pods, api, start } = await scene();
  api.faults.log = (request) => relayLines(request, (line, index) => (index < 400 ? line : ''));
  pods.print('app', `${numbered(1000).join('\n')}\n`, { then: STAY });
  const first = await start();
  await reach(first, numbered(400));
  await first.stop('SIGKILL');
  delete api.faults.log;
  await reach(await start(), numbered(1000));
});

test.concurrent(
  'kubernetes#36567, kubelet omits a last newline: what the follow lacked comes with one last read',
  async () => {
    const { pods, api, start, go } = await scene();
    api.faults.log = (request) =>
      request.follows ? relayLines(request, (line, index) => (index === 0 ? line : '')) : request.pass();
    pods.run('app', `echo one; ${UNTIL_TOLD}; echo two; printf three`);
    const service = await start();
    await reach(service, ['one']);
    go();
    await reach(service, ['one', 'two', 'three']);
  },
);

// Errors sent as log text

test.concurrent.each(['', '\n'])(
  'receptor#789: an fsnotify error, ending in %j, is no event, and the log is polled',
  async (end) => {
    const { pods, api, start, go } = await scene();
    api.faults.log = ({ follows, response, pass }) =>
      follows ? response.end(`failed to create fsnotify watcher: too many open files${end}`) : pass();
    pods.run('app', `echo one; ${UNTIL_TOLD}; echo two; ${STAY}`);
    const service = await start();
    await reach(service, ['one']);
    go();
    await reach(service, ['one', 'two']);
  },
);

test.concurrent(
  'kubelet answers 200 for a log that it no longer has: a gap, and no event of its words',
  async () => {
    const { pods, api, start } = await scene();
    api.faults.log = ({ response }) =>
      response.end('unable to retrieve container logs for containerd://0123');
    pods.run('app', 'echo gone');
    await pods.reach('app', 'Succeeded');
    await reach(await start(), ['gap']);
  },
);

// Long lines

test.concurrent(
  'kubelet holds back a bar: its frames come under one timestamp, and keep their own clock',
  async () => {
    const { pods, start } = await scene({ isDirect: true });
    const frame = (done, at) => `\rLoading 0: ${done}0%|#| ${done}/10 [00:${at}<00:10,  1.00it/s]`;
    const text = `Running pipeline stage Warm\n${frame(1, '01')}${frame(2, '02')}${frame(10, '42')}\n`;
    pods.print('app', text, { then: STAY, metadata: { labels: { 'submission-id': 'acme_v1' } } });
    const service = await start();
    await reach(service, ['stage_start', 'progress']);
    expect((await service.timeline('acme_v1')).progress).toMatchObject([{ frames: 3, elapsed_s: 42 }]);
  },
);

test.concurrent(
  'kubelet glues the other stream into a long line, even inside a character: no text is lost',
  async () => {
    const { pods, start, go, served } = await scene({ isDirect: true });
    const bar = `${repeated('█', 3 * 7000)} >&2`;
    pods.run('app', `${bar}; ${UNTIL_TOLD}; echo middle; ${UNTIL_TOLD}; echo ' end' >&2; ${STAY}`);
    const service = await start();
    await eventually(() => expect(served()).toContain('█'));
    go();
    await eventually(() => expect(served()).toContain('middle'));
    go();
    await eventually(async () =>
      expect(await messagesOf(service)).toEqual([
        expect.stringMatching(/^█{5461}\uFFFDmiddle$/),
        expect.stringMatching(/^\uFFFD\uFFFD█{1538} end$/),
      ]),
    );
  },
);

test.concurrent(
  'kubelet serves the rest of a slow, long line without a timestamp: resuming after it is no fault',
  async () => {
    const { pods, start, go, served, folder } = await scene({ isDirect: true });
    pods.run('app', `${repeated('x', 21_000)}; sleep 7; echo; echo next; ${UNTIL_TOLD}; echo last; sleep 1`);
    const service = await start();
    await reach(service, ['x'.repeat(21_000), 'next']);
    await service.stop();
    const { time } = (await ask(['events', '--data-dir', folder])).at(-1);
    const since = new Date(Date.parse(time) - 5000).toISOString();
    expect(served('--timestamps', '--since-time', since)).toMatch(/^x+\n/);
    go();
    await pods.reach('app', 'Succeeded');
    const second = await start();
    await reach(second, ['x'.repeat(21_000), 'next', 'last']);
    await sleep(1500);
    expect(second.output.stderr).not.toContain('Cannot read');
  },
);

test.concurrent('restic#2706: output with no newline is cut at fixed offsets, before it ends', async () => {
  const { pods, start, go } = await scene({ isDirect: true });
  pods.run('app', `echo ready; ${UNTIL_TOLD}; ${repeated('x', 3_500_000)}; ${STAY}`);
  const service = await start();
  await reach(service, ['ready']);
  go();
  await eventually(async () => {
    const pieces = (await service.all('events')).slice(1).map(({ message, cut }) => [message.length, cut]);
    // A cut stays 2 KiB short of the mebibyte, to see any secret across it. The first piece shares it with the timestamp.
    const length = 2 ** 20 - 2048;
    expect(pieces.slice(0, 3)).toEqual([
      [length - 31, true],
      [length, true],
      [length, true],
    ]);
  });
});

test.concurrent(
  "beats#6605, fluent-bit#4387: partial records in the node's file are joined, each stream's apart",
  async () => {
    const pods = namespace();
    const [out, err] = [repeated('o', 21_000), `${repeated('e', 21_000)} >&2`];
    pods.run('app', `${out}; sleep 1; ${err}; sleep 1; ${out}; echo; sleep 1; ${err}; echo >&2`);
    await pods.reach('app', 'Succeeded');
    const path = join(nodeFolder(pods), '0.log');
    expect(readFileSync(path, 'utf8')).toMatch(/stdout P o+\n\S+ stderr P e+\n\S+ stdout P/);
    const messages = (await ask(['parse', path])).map(({ message }) => message);
    expect(messages).toEqual(['o'.repeat(42_000), 'e'.repeat(42_000)]);
  },
);

test.concurrent(
  'fluent-plugin-elasticsearch#1018: a line that is not UTF-8 reaches the search server, and so does the next',
  async () => {
    const store = ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()];
    const { pods, start } = await scene({ isDirect: true, store });
    pods.run('app', String.raw`printf 'caf\351 \377 \355\240\200!\nnext\n'`);
    await reach(await start(), ['caf\uFFFD \uFFFD \uFFFD\uFFFD\uFFFD!', 'next']);
  },
);

// Rotation

const burst = (name, lines) =>
  `pad=$(${repeated('x', 8000)}); for i in $(seq ${lines}); do echo ${name} $i $pad; done; touch /${name}`;
const namesOf = (messages) => messages.map((message) => message.replace(/ x+$/, ''));
const lines = (name, count) => numbered(count).map((line) => line.replace('line', name));

test.concurrent('kubelet follows through a rotation: nothing is lost', async () => {
  const { pods, start, go, served } = await scene({ isDirect: true });
  pods.run(
    'app',
    `echo ready; ${UNTIL_TOLD}; ${burst('a', 200)}; for i in $(seq 600); do sleep 1; echo b $i; done`,
  );
  const service = await start();
  await reach(service, ['ready']);
  go();
  await eventually(() => expect(readdirSync(nodeFolder(pods)).length).toBeGreaterThan(1));
  // The third line of the new file.
  const count = await eventually(() =>
    Number(
      served()
        .match(/(?<=b )\d+/g)[2]
        .trim(),
    ),
  );
  await eventually(async () =>
    expect(namesOf(await messagesOf(service)).slice(0, 201 + count)).toEqual([
      'ready',
      ...lines('a', 200),
      ...lines('b', count),
    ]),
  );
});

test.concurrent(
  'a journal that stalls through two rotations: a gap where the kubelet skips a file, and nothing twice',
  async () => {
    const { pods, start, go, folder, served } = await scene({ isDirect: true });
    const writeAndRotate = async (name) => {
      go();
      await eventually(() => pods.exec('app', `test -e /${name}`));
      await sleep(500);
      await eventually(() => expect(statSync(join(nodeFolder(pods), '0.log')).size).toBeLessThan(2 ** 20));
    };
    // The first burst fills every buffer between the kubelet and the service.
    const bursts = ['echo ready', burst('a', 3000), burst('b', 200), 'echo c 1; echo c 2', 'echo c 3'];
    pods.run('app', `${bursts.join(`; ${UNTIL_TOLD}; `)}; ${STAY}`);
    const service = await start();
    await reach(service, ['ready']);

    const lock = new Sqlite(join(folder, 'stagewatch.db')).exec('BEGIN IMMEDIATE');
    await writeAndRotate('a');
    await writeAndRotate('b');
    go();
    await eventually(() => expect(served()).toContain('c 2'));
    lock.close();
    go();

    await eventually(async () => expect(await service.all('events', { search: 'c 3' })).toHaveLength(1));
    // Where a rotation falls within a line, the kubelet glues the next that it serves to that line's start.
    const names = namesOf(await messagesOf(service)).map((name) => name.replace(/ x*c 1$/, ''));
    const written = ['ready', ...lines('a', 3000), ...lines('b', 200), ...lines('c', 3)];
    const stored = new Set(names);
    const withGaps = written.map((name) => (stored.has(name) ? name : 'gap'));
    expect(names.filter((name) => name !== 'gap')).toEqual(written.filter((name) => stored.has(name)));
    expect(stored.has('b 1')).toBe(false);
    for (const [at, name] of withGaps.entries())
      if (name !== 'gap' && withGaps[at + 1] === 'gap') expect(names[names.indexOf(name) + 1]).toBe('gap');
  },
);

// Credentials

test.concurrent.each(['kubeconfig', 'token file'])(
  'an expired token is replaced from the %s, without a restart',
  async (place) => {
    const { pods, api, start, go } = await scene();
    const tokenFile = join(temporaryFolder(), 'token');
    const issue = (token) => {
      writeFileSync(tokenFile, `${token}\n`);
      writeKubeconfig(api.kubeconfig, place === 'kubeconfig' ? { token } : { tokenFile }, api.cluster);
    };
    // The real server knows one token, and answers 401 to any other.
    let valid = 'first';
    const translate = ({ request, pass }) =>
      pass(request.headers.authorization === `Bearer ${valid}` ? { authorization: `Bearer ${TOKEN}` } : {});
    api.faults = { log: translate, watch: translate, list: translate, pod: translate };
    issue('first');
    pods.run('app', `echo one; ${UNTIL_TOLD}; echo two; ${STAY}`);
    const service = await start();
    await reach(service, ['one']);

    valid = 'second';
    ['log', 'watch'].forEach(api.cut);
    go();
    await eventually(() => expect(service.output.stderr).toContain('answered 401'));
    issue('second');
    await reach(service, ['one', 'two']);
  },
);

test.concurrent("the source's state tells of its pods, its streams and its trouble", async () => {
  const { pods, api } = await scene();
  const { KUBECONFIG } = process.env;
  process.env.KUBECONFIG = api.kubeconfig;
  const options = {
    namespace: pods.name,
    followsPredictors: false,
    maxStreams: 9,
    pendingLimitMs: 1e6,
    ...DEFAULT_POD_NAMING,
  };
  const source = new PodSource(options, { warn() {}, error() {} }, systemClock);
  process.env.KUBECONFIG = KUBECONFIG;
  const becomes = (state) => eventually(() => expect(source.state).toMatchObject(state));
  await becomes({ description: `the pods in ${pods.name}`, matched: null, streams: 0, trouble: null });

  const feed = { push() {}, idle: () => false, commit: async () => {} };
  const stop = new AbortController();
  api.faults.list = ({ response }) => response.destroy();
  api.faults.log = ({ reply }) => reply(403, { message: 'forbidden' });
  const following = source.follow({ cursor() {}, names: () => [], stream: () => feed }, stop.signal);
  try {
    await becomes({ matched: null, trouble: expect.stringContaining('Cannot reach') });
    delete api.faults.list;
    await becomes({ matched: 0, streams: 0, trouble: null });
    pods.run('app', `echo one; ${STAY}`);
    await becomes({ matched: 1, streams: 1, trouble: expect.stringContaining('get on pods/log') });
    delete api.faults.log;
    await becomes({ matched: 1, streams: 1, trouble: null });
  } finally {
    stop.abort();
    await following;
  }
});
