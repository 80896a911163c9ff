import { causeIn, hintedIn, isHarmless, rootErrorOf } from '../causes/classify.js';
import { ANNOUNCES_TRACEBACK, HARMLESS_HEADING, RETRY } from '../causes/not-causes.js';
import type { CauseRow } from '../causes/table.js';
import { LIMITS } from '../model/limits.js';
import type { Entry, Origin } from '../model/lines.js';
import type { Kind, Statement } from '../model/statements.js';

// A line means more once its writer is known: a job or a model server may state an error in any words.

/** A warning, or a line that healthy starts print before a traceback. */
export interface Heading {
  isHarmless: boolean;
  time: number | null;
}

const OUTPUT: Statement = { kind: 'server', phase: 'output' };
/** What a predictor's line can say. One that sounds like the pipeline's is only its output. */
const OF_PREDICTORS = new Set<Kind>([
  'server',
  'step',
  'traceback',
  'exception',
  'progress',
  'custom',
  'noise',
]);
const FROM_SOURCE = new Set<Kind>(['gap', 'pod_status', 'cluster_event']);

/** TGI's and Uvicorn's words, which mean this much only in a predictor. */
const IS_READY = /^(?:Connected$|Uvicorn running on )/;

const LEVEL =
  /\b(?:DEBUG|INFO|WARN|ERROR|CRITICAL|FATAL)|\b[IWEF](?=\d{4} \d\d:)|(?<=\[)(?:debug|info|warn|error|critical)/g;
/** How programs without a logger begin an error. */
const STATED_ERROR =
  /^(?:[\w.-]{1,60}(?: \w{1,20})?: )?(?:error|fatal)(?: error)?: |^panic: |^curl: \(\d+\) |^thread '[^']*' panicked/i;
/** How a runtime, a shell and Python say that a program cannot be started. */
const CANNOT_START =
  /^exec \S+: |^\S{0,80}\b(?:(?:ba)?sh|python[\d.]*): .{0,300}(?:not found|No such file|No module named|Permission denied)/;
/** Every built-in cause has one of these, and few other lines do. */
const SOUNDS_BAD =
  /error|fail|fault|kill|died|dead|abort|denied|memory|\bnot?\b|n't|terminate|SIG[A-Z]|xid|exceed|invalid|unsupported|unable|missing|dumped|refused|corrupt|reset by|giv(?:e|ing) up|gave up/i;
const SAYS_IT_FAILED = /\b(?:error|fatal|failed)\b/i;
const SOUNDS_LIKE_WARNING = /Warning\b|^\W{0,2}warn|\[(?:[WI]\d{0,4} |warn|info)|NCCL INFO/i;
/** Settings and requests are printed whole, and may hold any words. */
const ECHO = /^(?:\w{1,40}=)?(?:\w{1,40}\((?!\): )|\[*[{("'])|\bprompt\b/;

export type Level = 'error' | 'warning' | 'info' | null;

/** What stands before the line's words, without what the pipeline put before it when it relayed the line. */
export function ownPrefixOf({ text, body, job }: Entry): string {
  const prefix = text.slice(0, text.length - body.length);
  return job === null ? prefix : prefix.slice(prefix.indexOf(`${job}:`) + 1);
}

/** As the program itself printed it. A collector's level is no guide, since some call all of stderr an error. */
export function ownLevelOf(entry: Entry): Level {
  const printed =
    ownPrefixOf(entry).match(LEVEL)?.at(-1) ?? (entry.original === undefined ? '' : entry.level);
  const initial = printed?.charAt(0).toLowerCase() ?? '';
  return initial === '' ? null : initial === 'w' ? 'warning' : 'ecf'.includes(initial) ? 'error' : 'info';
}

export function headingOf(entry: Entry, before: Heading | null): Heading | null {
  if (entry.body === '') return before;
  if (entry.statement.kind !== 'unknown' && entry.statement.kind !== 'header') return null;
  const text = entry.body.slice(0, LIMITS.quotedChars);
  // Only times tell a retry's own traceback from that of the error which ends the program later.
  const harmless = HARMLESS_HEADING.test(text) || (entry.time !== null && RETRY.test(text));
  const isHeading = harmless || (entry.level === 'warning' && ANNOUNCES_TRACEBACK.test(text));
  return isHeading ? { isHarmless: harmless, time: entry.time } : null;
}

export function statementOfWork(
  entry: Entry,
  said: Statement,
  { role, job }: Origin,
  ownCauses: readonly CauseRow[],
): Statement {
  if (FROM_SOURCE.has(said.kind)) return said;
  if (role === 'sidecar') return OUTPUT;
  const isOfWork = role === 'predictor' || job !== undefined || entry.job !== null;
  if (said.kind === 'pipeline_error' && !isOfWork) {
    const root = rootErrorOf(said.error ?? '', ownCauses);
    return root.custom === undefined ? said : { ...said, root };
  }
  const other = role === 'predictor' ? OUTPUT : said;
  if (said.kind === 'exception') {
    if (isOfWork && (isHarmless(entry.body) || ownLevelOf(entry) === 'warning'))
      return role === 'predictor' ? OUTPUT : { kind: 'traceback', part: 'ignored' };
    return { ...said, root: rootErrorOf(entry.body.replace(/^[|+ ]+/, ''), ownCauses) };
  }
  const isFreeText =
    said.kind === 'unknown' ||
    (role === 'predictor' && (entry.loose === true || !OF_PREDICTORS.has(said.kind)));
  if (!isFreeText) return said;
  if (role === 'predictor' && IS_READY.test(entry.body)) return { kind: 'server', phase: 'ready' };
  if (!statesError(entry, isOfWork, ownCauses)) return other;
  return {
    kind: 'exception',
    type: 'Error',
    text: entry.body.replace(/^Error: /, ''),
    root: rootErrorOf(entry.body, ownCauses),
  };
}

/** The pipeline logs errors of many kinds and carries on, so only those with a known cause count there. */
function statesError(entry: Entry, isOfWork: boolean, ownCauses: readonly CauseRow[]): boolean {
  if (!isOfWork && entry.level !== 'error' && entry.level !== 'critical') return false;
  const text = entry.body.slice(0, LIMITS.quotedChars);
  const level = ownLevelOf(entry);
  if (level === 'info' || level === 'warning') return false;
  if (causeIn(text, ownCauses) !== null) return true;
  if (isOfWork && (level === 'error' || STATED_ERROR.test(text) || CANNOT_START.test(text)))
    return !isHarmless(text);
  if (!SOUNDS_BAD.test(text) || SOUNDS_LIKE_WARNING.test(text) || ECHO.test(text) || isHarmless(text))
    return false;
  const cause = causeIn(text)?.cause;
  if (cause === undefined)
    return isOfWork && SAYS_IT_FAILED.test(text) && !text.includes('NCCL WARN') && hintedIn(text) !== null;
  return isOfWork || cause !== 'network';
}
