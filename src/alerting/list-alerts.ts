import * as z from 'zod';
import type { Alert, Silence } from '../core/model/alerts.js';
import { type Listing, listingOf, recordsQuery, requireSubmissionRecord } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import { type SortKey, sortTime, type Store } from '../storage/store.js';
import { isSilenced } from './delivery-policy.js';
import { ruleName } from './rules/index.js';
import { Silences } from './silences.js';

export const alertsQuery = recordsQuery.extend({
  rule: ruleName.optional(),
  state: z.enum(['firing', 'resolved']).optional(),
  silenced: z.stringbool().optional().describe('Whether a silence covers it now'),
});
export type AlertsQuery = z.infer<typeof alertsQuery>;

const SCANNED_AT_ONCE = 1000;

/** Newest first. A submission's alerts include those that have it among their candidates. */
export async function listAlerts(
  context: { store: Store; clock: Clock },
  { limit, cursor, submission, rule, silenced, ...filter }: AlertsQuery,
): Promise<Listing<Alert>> {
  const { store, clock } = context;
  const key = submission === undefined ? undefined : (await requireSubmissionRecord(store, submission)).key;
  const about = key === undefined ? {} : { submissions: [key], orUndecided: true };
  const silences = await new Silences(context).inForce();
  const alerts: Alert[] = [];
  // The store filters neither by silence nor by candidate, so it is read until enough have passed.
  for (let after = cursor; alerts.length <= limit;) {
    const size = (silenced ?? key) === undefined ? limit + 1 : SCANNED_AT_ONCE;
    const found = await store.records<Alert>(
      'alert',
      { ...filter, ...about, name: rule },
      { limit: size, after },
    );
    for (const record of found) {
      const alert = listed(record.body, silences, clock.now());
      const isAbout = key === undefined || key === record.submission?.key || alert.candidates.includes(key);
      if (isAbout && (silenced ?? alert.silenced) === alert.silenced) alerts.push(alert);
      after = keyOf(alert);
    }
    if (found.length < size) break;
  }
  return listingOf(alerts, limit, keyOf);
}

function listed(alert: Alert, silences: Silence[], now: number): Alert {
  return {
    ...alert,
    // Format 1 stored none of these.
    cause: alert.cause ?? null,
    owner: alert.owner ?? null,
    candidates: (alert as Partial<Alert>).candidates ?? [],
    silenced: alert.state === 'firing' && isSilenced(alert, silences, now),
  };
}

function keyOf({ fired_at, id }: Alert): SortKey {
  return [sortTime(fired_at), id];
}
