import { joinBatches } from '../core/model/observations.js';
import type { Outbox } from './journal.js';
import type { Store } from './store.js';

const AT_ONCE = 500;

/** Offers refused records again, in the order that they came. Those that are refused again stay in the journal. */
export async function replayRefused(
  outbox: Outbox,
  store: Store,
): Promise<{ offered: number; refused: number }> {
  const offered = outbox.refusedCount();
  // What is refused again goes to the end of the list.
  for (let left = offered; left > 0; left -= AT_ONCE) {
    const rows = outbox.refused(0, Math.min(left, AT_ONCE));
    const batch = joinBatches(rows.map((row) => row.batch));
    const refusals = await store.write(batch);
    const stillMissing = new Set(refusals.map(({ id }) => id));
    const corrections = rows.filter((row) => row.batch.corrections.length > 0 && stillMissing.has(row.id));
    outbox.replaceRefused(
      rows.map(({ seq }) => seq),
      [...refusals, ...corrections],
    );
  }
  await store.refresh();
  return { offered, refused: outbox.refusedCount() };
}
