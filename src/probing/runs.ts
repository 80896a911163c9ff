import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { digestOf } from '../core/model/digest.js';
import { StagewatchError } from '../core/model/errors.js';
import { keysMeantBy, submissionKey } from '../core/model/names.js';
import { type Batch, batchWith, type Observation, provisionalKey } from '../core/model/observations.js';
import { recordVersion, type StoredRecord, type SubmissionTraits, traitsOf } from '../core/model/records.js';
import type { Level, Measurement, Submission, Timeline } from '../core/model/timeline.js';
import { MINUTE } from '../core/model/units.js';
import { reconcile } from '../core/timeline/reconcile.js';
import { findSubmissionRecord, type Listing, listingOf, recordsQuery } from '../query/index.js';
import { sortTime, type Store } from '../storage/store.js';
import { planOf, type ProbePolicy } from './plan.js';
import { isOver, PROBE_KINDS, type ProbePlan, type ProbeRun, publicUrl } from './probes.js';
import type { ProbeRequest } from './requests.js';
import { requestsAfter } from './search.js';

// A probe's run, from its request to what is stored of it.

export const probesQuery = recordsQuery.extend({ kind: z.enum(PROBE_KINDS).optional() });
export type ProbesQuery = z.infer<typeof probesQuery>;

export interface Prepared {
  plan: ProbePlan;
  run: ProbeRun;
  submission: SubmissionTraits | null;
}

/** The figures are those of all requests, but a submission record has to stay small. */
const MOST_STORED_LATENCIES = 10_000;
/** A writer stores its unfinished runs again and again. One that is older than this has lost its writer. */
const ABANDONED_MS = 10 * MINUTE;
const INTERRUPTED = 'The service stopped before it was done.';

function newProbeId(): string {
  return randomBytes(8).toString('hex');
}

/** Looks up what the request names, and refuses it if it cannot work. */
export async function prepareProbe(
  store: Store,
  request: ProbeRequest,
  policy: ProbePolicy,
  now: number,
): Promise<Prepared> {
  const spelling = request.submission ?? null;
  const known = spelling === null ? null : ((await timelineOf(store, spelling))?.submission ?? null);
  const baseline =
    request.kind === 'profile' && request.baseline !== undefined
      ? await baselineOf(store, request.baseline, policy, now)
      : null;
  return prepared(newProbeId(), request, known, baseline, policy, now);
}

export function prepared(
  id: string,
  request: ProbeRequest,
  known: Submission | null,
  baseline: Level[] | null,
  policy: ProbePolicy,
  now: number,
): Prepared {
  const plan = planOf(id, request, { metadata: known?.metadata ?? {}, baseline }, policy);
  const spelling = request.submission ?? null;
  const submission =
    known === null
      ? spelling === null
        ? null
        : traitsOf({ key: submissionKey(spelling), id: spelling })
      : traitsOf(known);
  const run: ProbeRun = {
    id,
    kind: plan.kind,
    state: 'queued',
    url: publicUrl(plan.target.url),
    submission: submission?.key ?? null,
    created_at: new Date(now).toISOString(),
    progress: { done: 0, total: plan.kind === 'profile' ? requestsAfter(plan, 0) : plan.load.requests },
    result: null,
    error: null,
  };
  return { plan, run, submission };
}

async function timelineOf(store: Store, spelling: string): Promise<Timeline | null> {
  const record = await findSubmissionRecord(store, spelling);
  return record && reconcile(record);
}

/** A submission stands for its latest profile that ran to its end and did not fail. */
async function baselineOf(store: Store, name: string, { spell }: ProbePolicy, now: number): Promise<Level[]> {
  const result = (await findRun(store, name, now))?.result ?? null;
  const profile =
    result !== null && 'levels' in result
      ? result
      : (await timelineOf(store, name))?.profiles.findLast(
          ({ state = 'succeeded' }) => state === 'succeeded',
        );
  const levels = (profile?.levels ?? []).filter(({ latency_mean }) => latency_mean !== null);
  if (levels.length > 0) return levels;
  throw new StagewatchError(
    'bad_input',
    `${spell('baseline')}: ${name} is neither a profile's id nor a submission with a profile.`,
  );
}

export function finished(run: ProbeRun, result: Measurement): ProbeRun {
  const done =
    'levels' in result ? result.levels.reduce((sum, level) => sum + level.requests, 0) : result.requests;
  const total = result.state === 'succeeded' ? done : Math.max(done, run.progress.total);
  return {
    ...run,
    url: result.url,
    state: result.state,
    progress: { done, total },
    result,
    error: result.error,
  };
}

/** The run's record and, once it is over, its result for the timeline. Probes of one URL that name no submission share a hidden timeline, so that one that passes resolves the alerts before it. */
export function batchOfRun(whole: ProbeRun, submission: SubmissionTraits | null, now: number): Batch {
  const result =
    whole.result &&
    ('levels' in whole.result
      ? whole.result
      : { ...whole.result, latencies_s: whole.result.latencies_s.slice(0, MOST_STORED_LATENCIES) });
  const run = { ...whole, result };
  const { id, kind, state, url, error } = run;
  const record: StoredRecord<ProbeRun> = {
    kind: 'probe',
    id,
    version: recordVersion(isOver(run), now),
    time: run.created_at,
    name: kind,
    state,
    submission,
    summary: `The ${kind.replace('_', ' ')} of ${url}: ${state}.${error === null ? '' : ` ${error}`}`,
    body: run,
  };
  const isEmpty =
    result === null ||
    (result.state !== 'failed' && ('levels' in result ? result.levels.length : result.requests) === 0);
  if (isEmpty || !isOver(run)) return batchWith({ records: [record] });
  const stream = `probe:${id}`;
  const observation: Observation = {
    type: 'probe',
    id: stream,
    stream,
    key: submission?.key ?? provisionalKey(`probes:${digestOf(url, 16)}`),
    revision: 1,
    submission_id: submission?.id ?? null,
    result,
  };
  return batchWith({ records: [record], observations: [observation] });
}

export function interrupted(run: ProbeRun): ProbeRun {
  const ending = { state: 'interrupted', error: INTERRUPTED } as const;
  return { ...run, ...ending, result: run.result && { ...run.result, ...ending, error: null } };
}

function runIn({ body, version }: StoredRecord<ProbeRun>, now: number): ProbeRun {
  return !isOver(body) && recordVersion(false, now) - version > ABANDONED_MS ? interrupted(body) : body;
}

export async function findRun(store: Store, id: string, now: number): Promise<ProbeRun | null> {
  const [record] = await store.recordsById<ProbeRun>('probe', [id]);
  return record === undefined ? null : runIn(record, now);
}

export async function listRuns(
  store: Store,
  { limit, cursor, submission, kind, ...period }: ProbesQuery,
  now: number,
): Promise<Listing<ProbeRun>> {
  const filter = {
    ...period,
    name: kind,
    submissions: submission === undefined ? undefined : keysMeantBy(submission),
  };
  const found = await store.records<ProbeRun>('probe', filter, { limit: limit + 1, after: cursor });
  const { items, next } = listingOf(found, limit, ({ time, id }) => [sortTime(time), id]);
  return { items: items.map((record) => runIn(record, now)), next };
}

export async function requireRun(store: Store, id: string, now: number): Promise<ProbeRun> {
  const run = await findRun(store, id, now);
  if (run === null) throw new StagewatchError('not_found', `No probe has the id ${id}.`);
  return run;
}
