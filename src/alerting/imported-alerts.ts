import { batchWith, type Observation } from '../core/model/observations.js';
import type { Clock } from '../runtime/clock.js';
import { firingIn } from '../storage/alert-records.js';
import type { Store } from '../storage/store.js';
import { AlertHistory } from './alert-history.js';
import type { Policy } from './decide.js';
import { RuleEvaluator } from './rule-evaluator.js';
import { RULES, settingsOf } from './rules/index.js';

const KEYS_AT_ONCE = 200;

/** Records the alerts of imported submissions, and resolves those that the import ends. Nobody is notified. */
export class ImportedAlerts {
  private readonly imported = new Set<string>();
  /** One submission for each thing that a rule has asked to check. */
  private readonly ofInterest = new Map<string, string>();

  constructor(private readonly context: { store: Store; policy: Policy; clock: Clock }) {}

  note(observation: Observation): void {
    const { key, type } = observation;
    if (type !== 'retracted') this.imported.add(key);
    if (type === 'probe') this.ofInterest.set(key, key);
    for (const rule of RULES) {
      const interest =
        rule.isOfInterest?.(observation, settingsOf(this.context.policy.rules, rule.name)) ?? false;
      const reason = interest === true ? key : `${rule.name} ${interest}`;
      if (interest !== false && !this.ofInterest.has(reason)) this.ofInterest.set(reason, key);
    }
  }

  /** Call it once all that was noted can be queried. */
  async record(): Promise<void> {
    const { store, policy, clock } = this.context;
    const alerting = (await firingIn(store)).flatMap(({ body: { historic, submission } }) =>
      historic && submission !== null && this.imported.has(submission) ? submission : [],
    );
    const keys = [...new Set([...this.ofInterest.values(), ...alerting])];
    const history = new AlertHistory(this.context);
    const evaluator = new RuleEvaluator({
      store,
      local: store,
      history,
      clock,
      policy: { ...policy, maxAgeMs: -1 },
      ageOf: () => 0,
    });

    for (let at = 0; at < keys.length; at += KEYS_AT_ONCE) {
      const evaluations = keys
        .slice(at, at + KEYS_AT_ONCE)
        .map((key) => ({ seq: 0, key, isLive: false, writtenBy: clock.now(), gap: null }));
      const { changes } = await evaluator.evaluate(evaluations);
      // An alert that a service has sent is that service's to resolve.
      const records = changes.map(({ record }) => record).filter(({ body }) => body.historic);
      if (records.length === 0) continue;
      await store.write(batchWith({ records }));
      await store.refresh();
    }
  }
}
