import { parentPort, workerData } from 'node:worker_threads';
import { instrumentsFor } from './instruments.js';
import { measure, warmUp } from './measure.js';
import type { ProbeMessage, ProbeTask } from './prober.js';
import type { ProbeObserver } from './probes.js';
import { warmUpEndpointFor } from './protocols/warm-up-endpoint.js';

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
await warmUp(plan, { ...instruments, endpoint: warmUpEndpointFor(plan.target) }, stopping.signal);
post({ result: await measure(plan, instruments, observer, stopping.signal) });
