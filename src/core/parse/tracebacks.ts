import { isHarmless, mostTelling, rootErrorOf } from '../causes/classify.js';
import type { CauseRow } from '../causes/table.js';
import type { RootError } from '../model/causes.js';
import { LIMITS } from '../model/limits.js';
import type { Entry } from '../model/lines.js';
import type { Said } from '../model/statements.js';
import { type Heading, ownLevelOf, ownPrefixOf } from './work-output.js';

/** A Python traceback, or an error without one, as far as it has been printed. Older checkpoints lack the optional fields. */
export interface Traceback {
  expects: 'stack' | 'message' | 'next_traceback';
  /** The exception that was raised last, with the one that began it all as its root cause. */
  exception: Said<'exception'> | null;
  isGroup: boolean;
  messageLines: number;
  lastTime: number | null;
  /** The message that is being printed, and the prefix of its first line. */
  message?: { text: string; prefix: string };
  /** The most telling of the exceptions before that one. */
  earlier?: RootError | undefined;
  /** A job or a model server printed it. Nothing else shares their lines, so a message may be longer. */
  isOfWork?: boolean;
  /** It has no stack, so a stack that follows is another event. */
  isBare?: boolean;
  isHarmless?: boolean;
  isUnderWarning?: boolean;
  /** The `assert` in the latest frame. */
  assertion?: string | undefined;
}

/** An exception's message may span lines and has no end marker, so these limits end it. */
const MOST_MESSAGE_LINES = 5;
const MOST_WORK_MESSAGE_LINES = 40;
const MESSAGE_PAUSE_MS = 50;

const ANY_EXCEPTION = /^((?:\w+\.)*_?[A-Z]\w*|(?:\w+\.)+\w*(?:error|timeout))(?:\(\w+\))?(?:: +([^]*))?$/;

export function newTraceback(
  entry: Entry,
  said: Said<'traceback' | 'exception'>,
  heading: Heading | null,
  isOfWork: boolean,
): Traceback {
  const common = { isGroup: false, messageLines: 0, lastTime: entry.time, isOfWork };
  if (said.kind === 'exception') {
    const message = { text: said.root?.text ?? entry.body, prefix: prefixOf(entry) };
    return { ...common, expects: 'message', exception: said, message, isBare: true };
  }
  const above = heading === null || hasPaused(heading.time, entry.time) ? null : heading;
  return {
    ...common,
    expects: said.part === 'ignored' && entry.statement.kind === 'exception' ? 'next_traceback' : 'stack',
    exception: null,
    isHarmless:
      said.part === 'ignored' ||
      (isOfWork && (above?.isHarmless === true || ownLevelOf(entry) === 'warning')),
    isUnderWarning: isOfWork && above !== null,
  };
}

/** Takes the entry into the traceback if it is part of it. */
export function extendTraceback(traceback: Traceback, entry: Entry, ownCauses: readonly CauseRow[]): boolean {
  const before = traceback.message;
  if (!take(traceback, entry)) return false;
  traceback.lastTime = entry.time;
  const { exception, message, earlier, isUnderWarning } = traceback;
  if (exception === null || message === undefined || message === before) return true;
  // TGI ends a shard's output with its rank.
  const latest = rootErrorOf(message.text.replace(/\s+rank=\d+$/, ''), ownCauses);
  if (isUnderWarning === true) latest.isUnderWarning = true;
  // A group is printed before its members, and they say what went wrong.
  const isGroupItself = /^\S*ExceptionGroup\b/.test(earlier?.text ?? '');
  const root = mostTelling(
    earlier === undefined || isGroupItself ? [latest] : [earlier, latest],
    (each) => each,
  );
  traceback.exception = { ...exception, ...(root && { root }) };
  return true;
}

