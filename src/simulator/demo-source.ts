import { groupBy } from '../core/model/collections.js';
import { originOfPod } from '../core/model/pods.js';
import { DAY, MINUTE, SECOND } from '../core/model/units.js';
import { type Intake, type Source, type SourceState, type StreamFeed, Supervisor } from '../ingest/index.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { inventModel } from './models.js';
import { asPage, jobRecordOf, simulate, USUAL_DEPLOY_S } from './pipeline.js';
import { predictorOf } from './predictor.js';
import { Random } from './random.js';
import { type Life, live } from './submission.js';
import type { SimulatedLine } from './thread.js';
import { setbackOf } from './troubles.js';

const HISTORY = 'demo:history';
const JOBS = 'demo:jobs';
const HISTORY_DAYS = 30;
const HISTORY_SUBMISSIONS = 600;
/** Each pod takes a few commits, so of the older runs only those that failed have a predictor. */
const HISTORY_PREDICTORS = 60;
const PREDICTORS_AT_ONCE = 10;
const LIVE_EVERY_MS = MINUTE;
/** Live runs begin this long ago, so that some are in every stage from the start. */
const HEAD_START_MS = 8 * MINUTE;
const ORIGIN = { pod: { namespace: 'simulated', name: 'simulated-pipeline', container: null } };

/** A simulated pipeline: a month of history, once, and then runs that go on in real time. */
export class DemoSource implements Source {
  readonly state: SourceState = {
    description: 'a simulated pipeline',
    matched: null,
    streams: 1,
    trouble: null,
  };
  readonly supervisor: Supervisor;
  private written = 0;

  constructor(
    log: Log,
    private readonly clock: Clock,
  ) {
    this.supervisor = new Supervisor(log, clock);
  }

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    const began = this.clock.now();
    // The history's predictors are added a few at a time beside the live runs, so that the demo opens at once.
    const untold = intake.cursor(HISTORY) === true ? [] : await this.fillHistory(intake, began);

    const random = new Random(began % 2 ** 31);
    const name = `demo:${began}`;
    const feed = intake.stream(name, ORIGIN);
    let lives: Life[] = [];
    let [nextArrival, printedUntil] = [began - HEAD_START_MS, 0];
    while (!stop.aborted) {
      const now = this.clock.now();
      for (; nextArrival <= now; nextArrival += random.wait(LIVE_EVERY_MS)) {
        lives.push(
          live(
            inventModel(random, Math.floor(nextArrival / 100) % 1e8),
            nextArrival,
            random,
            'after_deployment',
          ),
        );
      }
      const isDue = ({ time }: SimulatedLine): boolean => time > printedUntil && time <= now;
      const moving = lives.filter(({ lines }) => lines.some(isDue));
      this.print(
        feed,
        moving.flatMap(({ lines }) => lines.filter(isDue)).sort((a, b) => a.time - b.time),
      );
      if (moving.length > 0) await feed.commit(null);
      await this.showHeaders(
        intake,
        moving.filter(({ lines }) =>
          lines.some((line, at) => isDue(line) && (at === 0 || line.text.includes(' status is now '))),
        ),
        now,
      );
      await this.read(
        intake,
        JOBS,
        moving
          .map(jobRecordOf)
          .filter(isDue)
          .map(({ text }) => text),
      );
      await this.showPredictors(
        intake,
        lives.filter(({ deployEnd }) => deployEnd > printedUntil),
        isDue,
      );
      await this.showPredictors(intake, untold.splice(-PREDICTORS_AT_ONCE), () => true);
      printedUntil = now;
      lives = lives.filter(({ lines }) => lines.some(({ time }) => time > now));
      await this.clock.sleep(250, stop);
    }
    feed.end(false);
    await feed.commit(null);
    await intake.forget(name);
  }

  /** Returns the runs whose predictors are still to be shown. */
  private async fillHistory(intake: Intake, now: number): Promise<Life[]> {
    const span_s = (HISTORY_DAYS * DAY) / SECOND;
    const atOnce = (HISTORY_SUBMISSIONS * USUAL_DEPLOY_S) / span_s;
    const { lives } = simulate({
      seed: 1,
      submissions: 2 * HISTORY_SUBMISSIONS,
      atOnce,
      start: now - span_s * SECOND,
      setbackOf: (model, time) => setbackOf(model, now - time),
    });
    const over = lives.filter(({ lines }) => lines.every(({ time }) => time < now));
    const feed = intake.stream(HISTORY, ORIGIN);
    this.print(
      feed,
      over.flatMap(({ lines }) => lines).sort((a, b) => a.time - b.time),
    );
    feed.end(false);
    await feed.commit(true);
    await this.showHeaders(intake, over, now);
    await this.read(
      intake,
      JOBS,
      over.map(jobRecordOf).map(({ text }) => text),
    );
    const hasFailed = ({ lines }: Life): boolean =>
      !lines.some(({ text }) => text.includes('status is now deployed'));
    return over.filter((life, at) => at >= over.length - HISTORY_PREDICTORS || hasFailed(life));
  }

  private print(feed: StreamFeed, lines: SimulatedLine[]): void {
    for (const line of lines) feed.push(line, String(this.written++).padStart(9, '0'));
  }

  private async showPredictors(
    intake: Intake,
    lives: Life[],
    isDue: (line: SimulatedLine) => boolean,
  ): Promise<void> {
    for (const { name, lines } of lives.flatMap((life) => predictorOf(life) ?? []))
      for (const own of groupBy(lines, ({ container }) => container ?? '').values()) {
        if (!own.some(isDue)) continue;
        const container = own[0]?.container ?? null;
        const stream = `demo:${name}:${container ?? 'events'}`;
        const feed = intake.stream(stream, originOfPod({ ...ORIGIN.pod, name, container }));
        for (const [at, { notice, ...line }] of own.entries()) {
          if (!isDue(line)) continue;
          const position = String(at).padStart(3, '0');
          if (notice === undefined) feed.push(line, position);
          else feed.notice(notice, line.text, line.time, position);
        }
        await feed.commit(null);
        if (own.slice(-1).some(isDue)) await intake.forget(stream);
      }
  }

  /** A pod's log says nothing of the model. Its page does. */
  private showHeaders(intake: Intake, lives: Life[], now: number): Promise<void> {
    return this.read(
      intake,
      'demo:pages',
      lives.flatMap((life) => asPage(life, now, false).split('\n')),
    );
  }

  private async read(intake: Intake, name: string, lines: string[]): Promise<void> {
    if (lines.length === 0) return;
    const feed = intake.document(name, true);
    for (const line of lines) feed.push(line, false);
    feed.end();
    await feed.commit(null);
  }
}
