import { setMaxListeners } from 'node:events';
import { MINUTE, SECOND } from '../core/model/units.js';
import { tidy } from '../core/stats/percentiles.js';
import type { Clock } from '../runtime/clock.js';
import type { Endpoint, Load, Sample } from './probes.js';

export interface LoadContext {
  endpoint: Endpoint;
  clock: Clock;
  nextPrompt: () => string;
  /** This many requests in a row without an answer end the load. */
  mostUnanswered: number;
  onSample?: (sample: Sample) => void;
  stop: AbortSignal;
}

/** Sends a load's requests, and returns whether the endpoint stopped answering. Requests that `stop` cuts short are dropped. */
export async function applyLoad(
  load: Load,
  { endpoint, clock, nextPrompt, mostUnanswered, onSample, stop }: LoadContext,
): Promise<boolean> {
  const { requests, concurrency, rate, poisson, duration_s } = load;
  const givingUp = new AbortController();
  const halt = AbortSignal.any([stop, givingUp.signal]);
  setMaxListeners(0, halt);
  const isHalted = (): boolean => halt.aborted;
  const began = clock.now();
  const deadline = began + (duration_s ?? Infinity) * SECOND;
  let [taken, unanswered, offset] = [0, 0, 0];

  const nextDue = (): number | null => {
    if (rate === null) return null;
    const due = began + (poisson ? offset : taken) * (SECOND / rate);
    offset -= Math.log(1 - Math.random());
    return due;
  };

  const fillSlot = async (): Promise<void> => {
    for (let freeAt = clock.now(); taken < requests;) {
      const due = nextDue();
      if ((due ?? freeAt) >= deadline) return;
      const index = taken++;
      while (due !== null && clock.now() < due && !isHalted())
        await clock.sleep(Math.min(due - clock.now(), MINUTE), halt);
      if (isHalted()) return;

      const prompt = nextPrompt();
      // At a fixed rate, the wait for a slot is part of what a user would see.
      const start = due ?? clock.now();
      const firstText: { at?: number } = {};
      const reply = await endpoint.send(prompt, () => (firstText.at ??= clock.now()));
      const end = clock.now();
      if (stop.aborted) return;

      const ttft_s = firstText.at === undefined ? null : tidy((firstText.at - start) / SECOND);
      const [latency_s, slot_s] = [tidy((end - start) / SECOND), (end - freeAt) / SECOND];
      onSample?.({ ...reply, index, latency_s, slot_s, ttft_s });
      freeAt = end;
      unanswered = reply.status === null || reply.failure?.class === 'timeout' ? unanswered + 1 : 0;
      if (unanswered >= mostUnanswered) givingUp.abort();
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, requests) }, fillSlot));
  return givingUp.signal.aborted;
}
