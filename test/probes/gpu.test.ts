import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { gpuFigures } from '../../src/probing/gpu-figures.js';
import { readingsInMetrics } from '../../src/probing/gpu/dcgm.js';
import { nvidiaSmi, readingsInCsv } from '../../src/probing/gpu/nvidia-smi.js';
import { temporaryFolder } from '../support/processes.js';
import { metrics } from './mock-server.js';
import { mock, probe, profile } from './probing.js';

const HEADING =
  'index, uuid, name, utilization.gpu [%], memory.used [MiB], memory.total [MiB], temperature.gpu, power.draw [W], clocks.current.sm [MHz], ecc.errors.uncorrected.volatile.total, clocks_throttle_reasons.active';
const row = ({ index = 0, busy = '90 %', used = 1000, mask = 0, ecc = 0 } = {}) =>
  `${index}, GPU-${index}, Test GPU, ${busy}, ${used} MiB, 24000 MiB, 70, 200.50 W, 1800 MHz, ${ecc}, 0x${mask.toString(16).padStart(16, '0')}`;
const smi = (...gpus) => readingsInCsv([HEADING, ...gpus.map(row)].join('\r\n'));

describe('nvidia-smi', () => {
  test.each(['[N/A]', 'N/A', '[Not Supported]', '[Insufficient Permissions]', '[Unknown Error]', ''])(
    '%j is null',
    (busy) => {
      expect(smi({ busy })).toMatchObject([
        { name: 'Test GPU', utilization_percent: null, memory_used_mib: 1000, power_w: 200.5 },
      ]);
    },
  );

  test.each([
    [0x1, false, false],
    [0x4, false, true],
    ...[0x8, 0x20, 0x40, 0x80].map((mask) => [mask, true, false]),
  ])('the mask %d is throttled: %s, at the power cap: %s', (mask, throttled, power_capped) => {
    expect(gpuFigures(smi({ mask: 0x8 }), [smi({}), smi({ mask })], smi({}))).toMatchObject({
      throttled,
      power_capped,
    });
  });

  test('figures are of all GPUs, while the load lasted', () => {
    const during = [smi({}, { index: 1, busy: '70 %' }), smi({ used: 5000 }, { index: 1, ecc: 2 })];
    expect(
      gpuFigures(smi({}, { index: 1 }), during, smi({ busy: '0 %' }, { index: 1, busy: '0 %', ecc: 2 })),
    ).toMatchObject({
      count: 2,
      utilization_percent: 85,
      memory_used_mib: 6000,
      memory_total_mib: 48_000,
      power_w: 401,
      temperature_c: 70,
      faults: ['had uncorrectable memory errors'],
    });
    expect(gpuFigures(smi({ ecc: 2 }), [], smi({ ecc: 2 }))).toMatchObject({
      utilization_percent: 90,
      faults: [],
    });
  });

  const standIn = (script) => {
    const path = join(temporaryFolder(), 'nvidia-smi');
    writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return nvidiaSmi(path);
  };

  test("an older driver is asked by its own name for the throttle's field", async () => {
    const refusal = `echo 'Field "clocks_event_reasons.active" is not a valid field to query.'; exit 2`;
    const source = standIn(
      `case $1 in *clocks_event*) ${refusal};; esac; echo '${HEADING}\n${row({ mask: 0x20 })}'`,
    );
    expect(await source.read()).toMatchObject([{ throttle_mask: 0x20 }]);
  });

  test.each(['ecc.', 'clocks_'])('a driver that lacks the fields %s* gives the others', async (field) => {
    const source = standIn(
      `case $1 in *${field}*) echo 'is not a valid field to query.'; exit 2;; esac; echo 'uuid, temperature.gpu\nGPU-0, 70'`,
    );
    expect(await source.read()).toMatchObject([{ temperature_c: 70, labels: { UUID: 'GPU-0' } }]);
  });

  test('a lost GPU is a fault of the GPU, and a missing driver is none', async () => {
    const lost = standIn('echo "Unable to determine the device handle for GPU0: Unknown Error"; exit 15');
    expect(await lost.read()).toMatchObject([
      { faults: ['was lost to its driver'], utilization_percent: null },
    ]);
    await expect(standIn('echo "No driver."; exit 9').read()).rejects.toThrow('No driver.');
    await expect(nvidiaSmi(join(temporaryFolder(), 'none')).read()).rejects.toThrow('not installed');
  });
});

