import { gpuTroubleIn } from '../core/model/gpu-errors.js';
import type { LoadFigures, ProbeTraits } from '../core/model/measurements.js';
import { failureReasons } from '../core/model/probe-failures.js';
import type { MeasuredCheck, MeasuredLevel, MeasuredProfile, Measurement } from '../core/model/timeline.js';
import { counted, spokenSeconds } from '../core/model/wording.js';
import { percentile, sum, tidy } from '../core/stats/percentiles.js';
import { stressFigures } from '../core/stats/stress-figures.js';
import { LATENCY_BUDGET_S, throughputAt, throughputAtP90 } from '../core/stats/throughput.js';
import { regressionsAgainst } from './baseline.js';
import { healthy, loadFigures, type Observed } from './figures.js';
import { failureRateAtMost } from './intervals.js';
import {
  type Load,
  type ProbePlan,
  type ProfilePlan,
  publicUrl,
  type StressPlan,
  type Target,
} from './probes.js';
import { dialectOf } from './protocols/protocols.js';

/** How far a probe has come. */
export interface ProbeStatus {
  url: string;
  time: string;
  end: string;
  state: 'running' | 'cancelled' | 'done';
  gpu_source: ProbeTraits['gpu_source'];
  notes: string[];
}

/** The client's own delay gets a note once it is this share of a latency, and at least a millisecond. */
const NOTABLE_LAG = 0.02;

export function checkOf(plan: StressPlan, observed: Observed, status: ProbeStatus): MeasuredCheck {
  const { samples, duration_s } = observed;
  const good = healthy(samples);
  const latencies_s = good.map(({ latency_s }) => latency_s);
  const [requests, failed] = [samples.length, samples.length - good.length];
  const isComplete = status.state === 'done' && !observed.gaveUp;
  const span_s = Math.max(duration_s, scheduledSeconds(plan.load, requests, isComplete));
  const figures = stressFigures({ count: requests, failed, latencies_s }, new Map());
  const load = loadFigures({ ...observed, duration_s: span_s }, good);

  const faults = [];
  if (requests === 0) faults.push('No request was sent in that time.');
  if (observed.gaveUp) faults.push('The endpoint stopped answering.');
  if (observed.gaveUp || (failed > 0 && good.length === 0) || isTooMany(failed, requests, plan))
    faults.push(failuresInWords(failed, requests, load.failures));
  const limit = plan.max_latency;
  const latency_s = limit && percentile(latencies_s, limit.percentile);
  if (limit !== null && latency_s !== null && latency_s > limit.seconds)
    faults.push(
      `p${limit.percentile} is ${latency_s.toPrecision(3)} s, over the limit of ${limit.seconds} s.`,
    );

  const bound = requests === 0 ? null : failureRateAtMost(failed, requests);
  const proof = `${counted(failed, 'failure')} in ${counted(requests, 'request')} only shows that the failure rate is below ${Number(((bound ?? 1) * 100).toPrecision(2))}%, at 95% confidence.`;
  const notes = [
    ...(good.length === 0 ? [] : [proof]),
    ...caveats(plan, [{ ...load, latency_mean: figures.mean_s, requests }]),
  ];
  return withGpuNote({
    source: 'probe',
    time: status.time,
    attribution: 'named',
    ...figures,
    summary: 'matches',
    ...traitsOf(plan, status, faults, notes),
    concurrency: plan.load.concurrency,
    rate: plan.load.rate,
    duration_s: tidy(duration_s),
    throughput: requests === 0 ? null : tidy(good.length / span_s),
    failure_rate_at_most: bound,
    ...load,
  });
}

/** At a fixed rate, the last reply may come early. Counting its whole interval keeps the throughput from exceeding the rate. */
function scheduledSeconds(load: Load, sent: number, isComplete: boolean): number {
  if (load.rate === null) return 0;
  if (!load.poisson) return sent / load.rate;
  return isComplete && sent < load.requests ? (load.duration_s ?? 0) : 0;
}

