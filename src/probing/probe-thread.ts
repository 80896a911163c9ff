import { parentPort, workerData } from 'node:worker_threads';
import { understudyOf } from './protocols/warm-up-endpoint.js';
import type { ProbeObserver } from './probes.js';
import { measure, rehearse } from './measure.js';
import { instrumentsFor } from './instruments.js';
import type { ProbeMessage, ProbeTask } from './prober.js';

// One probe, on an event loop that nothing else uses. Any message stops it.

const { plan, wantsSamples } = workerData as ProbeTask;
const post = (message: ProbeMessage): void => parentPort?.postMessage(message);
const stopping = new AbortController();
parentPort?.once('message', () => stopping.abort());

const observer: ProbeObserver = {
  onProgress: (progress, result) => post({ progress, result }),
  ...(wantsSamples && { onSample: (sample) => post({ sample }) }),
};
const instruments = instrumentsFor(plan);
await rehearse(plan, { ...instruments, endpoint: understudyOf(plan.target) }, stopping.signal);
post({ result: await measure(plan, instruments, observer, stopping.signal) });
