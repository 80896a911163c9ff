import type { LogEvent } from '../model/events.js';
import { keyOfResource, looksLikeSubmission, mayBeCut, submissionKey } from '../model/names.js';
import type { Said, Statement } from '../model/statements.js';
import { SECOND } from '../model/units.js';
import { isRunOf, type Ledger } from './ledger.js';
import { hasEnded, type StageState, UNMEASURED } from './state.js';

/** How far a printed duration may be from the time since its stage's start: a clock's step, or a share of it. */
const [SLACK_S, SLACK_SHARE] = [1, 0.02];

/** What a line means given the runs that are open, where its words alone leave that unsettled. */
export function inContext(ledger: Ledger, event: LogEvent, said: Statement, isLoose: boolean): Statement {
  // Only a user's form leaves the duration out.
  if (said.kind === 'stage_end' && (said.duration_s as number | null) === null) return measured(ledger, said);
  if (isOfOtherProgram(ledger, said)) return { kind: 'unknown' };
  if (!isLoose) return said;
  if (said.kind === 'step' && event.job === null) return asStageEnd(ledger, event.message, said) ?? said;
  return said.kind === 'status' && !isKnownSubject(ledger, said) ? { kind: 'unknown' } : said;
}

function openStages(ledger: Ledger): StageState[] {
  return ledger.runs.flatMap(({ stages }) =>
    stages.filter((stage) => !hasEnded(stage) && stage.startEvent !== null),
  );
}

function secondsSince(ledger: Ledger, { began }: StageState): number | null {
  const { time } = ledger.now;
  return time === null || began.time === null || !ledger.hasTrueTimes ? null : (time - began.time) / SECOND;
}

/** Among namesakes nothing tells whose end it is, so it goes to the oldest and all are in doubt. */
function measured(ledger: Ledger, said: Said<'stage_end'>): Statement {
  const namesakes = openStages(ledger).filter(({ name }) => name === said.stage);
  const running = namesakes.filter(({ closed, failure }) => closed === null && failure === null);
  const candidates = running.length > 0 ? running : namesakes;
  const [oldest] = candidates.toSorted((a, b) => a.began.line - b.began.line);
  if (candidates.length > 1) for (const stage of candidates) stage.isEndGuessed = true;
  const seconds = oldest === undefined ? null : secondsSince(ledger, oldest);
  // Epoch milliseconds in a double are good to the microsecond.
  return { ...said, duration_s: seconds === null ? UNMEASURED : Math.max(0, Number(seconds.toFixed(6))) };
}

/** A reworded end line names an open stage, and gives the time since its start. Without times it must say "stage". */
function asStageEnd(ledger: Ledger, text: string, { duration_s }: Said<'step'>): Statement | null {
  const words = text.split(/[^\w-]+/);
  const stage = openStages(ledger).find((open) => {
    if (!words.includes(open.name)) return false;
    const seconds = secondsSince(ledger, open);
    if (seconds === null) return words[words.indexOf(open.name) - 1]?.toLowerCase() === 'stage';
    return Math.abs(seconds - duration_s) <= Math.max(SLACK_S, SLACK_SHARE * duration_s);
  });
  return stage === undefined ? null : { kind: 'stage_end', stage: stage.name, duration_s };
}

/** Any scheduler may say "Job backup completed". So a job that is not named after a submission counts only in a log that has a run. */
function isOfOtherProgram({ owner, state }: Ledger, said: Statement): boolean {
  if (said.kind !== 'job_start' && said.kind !== 'job_wait' && said.kind !== 'job_end') return false;
  if (owner !== null || state.runs.length > 0) return false;
  const key = keyOfResource(said.job);
  return key === submissionKey(said.job) && !looksLikeSubmission(key) && !mayBeCut(key);
}

/** Any program may say "X status is now Y". */
function isKnownSubject(ledger: Ledger, { submission_id }: Said<'status'>): boolean {
  const key = submissionKey(submission_id ?? '');
  return key === ledger.owner || ledger.state.runs.some((run) => isRunOf(run, key));
}
