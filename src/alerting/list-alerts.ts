import { z } from 'zod';
import type { Alert } from '../core/model/alerts.js';
import { type Listing, listingOf, recordsQuery, requireSubmissionRecord } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import { sortTime, type Store } from '../storage/store.js';
import { isSilenced } from './delivery-policy.js';
import { ruleName } from './rules/index.js';
import { Silences } from './silences.js';

export const alertsQuery = recordsQuery.extend({
  rule: ruleName.optional(),
  state: z.enum(['firing', 'resolved']).optional(),
});
export type AlertsQuery = z.infer<typeof alertsQuery>;

/** Newest first. */
export async function listAlerts(
  context: { store: Store; clock: Clock },
  { limit, cursor, submission, rule, ...filter }: AlertsQuery,
): Promise<Listing<Alert>> {
  const { store, clock } = context;
  const submissions =
    submission === undefined ? undefined : [(await requireSubmissionRecord(store, submission)).key];
  const [found, silences] = await Promise.all([
    store.records<Alert>(
      'alert',
      { ...filter, name: rule, submissions },
      { limit: limit + 1, after: cursor },
    ),
    new Silences(context).inForce(),
  ]);
  const alerts = found.map(({ body }) => ({
    ...body,
    // Older versions stored neither.
    cause: body.cause ?? null,
    owner: body.owner ?? null,
    silenced: body.state === 'firing' && isSilenced(body, silences, clock.now()),
  }));
  return listingOf(alerts, limit, ({ fired_at, id }) => [sortTime(fired_at), id]);
}
