import { isDeepStrictEqual } from 'node:util';
import type { Alert } from '../core/model/alerts.js';
import { batchWith, type Observation } from '../core/model/observations.js';
import type { Clock } from '../runtime/clock.js';
import { type AlertRecord, alertsAbout, firingIn } from '../storage/alert-records.js';
import type { Store } from '../storage/store.js';
import { AlertHistory } from './alert-history.js';
import type { Policy } from './decide.js';
import { RuleEvaluator } from './rule-evaluator.js';
import { routingOf, RULES, settingsOf } from './rules/index.js';

const KEYS_AT_ONCE = 200;

/** Records the alerts of imported submissions, and resolves those that the import ends. Nobody is notified. */
export class ImportedAlerts {
  private readonly imported = new Set<string>();
  /** One submission for each thing that a rule has asked to check. */
  private readonly ofInterest = new Map<string, string>();

  private readonly history: AlertHistory;

  constructor(private readonly context: { store: Store; policy: Policy; clock: Clock }) {
    this.history = new AlertHistory(context);
  }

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
    const alerting = (await firingIn(this.context.store)).flatMap(({ body: { historic, submission } }) =>
      historic && submission !== null && this.imported.has(submission) ? submission : [],
    );
    for (const keys of inChunks([...new Set([...this.ofInterest.values(), ...alerting])]))
      // An alert that a service has sent is that service's to resolve.
      await this.write((await this.evaluate(keys)).filter(({ body }) => body.historic));
  }

  /** Gives stored alerts the causes that their timelines have now, and raises or ends none. Returns how many changed. */
  async explainStored(): Promise<number> {
    const { store, policy } = this.context;
    let count = 0;
    for (const keys of inChunks(await store.submissionKeys({}))) {
      const stored = new Map((await alertsAbout(store, keys, [])).map((record) => [record.id, record]));
      const alerting = new Set([...stored.values()].flatMap(({ submission }) => submission?.key ?? []));
      const records = (await this.evaluate([...alerting])).flatMap(({ id, body }) => {
        const before = stored.get(id);
        return (before && withCauseOf(body, before, policy)) ?? [];
      });
      await this.write(records);
      count += records.length;
    }
    return count;
  }

  private async evaluate(keys: string[]): Promise<AlertRecord[]> {
    const { store, policy, clock } = this.context;
    const evaluator = new RuleEvaluator({
      store,
      local: store,
      history: this.history,
      clock,
      policy: { ...policy, maxAgeMs: -1 },
      ageOf: () => 0,
    });
    const { changes } = await evaluator.evaluate(
      keys.map((key) => ({ seq: 0, key, isLive: false, writtenBy: clock.now(), gap: null })),
    );
    return changes.map(({ record }) => record);
  }

  private async write(records: AlertRecord[]): Promise<void> {
    if (records.length === 0) return;
    await this.context.store.write(batchWith({ records }));
    await this.context.store.refresh();
  }
}

function* inChunks(keys: string[]): Generator<string[]> {
  for (let at = 0; at < keys.length; at += KEYS_AT_ONCE) yield keys.slice(at, at + KEYS_AT_ONCE);
}

function withCauseOf(
  { cause, owner, summary, lines }: Alert,
  record: AlertRecord,
  { rules }: Policy,
): AlertRecord | null {
  const { body, version } = record;
  if (cause === null || (cause === body.cause && owner === body.owner && summary === body.summary))
    return null;
  // The new owner's notifiers would hear of an alert that is still firing, so that is left to the service.
  const isRerouted = !isDeepStrictEqual(
    routingOf(rules, body.rule, owner),
    routingOf(rules, body.rule, body.owner),
  );
  if (isRerouted && body.state === 'firing' && !body.historic) return null;
  return { ...record, version: version + 1, summary, body: { ...body, cause, owner, summary, lines } };
}
