import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { settingsSchema } from '../../src/app/settings/schema.js';
import { failureView } from '../../src/cli/terminal/failure-view.js';
import { causeIn, causeOf } from '../../src/core/causes/classify.js';
import { HINTS } from '../../src/core/causes/hints.js';
import { CAUSES } from '../../src/core/causes/table.js';
import { groupBy } from '../../src/core/model/collections.js';
import { originOfPod } from '../../src/core/model/pods.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { factsOf } from '../../src/core/timeline/facts.js';
import { readLog } from '../../src/index.js';
import { createEngine } from '../../src/ingest/engine.js';
import { matchesSelector } from '../../src/ingest/sources/kubernetes/label-selector.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { predictorOf as predictorIn } from '../../src/simulator/predictor.js';
import { spansOf } from '../../src/telemetry/run-spans.js';
import {
  at,
  failedJob,
  failedWait,
  LINKED,
  OUT_OF_MEMORY,
  podLog,
  predictorOf,
  serverLog,
  traceback,
  WAIT_STEPS,
  wholeWait,
} from '../support/predictors.js';
import { batchOf, engine, START, timelineOf, timelinesIn } from '../support/read.js';

const failureAfter = (...logs) => timelineOf('acme-v1', failedWait('acme-v1'), ...logs).failure;

describe('the table', () => {
  test.each(CAUSES)('$cause ($owner) takes its examples, and none of its near misses', (row) => {
    for (const example of row.examples) expect(causeIn(example)).toMatchObject({ advice: row.advice });
    for (const miss of row.nearMisses) expect(causeIn(miss)?.advice).not.toBe(row.advice);
  });

  // Only the scheduler says that a pod is unschedulable.
  test.each(CAUSES.filter(({ cause }) => cause !== 'unschedulable'))(
    "$cause ($owner) is found in a predictor's log, with or without a traceback",
    ({ cause, examples }) => {
      const [error] = examples;
      const text = /^[\w.]+Error: /.test(error) ? traceback(error) : error;
      expect(failureAfter(serverLog('acme-v1', text))).toMatchObject({ cause, stage: 'MKMLDeployer' });
    },
  );
});

describe('a wording that the table lacks', () => {
  test.each(HINTS)('is hinted at as $cause ($owner)', ({ cause, owner, example: text }) => {
    expect(causeIn(text)).toBeNull();
    expect(causeOf({ text })).toMatchObject({ cause, owner });
  });

  test.each([
    "ModuleNotFoundError: No module named 'model'",
    "AttributeError: the tokenizer has no attribute 'shape'",
    "PermissionError: [Errno 13] Permission denied: '/mnt/models'",
    "ValueError: This model's maximum context length is exceeded: you requested 5000 tokens",
    'ValueError: Failed to load the model',
    "KeyError: 'rope_type'",
  ])('stays unknown: %s', (text) => expect(causeOf({ text })).toBeNull());

  test("is read in the words of an exception's name", () =>
    expect(causeOf({ text: 'aiohttp.ServerDisconnectedError' }).cause).toBe('network'));

  test('counts without a traceback, and yields to a wording that the table has', () => {
    const hinted = 'loader: error in the checkpoint: it is cut off before the end of file';
    expect(failureAfter(serverLog('acme-v1', hinted))).toMatchObject({
      cause: 'model_invalid',
      text: hinted,
    });
    expect(failureAfter(serverLog('acme-v1', `${hinted}\n${traceback(OUT_OF_MEMORY)}`)).text).toBe(
      OUT_OF_MEMORY,
    );
  });

  test('is the condition of an assertion that has no message', () => {
    const log = traceback('    assert param.shape == weight.shape\n           ^^^^^^^^^^^\nAssertionError');
    expect(failureAfter(serverLog('acme-v1', log))).toMatchObject({
      cause: 'model_invalid',
      text: 'AssertionError: assert param.shape == weight.shape',
    });
  });
});

