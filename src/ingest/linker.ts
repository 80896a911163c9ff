import { type Correction, type EventRef, type LogEvent, refOf } from '../core/model/events.js';
import { POD_NAME_CHARS } from '../core/model/names.js';
import {
  type Batch,
  batchWith,
  type Observation,
  podOfKey,
  type SubmissionRecord,
  unlinkedKey,
} from '../core/model/observations.js';
import { homesOf, movesOutOf } from '../core/pods/moves.js';
import { Spellings } from '../core/pods/spellings.js';
import { emptyRecord, groupByKey, withObservations } from '../core/timeline/submission-record.js';
import { sortTime, type Store } from '../storage/store.js';

const AT_ONCE = 1000;
const PODS_AT_ONCE = 20;

/** Gives a submission what was read under another spelling of its name, whichever of the two was read first. */
export class Linker {
  private spellings: Spellings | undefined;

  constructor(private readonly store: Store) {}

  /** The batch with its aliases resolved, and with the moves that it calls for among what is stored. */
  link(batch: Batch): Promise<Batch> {
    const changed = new Set(batch.observations.map(({ key }) => key));
    return this.resolve(batch, [...changed], new Set(batch.events.map((event) => aliasOf(event) ?? '')));
  }

  /** Makes the moves that these keys call for, once their records can be queried. Returns what was written. */
  async linkStored(keys: Iterable<string>): Promise<Observation[]> {
    const moves = await this.resolve(batchWith({}), [...keys], []);
    if (moves.observations.length === 0) return [];
    await this.store.write(moves);
    await this.store.refresh();
    return moves.observations;
  }

  private async resolve(batch: Batch, changed: string[], ofEvents: Iterable<string>): Promise<Batch> {
    const loaded = this.spellings ?? (await this.load());
    const spellings = (this.spellings ??= loaded);
    for (const key of changed) spellings.add(key);
    let linked = batch;
    for (const alias of new Set([
      ...changed,
      ...ofEvents,
      ...changed.flatMap((key) => spellings.aliasesOf(key)),
    ])) {
      const owners = spellings.ownersOf(alias);
      if (owners.length > 0) linked = await this.moveOutOf(alias, owners, linked);
    }
    return linked;
  }

  private async moveOutOf(key: string, ownerKeys: string[], batch: Batch): Promise<Batch> {
    const arrivals = groupByKey(batch.observations);
    const latest = (stored: SubmissionRecord): SubmissionRecord =>
      withObservations(stored, arrivals.get(stored.key) ?? []);
    const stored = await this.recordOf(key);
    const alias = latest(stored);
    const owners = (await Promise.all(ownerKeys.map((each) => this.recordOf(each)))).map(latest);
    const homeOf = homesOf(alias, owners);

    // A run that the fold takes back must also leave the submission that it was moved to.
    const retractions = (arrivals.get(key) ?? []).flatMap((each) => {
      const home = takesBack(each) ? homeOf(each) : undefined;
      const isTakenThere =
        each.type === 'retracted' && arrivals.get(home ?? '')?.some(({ id }) => id === each.id) === true;
      return home === undefined || isTakenThere ? [] : { ...each, key: home };
    });
    const corrections: Correction[] = [];
    const held = stored.observations.filter(({ type }) => type !== 'retracted');
    for (const stream of new Set(
      held.filter((each) => homeOf(each) !== undefined).map((each) => each.stream),
    ))
      for await (const event of this.eventsOf(key, stream)) {
        const submission = homeOf(event);
        if (submission !== undefined)
          corrections.push({ event: refOf(event), submission, stage: event.stage });
      }
    const homeOfLine = ([id]: EventRef): string =>
      homeOf({
        id,
        stream: alias.observations.find(({ stream }) => id.startsWith(`${stream}:`))?.stream ?? '',
      }) ?? key;
    return {
      ...batch,
      events: batch.events.map((event) =>
        aliasOf(event) === key ? { ...event, submission: homeOf(event) ?? event.submission } : event,
      ),
      corrections: [
        ...corrections,
        ...batch.corrections.map((each) =>
          each.submission === key ? { ...each, submission: homeOfLine(each.event) } : each,
        ),
      ],
      observations: [
        ...batch.observations.filter(
          (each) => each.key !== key || takesBack(each) || homeOf(each) === undefined,
        ),
        ...retractions,
        ...movesOutOf(alias, homeOf),
      ],
    };
  }

  private async recordOf(key: string): Promise<SubmissionRecord> {
    return (await this.store.submissionRecord(key)) ?? emptyRecord(key);
  }

  private async *eventsOf(alias: string, stream: string): AsyncGenerator<LogEvent> {
    const filter = { stream, submissions: podOfKey(alias) === null ? [alias] : undefined };
    let last: LogEvent | undefined;
    do {
      const page = await this.store.events(filter, {
        limit: AT_ONCE,
        after: last && [sortTime(last.time), last.id],
      });
      yield* page;
      last = page[AT_ONCE - 1];
    } while (last !== undefined);
  }

  private async load(): Promise<Spellings> {
    const spellings = new Spellings();
    for (const key of await this.store.submissionKeys({})) spellings.add(key);
    let after: string | undefined = unlinkedKey('');
    while (after !== undefined) {
      const records = await this.store.submissionRecordsAfter(after, PODS_AT_ONCE);
      const pods = records.map(({ key }) => key).filter((key) => podOfKey(key) !== null);
      for (const key of pods) spellings.add(key);
      after = pods[PODS_AT_ONCE - 1];
    }
    return spellings;
  }
}

function takesBack({ type }: Observation): boolean {
  return type === 'retracted' || type === 'reset';
}

function aliasOf({ submission, pod }: LogEvent): string | undefined {
  return submission ?? (pod?.name.length === POD_NAME_CHARS ? unlinkedKey(pod.name) : undefined);
}