describe('a DCGM exporter', () => {
  test("counts a MIG card's power once, and takes utilization from its engines", () => {
    const instance = (card, id, active) =>
      Object.entries({ DEV_POWER_USAGE: 52.6, DEV_FB_USED: 100, PROF_GR_ENGINE_ACTIVE: active })
        .map(([field, value]) => `DCGM_FI_${field}{UUID="GPU-${card}",GPU_I_ID="${id}"} ${value}\n`)
        .join('');
    const card = [0.1, 0.2, 0.3, 0.4].map((active, id) => instance('a', id, active)).join('');
    const figures = (text) => gpuFigures(null, [], readingsInMetrics(text));
    expect(figures(card)).toMatchObject({ power_w: 52.6, utilization_percent: 25, memory_used_mib: 400 });
    expect(figures(card + instance('b', 0, 0)).power_w).toBe(105.2);
  });

  test('gives nulls for its blanks and for what it does not export', () => {
    const text = metrics({
      GPU_UTIL: '9223372036854775794',
      GPU_TEMP: '9.223372036854776e+18',
      POWER_USAGE: 'NaN',
      FB_USED: 10,
      FB_FREE: 85,
      FB_RESERVED: 5,
    });
    expect(gpuFigures(null, [], readingsInMetrics(text))).toMatchObject({
      name: 'Test GPU',
      utilization_percent: null,
      temperature_c: null,
      power_w: null,
      memory_total_mib: 100,
      throttled: null,
      xid_errors: [],
    });
  });

  test.each([
    [31, 31, []],
    [0, 79, [79]],
    [31, 48, [48]],
    [undefined, 79, [79]],
    [31, 0, []],
  ])('XID %s before and %s after gives %j', (before, after, xid_errors) => {
    const read = (XID_ERRORS) => readingsInMetrics(metrics({ GPU_UTIL: 1, XID_ERRORS }));
    expect(gpuFigures(read(before), [], read(after))).toMatchObject({ xid_errors });
  });

  test('is sampled for each level, and only for the GPUs that match', async () => {
    const server = await mock();
    const exporter = await mock((response) => {
      const isLate = server.requests.length > 5;
      const ours = {
        GPU_UTIL: isLate ? 99 : 40,
        XID_ERRORS: isLate ? 79 : 0,
        CLOCKS_EVENT_REASONS: isLate ? 64 : 0,
      };
      response.end(metrics(ours, 'otter-1') + metrics({ GPU_UTIL: 0, ROW_REMAP_FAILURE: 1 }, 'heron-1'));
    });
    const result = await profile(
      { url: server.url, batches: [1, 2], samples: 5 },
      { gpu: { source: exporter.origin, match: { pod: 'otter-*' } } },
    );
    expect(exporter.requests[0].path).toBe('/metrics');
    expect(result.levels.map(({ gpu }) => gpu)).toMatchObject([
      { count: 1, utilization_percent: 40, throttled: false, xid_errors: [], faults: [] },
      { count: 1, throttled: true, xid_errors: [79], faults: [] },
    ]);
    expect(result).toMatchObject({
      gpu_source: 'dcgm',
      notes: expect.arrayContaining(['The GPU reported XID 79 and was throttled.']),
    });
  });

  test('that is away costs its figures, and not the check', async () => {
    const [server, exporter] = [await mock(), await mock((response) => response.writeHead(503).end())];
    expect(await probe({ url: server.url }, { gpu: { source: exporter.origin, match: {} } })).toMatchObject({
      state: 'succeeded',
      gpu: null,
      notes: expect.arrayContaining(['Cannot read the GPU from dcgm: it answered with status 503.']),
    });
  });
});

test('with no source, the result says so', async () => {
  expect(await probe({ url: (await mock()).url })).toMatchObject({
    gpu: null,
    gpu_source: 'none',
    notes: expect.arrayContaining([expect.stringContaining('No GPU source')]),
  });
});
