import type { MeasuredCheck, MeasuredLevel, MeasuredProfile, Measurement } from '../core/model/timeline.js';
import { SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import { endsDead, levelOf, type Observed } from './figures.js';
import type { GpuSource } from './gpu/readings.js';
import { GpuSampler } from './gpu/sampler.js';
import { applyLoad, type LoadContext } from './load.js';
import { watchLoop } from './loop-lag.js';
import type { Endpoint, Load, ProbeObserver, ProbePlan, ProfilePlan, Sample, StressPlan } from './probes.js';
import { estimatedTokens, promptsOf } from './prompts.js';
import { checkOf, failuresInWords, type ProbeStatus, profileOf } from './results.js';
import { latestLevels, nextStep, requestsAfter } from './search.js';

export interface Instruments {
  endpoint: Endpoint;
  gpu: GpuSource | null;
  /** Measures spans of time. */
  clock: Clock;
  /** Dates the result, which is compared with the times in logs. */
  wallClock: Clock;
}

const MOST_WARM_UP_SLOTS = 200;
const WARM_UPS_PER_SLOT = 15;
const PROGRESS_MS = 250;
/** Computing a partial result delays replies, so the pause after one is this many times as long as it took. */
const PROGRESS_PAUSE_FACTOR = 500;
/** Requests in a row without an answer after which an endpoint counts as dead, if its concurrency is no higher. */
const MOST_UNANSWERED = { stress_check: 50, profile: 8 };

/** Runs a stress check or a profile. After `stop`, it returns the partial result. */
export async function measure(
  plan: ProbePlan,
  instruments: Instruments,
  observer: ProbeObserver,
  stop: AbortSignal,
): Promise<Measurement> {
  const close = (): void => instruments.endpoint.close();
  stop.addEventListener('abort', close);
  try {
    const probe = new Probe(plan, instruments, observer, stop);
    await probe.prepare();
    return await (plan.kind === 'profile' ? probe.profile(plan) : probe.stress(plan));
  } finally {
    stop.removeEventListener('abort', close);
    close();
  }
}

/** Code is slow until V8 has compiled it, which would inflate the first latencies. So it first runs against a fake endpoint. */
export async function warmUp(plan: ProbePlan, standIn: Instruments, stop: AbortSignal): Promise<void> {
  const { concurrency, requests } =
    plan.kind === 'profile' ? { concurrency: plan.batches.at(-1) ?? 1, requests: Infinity } : plan.load;
  const slots = Math.min(concurrency, requests, MOST_WARM_UP_SLOTS);
  const context = { ...standIn, nextPrompt: promptsOf(plan.prompting), mostUnanswered: 1, stop };
  await applyLoad(closedLoop(slots * WARM_UPS_PER_SLOT, slots), context);
  standIn.endpoint.close();
}

function closedLoop(requests: number, concurrency: number): Load {
  return { requests, concurrency, rate: null, poisson: false, duration_s: null };
}

class Probe {
  private readonly gpu: GpuSampler;
  private readonly nextPrompt: () => string;
  private readonly notes: string[] = [];
  private time = '';

  constructor(
    private readonly plan: ProbePlan,
    private readonly instruments: Instruments,
    private readonly observer: ProbeObserver,
    private readonly stop: AbortSignal,
  ) {
    this.gpu = new GpuSampler(instruments.gpu, plan.gpu?.match ?? {}, instruments.clock);
    this.nextPrompt = promptsOf(plan.prompting);
  }

  /** Waits for a first healthy reply, then warms up. An endpoint that never gets ready is still measured, to show why. */
  async prepare(): Promise<void> {
    const { plan, stop } = this;
    const { clock, endpoint } = this.instruments;
    const deadline = clock.now() + plan.wait_s * SECOND;
    while (
      plan.wait_s > 0 &&
      !stop.aborted &&
      (await endpoint.send(this.nextPrompt(), () => undefined)).failure !== null
    ) {
      if (clock.now() >= deadline) {
        this.notes.push(`The endpoint was not ready within ${plan.wait_s} s.`);
        break;
      }
      await clock.sleep(Math.min(SECOND, deadline - clock.now()), stop);
    }
    const slots =
      plan.kind === 'profile' ? (plan.batches[0] ?? 1) : plan.load.rate === null ? plan.load.concurrency : 1;
    const warmUp = closedLoop(plan.warmup, slots);
    await applyLoad(warmUp, this.context(warmUp));
    this.time = new Date(this.instruments.wallClock.now()).toISOString();
  }

  async stress(plan: StressPlan): Promise<MeasuredCheck> {
    const { requests, rate, duration_s } = plan.load;
    const observed = await this.observe(plan.load, (soFar) => {
      const done = soFar.samples.length;
      const expected =
        duration_s === null ? requests : Math.ceil(duration_s * (rate ?? done / soFar.duration_s));
      this.observer.onProgress?.(
        { done, total: Math.max(done, Math.min(requests, expected)) },
        checkOf(plan, soFar, this.status('running')),
      );
    });
    if (duration_s !== null && observed.samples.length === requests && observed.duration_s < duration_s)
      this.notes.push(`It ended early, at its limit of ${requests} requests.`);
    return checkOf(plan, observed, this.status('done'));
  }

  async profile(plan: ProfilePlan): Promise<MeasuredProfile> {
    const measured: MeasuredLevel[] = [];
    let [sent, ending] = [0, null as string | null];
    const resultNow = (state: ProbeStatus['state']): MeasuredProfile =>
      profileOf(plan, latestLevels(measured), ending, this.status(state));

    let step = nextStep(plan, measured);
    while (step !== null && ending === null) {
      const { batchSize, requests } = step;
      if (sent + requests > plan.most_requests) {
        this.notes.push(`The search ended early, at its limit of ${plan.most_requests} requests.`);
        break;
      }
      const total = sent + requests + requestsAfter(plan, measured.length + 1);
      const before = resultNow('running');
      this.observer.onProgress?.({ done: sent, total }, before);
      const observed = await this.observe(closedLoop(requests, batchSize), ({ samples }) =>
        this.observer.onProgress?.({ done: sent + samples.length, total }, before),
      );
      if (this.stop.aborted && observed.samples.length < requests) break;

      const level = levelOf(batchSize, observed, plan.budget_s);
      measured.push(level);
      sent += level.requests;
      step = nextStep(plan, measured);
      // If the endpoint dies in an earlier level, the next level notices. The last level has to check for itself.
      const diedLast =
        step === null && endsDead(observed.samples, Math.max(MOST_UNANSWERED.profile, batchSize));
      if (observed.gaveUp || diedLast || level.failed === level.requests)
        ending = `It ended at batch size ${batchSize}, where ${failuresInWords(level.failed, level.requests, level.failures)}`;
    }
    return resultNow('done');
  }

  private async observe(load: Load, onProgress: (soFar: Observed) => void): Promise<Observed> {
    const { clock } = this.instruments;
    const [samples, input_tokens] = [[] as Sample[], estimatedTokens(this.plan.prompting)];
    const [observed, gpu] = await this.gpu.during(async () => {
      const [began, loop] = [clock.now(), watchLoop(clock)];
      const soFar = (): Observed => ({
        samples,
        duration_s: (clock.now() - began) / SECOND,
        client_lag_s: loop.lag(),
        gpu: null,
        input_tokens,
        gaveUp: false,
      });
      let progressAt = began + PROGRESS_MS;
      const onSample = (sample: Sample): void => {
        samples.push(sample);
        this.observer.onSample?.(sample);
        const now = clock.now();
        if (now < progressAt || this.observer.onProgress === undefined) return;
        onProgress(soFar());
        progressAt =
          now +
          Math.max(
            PROGRESS_MS,
            Math.min(clock.now() - now, (now - began) / PROGRESS_PAUSE_FACTOR) * PROGRESS_PAUSE_FACTOR,
          );
      };
      const gaveUp = await applyLoad(load, { ...this.context(load), onSample }).finally(loop.end);
      return { ...soFar(), gaveUp };
    });
    return { ...observed, gpu };
  }

  private context({ concurrency, rate }: Load): LoadContext {
    const mostUnanswered = Math.max(MOST_UNANSWERED[this.plan.kind], rate === null ? concurrency : 0);
    return { ...this.instruments, nextPrompt: this.nextPrompt, mostUnanswered, stop: this.stop };
  }

  private status(state: ProbeStatus['state']): ProbeStatus {
    return {
      url: this.instruments.endpoint.url?.href ?? this.plan.target.url,
      time: this.time,
      end: new Date(this.instruments.wallClock.now()).toISOString(),
      state: state === 'done' && this.stop.aborted ? 'cancelled' : state,
      gpu_source: this.instruments.gpu?.name ?? 'none',
      notes: this.gpu.trouble === null ? this.notes : [...this.notes, this.gpu.trouble],
    };
  }
}
