import { firingIn } from '../alerting/alert-history.js';
import { batchWith } from '../core/model/observations.js';
import { GONE, recordVersion, type StoredRecord } from '../core/model/records.js';
import type { Journal } from './journal.js';
import { type SortKey, sortTime, type Store } from './store.js';

/** A larger state is copied less often, so that a busy stream sends no more than this. */
const CHARS_PER_SECOND = 64 * 1024;
const PAGE = 100;
/** Its cursor is when the journal began. It is there once the store's checkpoints have been taken over. */
const RESTORED = 'journal:restored';

/**
 * Keeps a copy of the journal's checkpoints in the remote store. A writer that loses its journal goes on from them,
 * with its open stages, even where the cluster no longer has the lines that opened them.
 */
export class CheckpointMirror {
  private readonly changed: Set<string>;
  private readonly notBefore = new Map<string, number>();
  private readonly startedAt = Date.now();

  /** `writer` tells this writer's checkpoints from those of others. */
  constructor(
    private readonly writer: string,
    private readonly journal: Journal,
    private readonly store: Store,
  ) {
    this.changed = new Set(journal.sources('').filter((source) => source !== RESTORED));
  }

  /** When this journal began; null while the store's checkpoints have not been taken over. */
  get journalBegan(): number | null {
    const state = this.journal.checkpoint(RESTORED);
    return state === null ? null : Number(state);
  }

  touch(source: string): void {
    this.changed.add(source);
  }

  /** Takes over the checkpoints that the journal lacks, and its firing alerts, once. Returns how many those were. */
  async restore(): Promise<number> {
    if (this.journalBegan !== null) return 0;
    const { journal, store, writer } = this;
    await store.refresh();
    let restored = 0;
    for (let after: SortKey | undefined, isMore = true; isMore;) {
      const page: StoredRecord<string>[] = await store.records(
        'checkpoint',
        { name: writer },
        { limit: PAGE, after },
      );
      for (const { id, time, summary: source, body: state } of page) {
        after = [sortTime(time), id];
        if (journal.checkpoint(source) !== null) continue;
        journal.commit({ batch: batchWith({}), checkpoint: { source, state } });
        restored++;
      }
      isMore = page.length === PAGE;
    }
    const records = (await firingIn(store)).filter((alert) => alert.writer === writer);
    journal.commit({
      batch: batchWith({ records }),
      checkpoint: { source: RESTORED, state: String(this.startedAt) },
    });
    return restored;
  }

  /** Call it while the outbox holds nothing but the shipment in hand, and call what it returns once that is stored. */
  snapshot(): () => Promise<void> {
    const now = Date.now();
    const due = [...this.changed].filter((source) => now >= (this.notBefore.get(source) ?? 0));
    const records = due.map((source): StoredRecord<string | null> => {
      const body = this.journal.checkpoint(source);
      this.changed.delete(source);
      if (body === null || body.length < CHARS_PER_SECOND) this.notBefore.delete(source);
      else this.notBefore.set(source, now + (1000 * body.length) / CHARS_PER_SECOND);
      const [id, time] = [`${this.writer}/${source}`, new Date(now).toISOString()];
      const state = body === null ? GONE : 'open';
      return {
        kind: 'checkpoint',
        id,
        version: recordVersion(false, now),
        time,
        name: this.writer,
        state,
        submission: null,
        summary: source,
        body,
      };
    });
    return async () => {
      if (records.length > 0) await this.store.write(batchWith({ records }));
    };
  }

  /** After a failure it is not known which snapshots were stored. */
  touchAll(): void {
    for (const source of this.journal.sources('')) if (source !== RESTORED) this.touch(source);
  }
}
