import { addAbortSignal, type Readable } from 'node:stream';
import { LineSplitter } from '../../../core/unwrap/line-splitter.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import type { Intake, Source, SourceState } from '../source.js';
import { Supervisor } from '../supervisor.js';
import { decoded } from './decoding.js';

const QUIET_MS = 700;

/** Follows standard input or a named pipe. Neither can be read again, so nothing is taken up after a restart. */
export class PipeSource implements Source {
  readonly state: SourceState;
  readonly supervisor: Supervisor;

  constructor(
    description: string,
    private readonly open: () => Readable,
    log: Log,
    private readonly clock: Clock,
  ) {
    this.state = { description, matched: null, streams: 1, trouble: null };
    this.supervisor = new Supervisor(log, clock);
  }

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    const name = `pipe:${this.state.description}:${this.clock.now()}`;
    const feed = intake.document(name, true);
    const splitter = new LineSplitter((text, cut) => feed.push(text, cut));
    let lastReadAt = this.clock.now();
    let committing = Promise.resolve();
    const commit = (): Promise<void> => (committing = committing.then(() => feed.commit(null)));
    const timer = setInterval(() => {
      const silentMs = this.clock.now() - lastReadAt;
      // A failure here is met again by the next commit, which waits for this one.
      if (silentMs >= QUIET_MS && feed.idle(silentMs)) commit().catch(() => undefined);
    }, QUIET_MS);

    try {
      for await (const chunk of decoded(addAbortSignal(stop, this.open()))) {
        splitter.push(chunk);
        await commit();
        lastReadAt = this.clock.now();
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      clearInterval(timer);
    }
    splitter.end();
    feed.end();
    await commit();
    await intake.forget(name);
  }
}
