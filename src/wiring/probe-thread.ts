import { parentPort, workerData } from 'node:worker_threads';
import { rehearse } from '../inference/rehearsal.js';
import type { ProbeObserver } from '../model/probes.js';
import { measure } from '../usecases/measure.js';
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
await rehearse();
post({ result: await measure(plan, instrumentsFor(plan), observer, stopping.signal) });
