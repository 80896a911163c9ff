import { setImmediate as yieldTurn } from 'node:timers/promises';
import { measure } from '../../src/probing/measure.js';
import { planOf } from '../../src/probing/plan.js';
import { systemClock } from '../../src/runtime/clock.js';
import { Random } from '../../src/simulator/random.js';

// Servers in simulated time, for figures that have a known truth and do not depend on the machine's load.

export const POLICY = {
  defaults: {},
  budget_s: 3.7,
  ca: null,
  gpu: null,
  mostRequests: 1e6,
  mostConcurrency: 5000,
  mostReplyBytes: 1e6,
  spell: (field) => field,
};

export function planFor(request, { metadata = {}, baseline = null, ...policy } = {}) {
  const asked = { kind: 'stress_check', url: 'http://127.0.0.1/v1/completions', ...request };
  return planOf('0123456789abcdef', asked, { metadata, baseline }, { ...POLICY, ...policy });
}

/** Mean latency by batch size. The first two have the shape of the pipeline's own models. */
export const CURVES = {
  'a slow model': (batch) => 2.1 + 0.68 * batch,
  'a quick model': (batch) => 1.45 + 0.415 * batch,
  'a straight line': (batch) => 0.9 + 0.075 * batch,
  'flat, then queueing at 32': (batch) => 1.6 * Math.max(1, batch / 32),
  'ever steeper': (batch) => 1 + 0.01 * batch + 0.0012 * batch ** 2,
  'ever flatter': (batch) => 0.8 + 0.6 * Math.sqrt(batch),
  'flat, then queueing at 100': (batch) => 2.5 * Math.max(1, batch / 100),
  'a large GPU': (batch) => 0.7 + 0.02 * batch,
};

/** Requests a second at the batch size, whole or not, whose latency is the budget. */
export function trueThroughput(curve, budget_s = 3.7) {
  let batch = 1;
  while (curve(batch) < budget_s) batch += 0.0005;
  return batch / budget_s;
}

/**
 * Runs a plan on a server whose requests share it: each gets on at the pace that `curve` gives for the number in flight
 * at that moment. `noise` is the spread of their sizes. `fails(index)` refuses a request at once.
 */
export async function simulate(
  plan,
  curve,
  { noise = 0, seed = 1, fails = () => false, observer = {} } = {},
) {
  const random = new Random(seed);
  const healthy = { failure: null, status: 200, input_tokens: 11, output_tokens: 64, choices: 1 };
  const refusal = { failure: { class: 'status', reason: 'status 503' }, status: 503, output_tokens: null };
  // `served` is the work that a request would have had done if it had been there from the start.
  let [now, served, sent, result] = [0, 0, 0, null];
  const [working, timers] = [[], []];
  const wait = (list, at) =>
    new Promise((resolve) => {
      list.splice(list.findLastIndex((each) => each.at <= at) + 1, 0, { at, resolve });
    });
  const clock = { now: () => now, sleep: (ms) => wait(timers, now + ms) };
  const send = () =>
    fails(sent++)
      ? clock.sleep(1).then(() => refusal)
      : wait(working, served + random.around(Math.exp(-(noise ** 2) / 2), noise)).then(() => healthy);

  const measuring = measure(
    plan,
    { endpoint: { send, close() {} }, gpu: null, clock, wallClock: systemClock },
    observer,
    new AbortController().signal,
  );
  const end = (value) => (result = value);
  measuring.then(end, end);
  for (await yieldTurn(); result === null; await yieldTurn()) {
    const msPerWork = curve(Math.max(1, working.length)) * 1000;
    const [replyAt, timerAt] = [
      now + ((working[0]?.at ?? Infinity) - served) * msPerWork,
      timers[0]?.at ?? Infinity,
    ];
    const next = Math.min(replyAt, timerAt);
    if (next === Infinity) continue;
    served += (next - now) / msPerWork;
    now = next;
    (replyAt <= timerAt ? working : timers).shift().resolve();
  }
  return { ...(await measuring), sent };
}
