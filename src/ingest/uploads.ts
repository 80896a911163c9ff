import type { ImportedAlerts } from '../alerting/index.js';
import { StagewatchError } from '../core/model/errors.js';
import { LIMITS } from '../core/model/limits.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';
import { ingest } from './import.js';
import { closeSilentStages } from './silent-stages.js';
import { decodedBody, inputOf } from './sources/pushed-body.js';
import type { UploadSummary } from './upload-summary.js';

/** Small, since the service answers no request while it hands a batch to the store. */
const BATCH_BYTES = 64 * 1024;

export interface UploadContext {
  engine: Engine;
  store: Store;
  newAlerts: () => ImportedAlerts;
  clock: Clock;
}

const MOST_IN_HAND = LIMITS.pushBytesInHand / LIMITS.requestBytes;

/** Stores a saved file as `stagewatch ingest` does: it notifies nobody, and the same file again changes nothing. */
export class Uploads {
  private latest: Promise<unknown> = Promise.resolve();
  private inHand = 0;

  constructor(private readonly context: UploadContext) {}

  /** Files take turns, so that only one is held decompressed. */
  async add(name: string, decompress: () => Promise<Buffer>): Promise<UploadSummary> {
    if (this.inHand >= MOST_IN_HAND)
      throw new StagewatchError('unavailable', 'Too many files are being uploaded at once. Try again.');
    this.inHand++;
    const summary = this.latest.then(async () => this.store(name, await decodedBody(await decompress())));
    this.latest = summary.catch(() => undefined).then(() => this.inHand--);
    return summary;
  }

  private async store(name: string, text: Buffer): Promise<UploadSummary> {
    const { engine, store, newAlerts, clock } = this.context;
    const warnings: string[] = [];
    const writer = {
      mostAtOnce: 1,
      batchBytes: BATCH_BYTES,
      write: store.write.bind(store),
      close: () => Promise.resolve(),
    };
    const summary = await ingest(
      [inputOf(name, text)],
      { engine, store, writer, alerts: newAlerts(), clock },
      {
        onWarning: (warning) => warnings.push(warning),
        onFault: (error) => {
          throw error;
        },
      },
    );
    await closeSilentStages(this.context, new Set(summary.submissions));
    return { ...summary, warnings };
  }
}