describe('which error is the cause', () => {
  const WRAPPER = traceback('RuntimeError: Engine core initialization failed. See root cause above.');
  const IGNORED = `Exception ignored in: <function A.__del__ at 0x7f>\n${traceback("AttributeError: 'NoneType' object")}`;
  test.each([
    [
      'a wrapper hides nothing',
      `${traceback("KeyError: 'rope'")}\n${WRAPPER}`,
      'unknown',
      "KeyError: 'rope'",
    ],
    [
      'a known cause outranks an earlier error',
      `${traceback('KeyError: 1')}\n${traceback(OUT_OF_MEMORY)}`,
      'gpu_out_of_memory',
      OUT_OF_MEMORY,
    ],
    [
      'a rank that loses its peer blames no network',
      `${traceback('RuntimeError: [gloo/tcp/pair.cc:525] Connection reset by peer')}\nINFO 03-02 10:00:20 [a.py:1] Stopping\nKilled`,
      'crash',
      'Killed',
    ],
    [
      "a missing repository's 401 is no refusal",
      [
        traceback(
          'HTTPError: 401 Client Error: Unauthorized for url: https://huggingface.co/a/b/resolve/main/c',
        ),
        'The above exception was the direct cause of the following exception:',
        traceback('RepositoryNotFoundError: 401 Client Error.'),
      ].join('\n\n'),
      'model_not_found',
      'RepositoryNotFoundError: 401 Client Error.',
    ],
    ...[
      'Error retrieving safetensors: no such repository',
      'Error while downloading from https://hub.invalid/a: Read timed out.\nINFO 03-02 10:00:20 [a.py:1] Loaded',
      traceback("ConnectionError: HTTPConnectionPool(host='127.0.0.1', port=30000): Read timed out."),
      'ERROR:root:Sending metrics failed: Connection refused; continuing without them',
      'ERROR:root:The hub: Max retries exceeded with url: /a\nINFO:root:Loading weights took 2.0 seconds',
      traceback('RuntimeError: NCCL error: remote process exited or there was a network error'),
    ].map((before) => [
      `it is not hidden by: ${before.split('\n').at(-1)}`,
      `${before}\n${traceback(OUT_OF_MEMORY)}`,
      'gpu_out_of_memory',
      OUT_OF_MEMORY,
    ]),
    ...[
      [
        '[E302 10:00:20.1 ProcessGroupNCCL.cpp:9] Watchdog ended with CUDA error: launch failure',
        'gpu_fault',
      ],
      ['/bin/sh: 1: vllm: not found', 'unknown'],
      ['Giving up after retrying 5 times: Connection reset by peer', 'network'],
      ['free(): invalid pointer', 'crash'],
      ['CUDA out of memory; not retrying', 'gpu_out_of_memory'],
      ['curl: (18) transfer closed with 9 bytes remaining to read', 'network'],
    ].map(([line, cause]) => [`it needs no traceback: ${line}`, line, cause, line]),
    ...[
      `--- Logging error ---\n${traceback('TypeError: not all arguments converted')}`,
      '[W302 10:00:20.1 socket.cpp:9] The client socket has failed to connect to port 29500',
      'gpu-7:8:8 [0] NCCL INFO Failed to open libibverbs: no GPU Direct device',
      'Ignored error while writing a hash: [Errno 28] No space left on device',
    ].map((log) => [
      `healthy starts print: ${log.split('\n')[0]}`,
      log,
      'readiness_timeout',
      'Timeout to start the InferenceService acme-v1',
    ]),
    [
      'a warning about something else hides no traceback',
      `WARNING:root:Casting bfloat16 to float16.\n${traceback("KeyError: 'rope'")}`,
      'unknown',
      "KeyError: 'rope'",
    ],
    [
      'a traceback that a warning announces is none',
      `WARNING:root:The optional kernels failed to load.\n${traceback("KeyError: 'rope'")}`,
      'readiness_timeout',
      'Timeout to start the InferenceService acme-v1',
    ],
    [
      'a harmless traceback is none',
      IGNORED,
      'readiness_timeout',
      'Timeout to start the InferenceService acme-v1',
    ],
    [
      'a later start got past it',
      `${traceback(OUT_OF_MEMORY)}\nvLLM API server version 0.10.2\nLoading weights took 2.0 seconds`,
      'readiness_timeout',
      'Timeout to start the InferenceService acme-v1',
    ],
  ])('%s', (_, log, cause, text) => {
    expect(failureAfter(serverLog('acme-v1', log))).toMatchObject({ cause, text });
  });

  test("a sidecar's error is none, nor is that of a service whose name begins alike", () => {
    const error = at(20, traceback(OUT_OF_MEMORY));
    const logs = [
      podLog(predictorOf('acme-v1'), 'queue-proxy', error),
      serverLog('acme-v12', traceback(OUT_OF_MEMORY)),
    ];
    expect(failureAfter(...logs).cause).toBe('readiness_timeout');
  });

  test('an error that each restart repeats is one finding, with a count', () => {
    const starts = [1, 2, 3].map((pid) => `vLLM API server version 0.10.2\n${traceback(`KeyError: ${pid}`)}`);
    const { findings } = timelineOf(
      'acme-v1',
      failedWait('acme-v1'),
      serverLog('acme-v1', starts.join('\n')),
    );
    expect(findings.filter(({ code }) => code === 'exception')).toMatchObject([
      { count: 3, text: expect.stringContaining('(3 times)') },
    ]);
  });

  test('the terminal shows it as text, with its remedy and its line', () => {
    const failure = {
      ...failureAfter(serverLog('acme-v1', traceback(OUT_OF_MEMORY))),
      text: 'a\x1b[2Jb',
      event: "push:it's:1",
    };
    const shown = failureView(failure, true, { width: 140, paint: (_, text) => text }).join('\n');
    expect(shown).toMatch(
      /MKMLDeployer failed: GPU out of memory. The submitter can mend it.\n.*\n.*smaller/,
    );
    expect(shown).toContain(String.raw`events --start 'push:it'\''s:1'`);
    expect(shown).not.toContain('\x1b');
  });
});

