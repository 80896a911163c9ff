import { batchWith } from '../core/model/observations.js';
import { GONE, recordVersion, type StoredRecord } from '../core/model/records.js';
import { SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import { firingIn } from './alert-records.js';
import type { Journal } from './journal.js';
import { unlessDamaged } from './sqlite/faults.js';
import { type SortKey, sortTime, type Store } from './store.js';

/** A larger state is copied less often, so that a busy stream sends no more than this. */
const CHARS_PER_SECOND = 64 * 1024;
const AT_ONCE = 100;
/** Its cursor is when the journal began. It is there once the store's checkpoints have been taken over. */
const RESTORED = 'journal:restored';

/** When the journal began; null while it has not taken over the store's checkpoints, and with the embedded store. */
export function journalBegan(journal: Journal): number | null {
  const state = journal.checkpoint(RESTORED);
  return state === null ? null : Number(state);
}

/**
 * Keeps a copy of the journal's checkpoints in the remote store. A writer that loses its journal goes on from them,
 * with its open stages, even where the cluster no longer has the lines that opened them.
 */
export class CheckpointMirror {
  private readonly changed: Set<string>;
  private readonly notBefore = new Map<string, number>();
  private readonly startedAt: number;

  /** `writer` tells this writer's checkpoints from those of others. */
  constructor(
    private readonly writer: string,
    private readonly journal: Journal,
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    this.startedAt = clock.now();
    this.changed = new Set(unlessDamaged(() => journal.sources(''))?.filter((source) => source !== RESTORED));
  }

  touch(source: string): void {
    this.changed.add(source);
  }

  /** Takes over the checkpoints that the journal lacks, and its firing alerts, once. Returns how many those were. */
  async restore(): Promise<number> {
    if (journalBegan(this.journal) !== null) return 0;
    const { journal, store, writer } = this;
    await store.refresh();
    let restored = 0;
    for (let after: SortKey | undefined, isMore = true; isMore;) {
      const found: StoredRecord<string>[] = await store.records(
        'checkpoint',
        { name: writer },
        { limit: AT_ONCE, after },
      );
      for (const { id, time, summary: source, body: state } of found) {
        after = [sortTime(time), id];
        if (journal.checkpoint(source) !== null) continue;
        await journal.commit({ batch: batchWith({}), checkpoint: { source, state } });
        restored++;
      }
      isMore = found.length === AT_ONCE;
    }
    const records = (await firingIn(store)).filter((alert) => alert.writer === writer);
    await journal.commit({
      batch: batchWith({ records }),
      checkpoint: { source: RESTORED, state: String(this.startedAt) },
    });
    return restored;
  }

  /** Call it while the outbox holds nothing but the shipment in hand, and call what it returns once that is stored. */
  snapshot(): () => Promise<void> {
    const now = this.clock.now();
    const due = [...this.changed].filter((source) => now >= (this.notBefore.get(source) ?? 0));
    const records = due.map((source): StoredRecord<string | null> => {
      const body = this.journal.checkpoint(source);
      this.changed.delete(source);
      if (body === null || body.length < CHARS_PER_SECOND) this.notBefore.delete(source);
      else this.notBefore.set(source, now + (SECOND * body.length) / CHARS_PER_SECOND);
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
