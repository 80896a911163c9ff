import { loadSettings } from '../app/settings/load.js';
import { StagewatchError } from '../core/model/errors.js';
import { batchWith, isProvisional, type SubmissionRecord } from '../core/model/observations.js';
import type { Timeline } from '../core/model/timeline.js';
import { Batcher } from '../core/read/batcher.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import { createEngine } from '../ingest/engine.js';
import { Linker } from '../ingest/linker.js';
import { readInputs } from '../ingest/read-inputs.js';
import { closeSilentStages } from '../ingest/silent-stages.js';
import { inputsAt } from '../ingest/sources/files/inputs.js';
import { findSubmissionRecord } from '../query/find-submission.js';
import { Queries } from '../query/queries.js';
import { systemClock } from '../runtime/clock.js';
import { openDatabase } from '../storage/sqlite/database.js';
import { SqliteStore } from '../storage/sqlite/store.js';
import type { Flags } from './flags.js';
import { reportFault, warn } from './output.js';

const BATCH_BYTES = 1024 * 1024;
const MOST_NAMED = 10;

/** The timeline that an upload would give, from a store in memory. Null if a fault, already reported, left nothing to show. */
export async function timelineFrom(
  paths: string[],
  id: string | undefined,
  flags: Flags,
): Promise<Timeline | null> {
  const engine = createEngine(loadSettings(flags, process.env));
  const reading = { ...engine, batcher: new Batcher('everything') };
  const store = new SqliteStore(openDatabase(':memory:'));
  const linker = new Linker(store);
  try {
    const observer = { onFault: reportFault, onWarning: warn };
    for await (const { observations } of readInputs(
      inputsAt(paths, reportFault),
      reading,
      BATCH_BYTES,
      observer,
    ))
      await store.write(await linker.link(batchWith({ observations })));
    await closeSilentStages({ store, engine, clock: systemClock });

    const records = mainOf(
      (await store.submissionRecordsAfter('', Number.MAX_SAFE_INTEGER)).filter(hasEvidence),
    );
    if (records.length === 0 && process.exitCode !== undefined) return null;
    const chosen =
      id === undefined ? (records.length === 1 ? records[0] : null) : await findSubmissionRecord(store, id);
    if (chosen == null) throw noChoice(id, records);
    return await new Queries(store, systemClock).timelineOf(chosen);
  } finally {
    await store.close();
  }
}

/** A saved page also has stray lines about other submissions, and it is not about those. */
function mainOf(records: SubmissionRecord[]): SubmissionRecord[] {
  const named = records.filter(({ key }) => !isProvisional(key));
  const withAny = (type: string, some: SubmissionRecord[]): SubmissionRecord[] =>
    some.filter(({ observations }) => observations.some((each) => each.type === type));
  const told = new Set([...withAny('header', named), ...withAny('run', named), ...withAny('start', named)]);
  return [[...told], withAny('run', records), named].find((some) => some.length > 0) ?? [];
}

function noChoice(id: string | undefined, records: SubmissionRecord[]): StagewatchError {
  const keys = records.map(({ key }) => key).filter((key) => !isProvisional(key));
  if (keys.length === 0) return new StagewatchError('not_found', 'These logs name no submission.');
  const more = keys.length > MOST_NAMED ? ` and ${keys.length - MOST_NAMED} more` : '';
  const held = `${keys.slice(0, MOST_NAMED).join(', ')}${more}`;
  return id === undefined
    ? new StagewatchError(
        'bad_input',
        `These logs hold several submissions. Name one before --from: ${held}.`,
      )
    : new StagewatchError('not_found', `No submission is called ${id} in these logs. They hold ${held}.`);
}
