import type { Json } from '../core/model/json.js';
import { SECOND } from '../core/model/units.js';
import { headerOf, inventModel, type Model } from './models.js';
import { Random } from './random.js';
import { type Life, live, type SideRunStart } from './submission.js';
import type { Habits, SimulatedLine } from './thread.js';
import { nodeOf, type Setback } from './troubles.js';

export interface Scenario {
  seed: number;
  submissions: number;
  /** How many deploy runs are under way at once, on average. */
  atOnce: number;
  /** Epoch milliseconds. */
  start: number;
  sideRunStart?: SideRunStart;
  habits?: Habits;
  /** Submissions arrive in groups of this many, within a second of each other. */
  burst?: number;
  setbackOf?: (model: Model, time: number) => Setback | undefined;
}

export const USUAL_DEPLOY_S = 290;
const NOISE_PER_SUBMISSION = 4;

/** Submissions that arrive at random, and the one log that their threads share. */
export function simulate({
  seed,
  submissions,
  atOnce,
  start,
  sideRunStart = 'after_deployment',
  habits,
  burst = 1,
  setbackOf,
}: Scenario): {
  lives: Life[];
  log: SimulatedLine[];
} {
  const random = new Random(seed);
  let time = start;
  const lives = Array.from({ length: submissions }, (_, index) => {
    time += random.wait(index % burst === 0 ? (burst * USUAL_DEPLOY_S) / atOnce : 1 / burst) * SECOND;
    const model = inventModel(random, 1000 + index);
    return live(model, time, random, sideRunStart, habits, setbackOf?.(model, time));
  });
  const noise = Array.from({ length: NOISE_PER_SUBMISSION * submissions }, () => ({
    time: random.between(start, time + USUAL_DEPLOY_S * SECOND),
    text: noiseLine(random),
  }));
  return { lives, log: [...lives.flatMap((life) => life.lines), ...noise].sort((a, b) => a.time - b.time) };
}

function noiseLine(random: Random): string {
  const other = `sim-elsewhere-${random.whole(1, 3)}`;
  return random.pick([
    'Connection pool is full, discarding connection: %s. Connection pool size: %s',
    "Retrying (%r) after connection broken by '%r': %s",
    `Failed to get response for submission ${other}_v1: ('http://${other}-v1-predictor.invalid/v1/models/m:predict', '')`,
  ]);
}

/** As `kubectl logs --timestamps` prints it. */
export function asPodLog(lines: SimulatedLine[]): string {
  const stamp = (time: number): string => {
    const nanos = String(Math.floor((time % 1000) * 1e6)).padStart(9, '0');
    return `${new Date(time).toISOString().slice(0, 19)}.${nanos}Z`;
  };
  return lines.map(({ time, text }) => `${stamp(time)} ${text}\n`).join('');
}

/** The pipeline's log names no node. This record of a line from the job's own pod, as a collector writes it, does. */
export function jobRecordOf({ model, lines }: Life): SimulatedLine {
  const job = `${model.key}-mkmlizer`;
  const { time, text } = lines.find((line) => line.text.startsWith(`${job}: quantizing`)) as SimulatedLine;
  const kubernetes = { namespace_name: 'simulated', pod_name: job, host: nodeOf(model) };
  const log = text.slice(`${job}: `.length);
  return { time, text: JSON.stringify({ time: new Date(time).toISOString(), log, kubernetes }) };
}

/** As the console shows it at the time `until`. Without `withLog`, only its header. */
export function asPage(life: Life, until: number, withLog: boolean): string {
  const shown = life.lines.filter(({ time }) => time <= until).map(({ text }) => text.replaceAll('\r', '\n'));
  const status = shown.map((text) => / status is now (\w+)/.exec(text)?.[1]).findLast(Boolean) ?? 'pending';
  const isProfiled = shown.some((text) => text.startsWith('Pipeline stage MKMLProfilerRunner'));
  const random = new Random(Math.floor(life.submittedAt) % 2 ** 31);
  const header = headerOf(life.model, life.submittedAt, status, isProfiled, random);
  const fields = Object.entries(header).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : python(value)}`,
  );
  return [...fields, 'Resubmit model', ...(withLog ? shown : []), ''].join('\n');
}

function python(value: Json): string {
  if (value === true) return 'True';
  const quoted = JSON.stringify(value).replaceAll('"', "'");
  return quoted.replace(/(?<=[,:])(?=['\d{])/g, ' ');
}
