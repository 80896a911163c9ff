import { describe, expect, test } from '@jest/globals';
import { failureView } from '../../src/cli/terminal/failure-view.js';
import { causeIn, causeOf } from '../../src/core/causes/classify.js';
import { HINTS } from '../../src/core/causes/hints.js';
import { CAUSES } from '../../src/core/causes/table.js';
import {
  at,
  failedWait,
  OUT_OF_MEMORY,
  podLog,
  predictorOf,
  serverLog,
  traceback,
} from '../support/predictors.js';
import { timelineOf } from '../support/read.js';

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
