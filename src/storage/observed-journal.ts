import { isEmpty } from '../core/model/observations.js';
import { sizeOf, type Tracer } from '../runtime/tracing.js';
import type { Journal } from './journal.js';

/** The same journal, which traces each batch and tells of each commit. */
export function observedJournal(
  journal: Journal,
  tracer: Tracer | null,
  onCommit: (source: string | undefined) => void,
): Journal {
  return {
    checkpoint: (source) => journal.checkpoint(source),
    sources: (prefix) => journal.sources(prefix),
    receipt: (id) => journal.receipt(id),
    receiptIds: (prefix) => journal.receiptIds(prefix),
    tidy: (now) => journal.tidy(now),
    commit: (commit) => {
      const { batch, checkpoint } = commit;
      const end = isEmpty(batch) ? undefined : tracer?.begin('commit to journal', sizeOf(batch));
      try {
        journal.commit(commit);
      } catch (error) {
        end?.(error);
        throw error;
      }
      end?.();
      if (checkpoint !== undefined || !isEmpty(batch)) onCommit(checkpoint?.source);
    },
  };
}
