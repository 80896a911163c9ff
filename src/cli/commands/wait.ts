import * as z from 'zod';
import type { Result } from '../../core/model/summary.js';
import type { Timeline } from '../../core/model/timeline.js';
import { DAY, SECOND } from '../../core/model/units.js';
import { reconcile } from '../../core/timeline/reconcile.js';
import { resultOf } from '../../core/timeline/summary.js';
import { findSubmissionRecord } from '../../query/index.js';
import { checked } from '../asking.js';
import type { Flags } from '../flags.js';
import { CHECK_FAILED, printJson, tell } from '../output.js';
import { poll } from '../polling.js';
import { printTimeline } from './timeline.js';

/** As timeout(1) has it. */
const TIMED_OUT = 124;
const MOST_S = (14 * DAY) / SECOND;

const waitFlags = z.object({
  timeout: z.coerce.number('expected a number of seconds').min(0).max(MOST_S).optional(),
});

export async function wait(id: string, flags: Flags): Promise<void> {
  const { timeout } = checked(waitFlags, flags);
  const stop = timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeout * SECOND));
  const seen: { timeline?: Timeline; result?: Result | null; state?: string } = {};
  await poll(
    flags,
    async (queries) => {
      const record = await findSubmissionRecord(queries.store, id);
      const timeline = record && reconcile(record);
      seen.result = timeline && endOf(timeline);
      const isLast = seen.result !== null || stop?.aborted === true;
      if (record !== null && isLast) seen.timeline = await queries.timelineOf(record);
      const state = stateOf(timeline);
      if (!isLast && state !== seen.state) tell(`Waiting for ${id}: ${state}.`);
      seen.state = state;
      return isLast;
    },
    stop,
  );
  if (seen.timeline !== undefined) await printTimeline(seen.timeline, flags);
  else if (flags.json === true) await printJson(null);
  if (seen.result == null) tell(`stagewatch: The time ran out for ${id}: ${seen.state}.`);
  process.exitCode = seen.result == null ? TIMED_OUT : seen.result === 'failed' ? CHECK_FAILED : 0;
}

/** A gate must not hang on a submission that is over and was never deployed, even if no line says why. */
function endOf(timeline: Timeline): Result | null {
  const isRunning = timeline.runs.some(({ kind, outcome }) => kind === 'deploy' && outcome === 'running');
  const isOver = !isRunning && ['failed', 'torndown'].includes(timeline.submission.status ?? '');
  return resultOf(timeline) ?? (isOver ? 'failed' : null);
}

function stateOf(timeline: Timeline | null): string {
  if (timeline === null) return 'no line has named it yet';
  const stage = timeline.submission.running.at(0)?.stage;
  return stage === undefined ? 'its deploy run has not ended' : `${stage} is running`;
}
