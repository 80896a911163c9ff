import { afterEach } from '@jest/globals';
import { instrumentsFor } from '../../src/probing/instruments.js';
import { measure } from '../../src/probing/measure.js';
import { startMock } from './mock-server.js';
import { planFor } from './simulated-server.js';

const mocks = [];
afterEach(() => mocks.splice(0).forEach((each) => each.close()));

/** A mock that is closed after the test. */
export async function mock(answer, tls) {
  mocks.push(await startMock(answer, tls));
  return mocks.at(-1);
}

/** Measures in this process, over real connections. */
export function probe(request, { observer = {}, stop = new AbortController().signal, ...background } = {}) {
  const plan = planFor(request, background);
  return measure(plan, instrumentsFor(plan), observer, stop);
}

export function profile(request, options) {
  return probe({ kind: 'profile', ...request }, options);
}