function take(traceback: Traceback, entry: Entry): boolean {
  const { statement, body, text } = entry;
  if (statement.kind === 'traceback') {
    if (statement.part === 'ignored' || traceback.isBare === true) return false;
    if (statement.part === 'start' && traceback.expects === 'message' && !traceback.isGroup) return false;
    traceback.assertion = undefined;
    traceback.isGroup ||= statement.part === 'border';
    const isOver = statement.part === 'border' && !/\d/.test(body);
    traceback.expects = statement.part === 'link' ? 'next_traceback' : isOver ? 'message' : 'stack';
    if (isOver) traceback.messageLines = MOST_WORK_MESSAGE_LINES;
    return true;
  }

  // Blank lines surround the sentence that links two tracebacks, and may still carry a prefix or a margin.
  if (body === '' || body === '|') return true;
  const isFreeText = statement.kind === 'unknown' || statement.kind === 'header';
  if (traceback.expects === 'message')
    return (isFreeText || entry.loose === true) && continuesMessage(traceback, entry);
  if (traceback.expects === 'next_traceback') return false;

  const isSource = /(?:^| {3})\s$/.test(text.slice(0, -body.length).slice(-4)) && !body.startsWith('|');
  const [, type, message = ''] = isFreeText && !isSource ? (ANY_EXCEPTION.exec(body) ?? []) : [];
  if (body.startsWith('assert ')) traceback.assertion = body.slice(0, LIMITS.quoteChars);
  if (statement.kind === 'exception' && !isSource) raise(traceback, statement.type, statement.text, entry);
  else if (type !== undefined) raise(traceback, type, message, entry);
  // A stack that no exception ends, such as that of a crash, must not swallow what is printed later.
  else
    return (
      isSource ||
      (isFreeText && !(traceback.isOfWork === true && hasPaused(traceback.lastTime, entry.time, 1000)))
    );
  return true;
}

function hasPaused(since: number | null, time: number | null, longestMs: number = MESSAGE_PAUSE_MS): boolean {
  return since !== null && time !== null && time - since > longestMs;
}

/** The same on every line of one log record. */
function prefixOf(entry: Entry): string {
  return ownPrefixOf(entry)
    .replace(/\d\d:\d\d:\d\d[.,\d]*/, '')
    .trim();
}

function continuesMessage(traceback: Traceback, entry: Entry): boolean {
  const { message, isOfWork = false, isHarmless: isIgnored = false } = traceback;
  if (hasPaused(traceback.lastTime, entry.time) || (entry.afterBlank === true && (!isOfWork || isIgnored)))
    return false;
  if (traceback.messageLines >= (isOfWork ? MOST_WORK_MESSAGE_LINES : MOST_MESSAGE_LINES)) return false;
  const isOtherRecord = ownLevelOf(entry) !== null || /\d-\d\d-\d\d/.test(ownPrefixOf(entry));
  if (isOfWork && ((isOtherRecord && prefixOf(entry) !== message?.prefix) || isHarmless(entry.body)))
    return false;
  traceback.messageLines++;
  if (message !== undefined && (isOfWork || !isOtherRecord))
    traceback.message = { ...message, text: `${message.text}\n${entry.body}` };
  return true;
}

function raise(traceback: Traceback, type: string, text: string, entry: Entry): void {
  const raised = text === '' ? type : `${type}: ${text}`;
  const earlier = traceback.exception;
  traceback.expects = 'message';
  traceback.messageLines = 0;
  traceback.earlier = earlier?.root;
  // An assertion without a message says nothing but its condition.
  const { assertion } = traceback;
  const said = raised === 'AssertionError' && assertion !== undefined ? `${raised}: ${assertion}` : raised;
  traceback.message = { text: said, prefix: prefixOf(entry) };
  traceback.isHarmless ||= earlier === null && /Python is likely shutting down/.test(text);
  if (earlier === null || !traceback.isGroup) {
    traceback.exception = { kind: 'exception', type, text, root_cause: earlier?.root_cause ?? raised };
  } else if (earlier.root_cause?.startsWith(earlier.type) === true) {
    // A group is printed before its members, and the first of them says what went wrong.
    traceback.exception = { ...earlier, root_cause: raised };
  }
}
