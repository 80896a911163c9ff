import { addAbortSignal, type Readable } from 'node:stream';
import { LineSplitter } from '../../../core/unwrap/line-splitter.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Intake, Source } from '../source.js';
import { decoded } from './decoding.js';

const QUIET_MS = 700;

/** Follows standard input or a named pipe. Neither can be read again, so nothing is taken up after a restart. */
export class PipeSource implements Source {
  constructor(
    private readonly name: string,
    private readonly pipe: Readable,
    private readonly clock: Clock,
  ) {}

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    const name = `pipe:${this.name}:${this.clock.now()}`;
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
      for await (const chunk of decoded(addAbortSignal(stop, this.pipe))) {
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