/** `ending` is why it could not go on, if it could not. */
export function profileOf(
  plan: ProfilePlan,
  measured: MeasuredLevel[],
  ending: string | null,
  status: ProbeStatus,
): MeasuredProfile {
  const { budget_s, baseline, target } = plan;
  const levels = measured.toSorted((a, b) => a.batch_size - b.batch_size);
  const total = (figure: 'requests' | 'failed'): number => sum(levels, (level) => level[figure]);
  const causes = levels.flatMap((level) => level.failures);
  const failures = failuresInWords(total('failed'), total('requests'), causes);
  const isComplete = ending === null && status.state === 'done';
  const regressions = baseline !== null && isComplete ? regressionsAgainst(baseline, levels) : [];

  const faults = ending === null ? [] : [ending];
  if (ending === null && isTooMany(total('failed'), total('requests'), plan)) faults.push(failures);
  if (regressions === null) faults.push('The baseline has no level to compare with.');
  else if (regressions.length > 0)
    faults.push(`It is worse than ${baseline?.id ?? ''}. ${regressions.slice(0, 3).join(' ')}`);
  const notes = [
    ...(total('failed') > 0 && faults.length === 0 ? [`${failures} Latencies are those of the rest.`] : []),
    ...caveats(plan, levels),
  ];
  const [low = null, high = null] = [1, 0].map((side) =>
    throughputAt(levels, budget_s, (level) => level.latency_mean_ci?.[side]),
  );
  return withGpuNote({
    source: 'probe',
    time: status.time,
    levels,
    throughput_3p7s: throughputAt(levels, LATENCY_BUDGET_S),
    budget_s,
    throughput_at_budget: throughputAt(levels, budget_s),
    throughput_at_budget_ci: low === null || high === null ? null : [low, high],
    throughput_at_budget_p90: throughputAtP90(levels, budget_s),
    parameters: {
      best_of_n: target.generation.n,
      auto_batch: plan.auto_batch,
      batches: plan.batches,
      samples: plan.samples,
      input_tokens: plan.prompting.input_tokens,
      output_tokens: target.generation.max_tokens,
      stream: target.stream,
      ignore_eos: sendsIgnoreEos(target),
      baseline: baseline?.id ?? null,
    },
    regressions: regressions ?? [],
    ...traitsOf(plan, status, faults, notes),
  });
}

function sendsIgnoreEos(target: Target): boolean {
  return /"ignore_eos":true/.test(JSON.stringify(dialectOf(target).body('')));
}

export function failuresInWords(failed: number, requests: number, failures: LoadFigures['failures']): string {
  return `${failed} of ${counted(requests, 'request')} failed: ${failureReasons(failures)}.`;
}

/** Whether the probe failed because no server was listening. */
export function foundNoServer(result: Measurement): boolean {
  const loads = 'levels' in result ? result.levels : [result];
  return loads.some(({ requests, failed, failures }) => {
    // A server that dies resets the requests that it had.
    const classes = failures.map((failure) => failure.class).filter((name) => name !== 'reset');
    const isAbsent =
      classes.length > 0 && classes.every((name) => name === 'refused' || name === 'unreachable');
    return failed === requests && isAbsent;
  });
}

function isTooMany(failed: number, requests: number, { max_failures: most }: ProbePlan): boolean {
  return 'count' in most ? failed > most.count : failed / requests > most.share;
}

function traitsOf(
  { id, target }: ProbePlan,
  status: ProbeStatus,
  faults: string[],
  notes: string[],
): ProbeTraits {
  const hasFailed = status.state === 'done' && faults.length > 0;
  return {
    id,
    url: publicUrl(status.url),
    protocol: target.protocol,
    state: status.state === 'done' ? (hasFailed ? 'failed' : 'succeeded') : status.state,
    error: hasFailed ? faults.join(' ') : null,
    end: status.end,
    gpu_source: status.gpu_source,
    notes: [...notes, ...status.notes],
  };
}

function withGpuNote<Result extends Measurement>(result: Result): Result {
  const trouble = gpuTroubleIn(result);
  const none = result.gpu_source === 'none' ? ['No GPU source was given, so there are no GPU figures.'] : [];
  return { ...result, notes: [...result.notes, ...(trouble === null ? none : [`The GPU ${trouble}.`])] };
}

function caveats(
  { target, prompting }: ProbePlan,
  loads: (LoadFigures & { latency_mean: number | null; requests: number })[],
): string[] {
  const notes = [];
  const answered = loads.filter(({ latency_mean }) => latency_mean !== null);
  const late = answered.findLast(
    ({ client_lag_s, latency_mean }) => client_lag_s > Math.max(0.001, (latency_mean ?? 0) * NOTABLE_LAG),
  );
  if (late !== undefined)
    notes.push(
      `This process was too busy to measure well: its event loop ran ${spokenSeconds(late.client_lag_s)} late, which inflates latencies.`,
    );
  const resent = sum(loads, (load) => load.resent ?? 0);
  if (resent > 0)
    notes.push(
      `${counted(resent, 'request was', 'requests were')} sent again, because the server had closed a reused connection.`,
    );
  const choices = Math.min(...answered.map((load) => load.choices ?? Infinity));
  if (choices < target.generation.n)
    notes.push(
      `${target.generation.n} choices were asked for and ${choices} came back, so the server did less work than was meant.`,
    );
  if (answered.some(({ output_tokens_source }) => output_tokens_source === null))
    notes.push(
      "The server reported no token counts: the prompts' length is an estimate, and there are no figures by token.",
    );
  if (target.template !== null && !/\{\{\s*prompt\s*\}\}/.test(JSON.stringify(target.template)))
    notes.push(
      'The template has no {{prompt}}, so all requests are alike, and a cache may flatter the figures.',
    );
  else if (sum(loads, ({ requests }) => requests) > (prompting.texts?.length ?? Infinity))
    notes.push('Prompts were used more than once, so a prefix cache may flatter the figures.');
  return notes;
}
