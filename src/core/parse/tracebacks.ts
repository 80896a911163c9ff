import type { Entry } from '../model/lines.js';
import type { Said } from '../model/statements.js';

/** A Python traceback, as far as it has been printed. */
export interface Traceback {
  expects: 'stack' | 'message' | 'next_traceback';
  /** The exception that was raised last, with the one that began it all as its root cause. */
  exception: Said<'exception'> | null;
  isGroup: boolean;
  messageLines: number;
  lastTime: number | null;
}

/** An exception's message may span lines and has no end marker, so these limits end it. */
const MOST_MESSAGE_LINES = 5;
const MESSAGE_PAUSE_MS = 50;

const ANY_EXCEPTION = /^((?:\w+\.)*[A-Z]\w*)(?:: +([^]*))?$/;

export function newTraceback({ time }: Entry): Traceback {
  return { expects: 'stack', exception: null, isGroup: false, messageLines: 0, lastTime: time };
}

/** Takes the entry into the traceback if it is part of it. */
export function extendTraceback(traceback: Traceback, entry: Entry): boolean {
  const taken = take(traceback, entry);
  if (taken) traceback.lastTime = entry.time;
  return taken;
}

function take(traceback: Traceback, entry: Entry): boolean {
  const { statement, body, text } = entry;
  if (statement.kind === 'traceback') {
    if (statement.part === 'start' && traceback.expects === 'message' && !traceback.isGroup) return false;
    traceback.isGroup ||= statement.part === 'border';
    const isOver = statement.part === 'border' && !/\d/.test(body);
    traceback.expects = statement.part === 'link' ? 'next_traceback' : isOver ? 'message' : 'stack';
    if (isOver) traceback.messageLines = MOST_MESSAGE_LINES;
    return true;
  }

  // Blank lines surround the sentence that links two tracebacks, and may still carry a prefix or a margin.
  if (body === '' || body === '|') return true;
  const isFreeText = statement.kind === 'unknown' || statement.kind === 'header';
  if (traceback.expects === 'message') return isFreeText && continuesMessage(traceback, entry);
  if (traceback.expects === 'next_traceback') return false;

  const isSource = /(?:^| {3})\s$/.test(text.slice(0, -body.length).slice(-4)) && !body.startsWith('|');
  const [, type, message = ''] = isFreeText && !isSource ? (ANY_EXCEPTION.exec(body) ?? []) : [];
  if (statement.kind === 'exception' && !isSource) raise(traceback, statement.type, statement.text);
  else if (type !== undefined) raise(traceback, type, message);
  else return isFreeText || isSource;
  return true;
}

function continuesMessage(traceback: Traceback, { time, afterBlank }: Entry): boolean {
  const paused = time !== null && traceback.lastTime !== null && time - traceback.lastTime > MESSAGE_PAUSE_MS;
  return afterBlank !== true && !paused && traceback.messageLines++ < MOST_MESSAGE_LINES;
}

function raise(traceback: Traceback, type: string, text: string): void {
  const raised = text === '' ? type : `${type}: ${text}`;
  const earlier = traceback.exception;
  traceback.expects = 'message';
  traceback.messageLines = 0;
  if (earlier === null || !traceback.isGroup) {
    traceback.exception = { kind: 'exception', type, text, root_cause: earlier?.root_cause ?? raised };
  } else if (earlier.root_cause?.startsWith(earlier.type) === true) {
    // A group is printed before its members, and the first of them says what went wrong.
    traceback.exception = { ...earlier, root_cause: raised };
  }
}
