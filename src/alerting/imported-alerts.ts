import { batchWith } from '../core/model/observations.js';
import type { Store } from '../storage/store.js';
import { AlertHistory, firingIn } from './alert-history.js';
import type { Policy } from './decide.js';
import { RuleEvaluator } from './rule-evaluator.js';

const KEYS_AT_ONCE = 200;

/** Records the alerts of imported submissions, and resolves those that the import ends. Nobody is told. */
export async function recordAlerts(
  store: Store,
  suspects: Set<string>,
  imported: Set<string>,
  policy: Policy,
): Promise<void> {
  const alerting = (await firingIn(store)).flatMap(({ body }) =>
    body.historic && imported.has(body.submission ?? '') ? (body.submission ?? []) : [],
  );
  const keys = [...new Set([...suspects, ...alerting])];
  const evaluator = new RuleEvaluator({
    local: store,
    history: new AlertHistory(store),
    hasRemote: false,
    policy: { ...policy, maxAgeMs: -1 },
    ageOf: () => 0,
  });
  for (let at = 0; at < keys.length; at += KEYS_AT_ONCE) {
    const evaluations = keys
      .slice(at, at + KEYS_AT_ONCE)
      .map((key) => ({ seq: 0, key, isLive: false, writtenBy: Date.now(), gap: null }));
    const { changes } = await evaluator.review(evaluations);
    // An alert that a service has sent is that service's to resolve.
    const records = changes.map(({ record }) => record).filter(({ body }) => body.historic);
    if (records.length === 0) continue;
    await store.write(batchWith({ records }));
    await store.refresh();
  }
}