describe('a wait', () => {
  const timelines = timelinesIn(batchOf(readFileSync('examples/predictors.log', 'utf8')));
  test.each([
    [
      'northwind-lynx-8b-v3',
      [
        'ready/fetch_model 31.01',
        'ready/load_model 11.73412',
        'load_model/load_weights 10.52',
        'ready/init_engine 35.07',
        'init_engine/compile 23.61',
        'init_engine/capture_graphs 7',
      ],
    ],
    [
      'northwind-vole-13b-v1',
      ['ready/fetch_model 31.01', 'ready/load_weights 16.84', 'ready/capture_graphs 9.27'],
    ],
    ['northwind-marten-22b-v2', ['ready/fetch_model 31.01', 'ready/load_model 30.02']],
  ])('of %s has its steps, and no trouble', (key, steps) => {
    const { runs, findings } = timelines.get(key);
    expect(
      runs[0].stages[1].steps.slice(1).map((step) => `${step.parent}/${step.name} ${step.duration_s}`),
    ).toEqual(steps);
    expect(findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
  });

  test('has its steps in the trace and in the facts', () => {
    const timeline = timelinesIn(wholeWait()).get('acme-v1');
    const { submission, runs } = timeline;
    const spans = spansOf({ traceId: 'a'.repeat(32), run: runs[0], submission, fromStage: 0 }, null);
    const ready = spans.find(({ name }) => name === 'ready');
    const inside = spans.filter(
      ({ parentId, start, end }) => parentId === ready.id && start >= ready.start && end <= ready.end,
    );
    expect(inside.map(({ name, start, end }) => [name, (end - start) / 1000])).toEqual(
      Object.entries(WAIT_STEPS),
    );
    expect(factsOf(timeline, 'step').slice(1)).toMatchObject(
      Object.entries(WAIT_STEPS).map(([name, duration_s]) => ({
        name,
        duration_s,
        details: { parent: 'ready', node: 'gpu-7' },
      })),
    );
  });

  test('is taken apart where the time went, and no part counts beside its whole', () => {
    expect(timelines.get('northwind-lynx-8b-v3').findings[0].text).toBe(
      'Deployed in 181 s: 35 s starting the engine, 32 s elsewhere in the wait for the service, 31 s fetching the model, ' +
        '31 s quantizing, 21 s downloading, 18 s elsewhere in MKMLizer and 12 s loading the model.',
    );
  });
});

test("the simulator's waits fail for many causes, and their steps fit inside the others", () => {
  const { lives } = simulate({ seed: 5, submissions: 100, atOnce: 0.01, start: START });
  const isStuck = ({ lines }) => lines.some(({ text }) => text.startsWith('Timeout'));
  // The time of submission seeds the choice of failure.
  const stuck = Array.from({ length: 16 }, (_, submittedAt) => ({ ...lives.find(isStuck), submittedAt }));
  const causes = [...stuck, lives[0]].map((life) => {
    const [batcher, { name, lines }] = [new Batcher(), predictorIn(life)];
    for (const [container, own] of groupBy(lines, (line) => line.container)) {
      const reader = new PodReader(`pod:${container}`, originOfPod({ name, container }), {
        ...engine,
        batcher,
      });
      own.forEach(({ notice, ...line }, index) =>
        notice ? reader.notice(notice, line.text, line.time, `${index}`) : reader.push(line, `${index}`),
      );
      reader.end(false);
    }
    const { failure, runs } = timelinesIn(batchOf(asPodLog(life.lines)), batcher.take()).get(life.model.key);
    const [wait, ...steps] = runs[0].stages[2].steps;
    expect(steps.filter(({ end }) => wait.end !== null && end > wait.end)).toEqual([]);
    return failure?.cause ?? steps.length;
  });
  expect(new Set(causes)).toEqual(
    new Set([
      'unschedulable',
      'image_pull',
      'model_not_found',
      'model_unsupported',
      'model_invalid',
      'context_too_long',
      8,
    ]),
  );
});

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

describe("a predictor's reader", () => {
  function read(lines, given = engine, isBrief = true) {
    const batcher = new Batcher();
    const origin = { pod: { name: predictorOf('acme-v1') }, role: 'predictor', service: 'acme-v1', isBrief };
    const reader = new PodReader('pod:a:server:0', origin, { ...given, batcher });
    const saved = lines.map((text, index) => {
      reader.push({ text, time: START + 1000 * (20 + index) }, String(index));
      reader.publish();
      return reader.save(false);
    });
    return { ...batcher.take(), saved };
  }

  test.each([
    'INFO:     Application startup complete.',
    '2026-03-02T10:00:21.000000Z  INFO text_generation_router: Connected',
  ])('keeps only errors after %j, in events and in checkpoints', (ready) => {
    const lines = [
      'loading',
      ready,
      'a secret',
      'prompt: a secret',
      'ERROR 03-02 10:00:24 [a.py:1] it broke',
    ];
    const batch = read(lines);
    expect([...new Set(batch.events.map(({ message }) => message))]).toEqual([lines[0], ready, lines[4]]);
    expect(JSON.stringify(batch)).not.toContain('secret');
    expect(JSON.stringify(read(lines, engine, false).events)).toContain('secret');
  });

  test('takes a request for the end of a start that it has missed', () => {
    expect(
      read(["INFO 03-02 10:00:24 [a.py:1] Received request a1: prompt: 'a secret'", 'a secret']).events,
    ).toEqual([]);
  });

  const own = {
    cause: 'licence_refused',
    owner: 'platform',
    patterns: ['(?i)licence server said no'],
    examples: ['Licence server said no'],
  };

  test('gives an error the cause from the settings', () => {
    const custom = createEngine(settingsSchema.parse({ causes: [own] }));
    const { failure } = timelinesIn(
      batchOf(failedWait('acme-v1')),
      read(['LICENCE SERVER SAID NO (7)'], custom),
    ).get('acme-v1');
    expect(failure).toMatchObject({
      cause: 'licence_refused',
      owner: 'platform',
      text: 'LICENCE SERVER SAID NO (7)',
    });
  });

  test.each([
    [{ patterns: ['('] }, 'expected a regular expression'],
    [{ patterns: ['x*'] }, 'matches empty text'],
    [{ examples: ['other'] }, 'no pattern matches this example'],
    [{ near_misses: ['licence server said nothing'] }, 'matches this near miss'],
  ])('is never given the cause %j', (change, message) => {
    expect(settingsSchema.safeParse({ causes: [{ ...own, ...change }] }).error.issues).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});
