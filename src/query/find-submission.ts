import { StagewatchError } from '../core/model/errors.js';
import { keysMeantBy } from '../core/model/names.js';
import { nearMatches } from '../core/model/near-matches.js';
import { isProvisional, type SubmissionRecord } from '../core/model/observations.js';
import { listed } from '../core/model/wording.js';
import { reconcile } from '../core/timeline/reconcile.js';
import { hasEvidence } from '../core/timeline/submission-record.js';
import type { Store } from '../storage/store.js';

export class UnknownSubmission extends StagewatchError {
  constructor(
    spelling: string,
    readonly nearMatches: string[],
  ) {
    const hint =
      nearMatches.length === 0
        ? '`stagewatch submissions` lists those that are stored.'
        : `Did you mean ${listed(nearMatches, 'or')}?`;
    super('not_found', `No submission is called ${spelling}. ${hint}`);
  }
}

function storableKeys(spelling: string): string[] {
  return keysMeantBy(spelling).filter((key) => key !== '' && key.length < 300 && !isProvisional(key));
}

/** By any spelling of the submission's name. */
export async function findSubmissionRecord(store: Store, spelling: string): Promise<SubmissionRecord | null> {
  for (const key of storableKeys(spelling)) {
    const record = await store.submissionRecord(key);
    if (record !== null && hasEvidence(record)) return record;
    const movedTo = record?.observations.findLast((each) => each.type === 'retracted')?.to;
    if (movedTo !== undefined) return findSubmissionRecord(store, movedTo);
  }
  return null;
}

/** The same, but an unknown name is refused, with the names that it may be a slip for. */
export async function requireSubmissionRecord(store: Store, spelling: string): Promise<SubmissionRecord> {
  const found = await findSubmissionRecord(store, spelling);
  if (found !== null) return found;
  const key = storableKeys(spelling).at(-1);
  const near = key === undefined ? [] : nearMatches(key, await store.submissionKeys({}));
  const records = await Promise.all(near.map((each) => store.submissionRecord(each)));
  const names = records.flatMap((record) =>
    record === null ? [] : (reconcile(record).submission.id ?? record.key),
  );
  throw new UnknownSubmission(spelling, names);
}
