import { firstLine, counted } from '../core/model/wording.js';
import { LIMITS } from '../core/model/limits.js';
import { SECOND } from '../core/model/units.js';
import { maskSecrets } from '../core/parse/secrets.js';
import { Batcher } from '../core/read/batcher.js';
import { InputReport } from '../core/read/input-report.js';
import { PodReader, type PodState } from '../core/read/pod-reader.js';
import type { BackfillProgress, ProgressFile } from './backfill-progress.js';
import { Import, type Importing, type IngestSummary } from './import.js';
import type { ReadObserver } from './read-inputs.js';
import { type IndexedStream, streamsIn } from './sources/search-index/indexed-lines.js';
import type { LogIndex, Period } from './sources/search-index/log-index.js';

export interface BackfillObserver extends Pick<ReadObserver, 'onWarning' | 'onInput'> {
  /** `reachedMs` is the time of the latest document that was read. */
  onProgress: (done: number, total: number, reachedMs: number) => void;
  onResume: (sinceMs: number) => void;
}

const SAVE_EVERY_MS = 2 * SECOND;
/** Saving takes at most a tenth of the time, however many containers are open. */
const SAVE_PAUSE_FACTOR = 10;

/** Stores the logs that an index has for a period. If it is interrupted, the same call goes on from where it was. */
export async function backfill(
  index: LogIndex,
  period: Period,
  file: ProgressFile,
  importing: Importing,
  observer: BackfillObserver,
): Promise<IngestSummary & { documents: number }> {
  const { engine, store, clock } = importing;
  const fields = await index.timeFields();
  await store.prepare();
  const saved = await file.read(store);
  const {
    documents = 0,
    totals = { all: 0, known: 0 },
    next = {},
    keys = [],
  }: Partial<BackfillProgress> = saved ?? {};
  const [batcher, writing] = [new Batcher(), new Import(importing)];
  const readers = new Readers(batcher, importing, saved?.readers ?? []);
  const report = new InputReport(index.description, engine.grammar, undefined, "a collector's documents");
  batcher.onEvent = (event) => report.add(event);
  Object.assign(batcher.totals, totals);
  await writing.recall(keys);
  if (saved !== null) observer.onResume(Math.max(...Object.values(next)));

  const left = (field: string): Period => ({ ...period, since: next[field] ?? period.since });
  let [done, total, saveAt] = [documents, documents, 0];
  for (const field of fields) total += await index.count(field, left(field));
  const skipped = { count: 0, sample: '' };
  for (const field of fields) {
    for await (const page of index.pages(field, left(field))) {
      const { streams, withoutMessage } = streamsIn(page, engine);
      skipped.count += withoutMessage.length;
      skipped.sample ||= withoutMessage
        .slice(0, 1)
        .map(({ source }) => maskSecrets(JSON.stringify(source)))
        .join();
      readers.read(streams);
      await writing.add(batcher.take());
      next[field] = (page.at(-1)?.ms ?? 0) + 1;
      done += page.length;
      if (clock.now() >= saveAt) {
        const began = clock.now();
        await writing.flush();
        file.write({
          next,
          documents: done,
          totals: batcher.totals,
          keys: writing.keys,
          readers: readers.states,
        });
        saveAt = clock.now() + Math.max(SAVE_EVERY_MS, SAVE_PAUSE_FACTOR * (clock.now() - began));
      }
      observer.onProgress(done, Math.max(done, total), next[field] - 1);
    }
  }
  readers.end();
  await writing.add(batcher.take());
  const summary = await writing.finish(1, batcher.totals);
  file.remove();

  const { description } = index;
  const undated = await index.count(null, {});
  const warnings = [
    ...(done === 0
      ? [`${description} has no documents in this period. Check --since, --until and --from-filter.`]
      : []),
    ...(done > 0 ? report.warnings(keys.length > 0) : []),
    ...(undated > 0
      ? [`${description} has ${counted(undated, 'document')} without a time, which went unread.`]
      : []),
    ...(skipped.count > 0
      ? [
          `${description} has ${counted(skipped.count, 'document')} without a message, such as ${firstLine(skipped.sample)}`,
        ]
      : []),
  ];
  const { events, unknown, submissions } = summary;
  observer.onInput?.({ ...report.summary, events, unknown, submissions: submissions.length });
  warnings.forEach(observer.onWarning);
  return { ...summary, documents: done };
}

/** A reader for each container, in the order of their latest lines. */
class Readers {
  private readonly readers: Map<string, PodReader>;

  constructor(
    private readonly batcher: Batcher,
    private readonly importing: Pick<Importing, 'engine' | 'clock'>,
    saved: [string, PodState][],
  ) {
    const reading = { ...importing.engine, batcher };
    this.readers = new Map(
      saved.map(([name, state]) => [name, new PodReader(name, state.origin, reading, state)]),
    );
  }

  get states(): [string, PodState][] {
    return [...this.readers].map(([name, reader]) => [name, reader.state]);
  }

  read(streams: IndexedStream[]): void {
    const { readers, batcher } = this;
    for (const { name, origin, lines } of streams) {
      const reader = readers.get(name) ?? new PodReader(name, origin, { ...this.importing.engine, batcher });
      readers.delete(name);
      readers.set(name, reader);
      for (const { line, position } of lines) reader.push(line, position);
      reader.publish();
    }
    this.end(LIMITS.pushedStreams);
  }

  /** Ends those that have been quiet longest, until `kept` are left. */
  end(kept: number = 0): void {
    for (const [name, reader] of this.readers) {
      if (this.readers.size <= kept) return;
      reader.endCopy(this.importing.clock.now());
      this.readers.delete(name);
    }
  }
}
