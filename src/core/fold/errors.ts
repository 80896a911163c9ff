import type { EventRef } from '../model/events.js';
import { LIMITS, quoted } from '../model/limits.js';
import type { Quote } from '../model/observations.js';
import type { Said } from '../model/statements.js';
import { keepQuote } from './quotes.js';
import { type Moment, setFailure, type StageState, type Stray } from './state.js';

const CLEAN_UP = 'clean up pipeline due to error=';

/** A traceback grows line by line, so it replaces what its event said before. */
export function recordError(
  stage: StageState,
  [event, time]: EventRef,
  { type, text, root_cause, root }: Said<'exception'>,
): void {
  const others = stage.errors.filter((error) => error.event !== event).slice(1 - LIMITS.itemsPerStage);
  stage.errors = [
    ...others,
    { event, type, text: quoted(text), root_cause: quoted(root_cause ?? null), time, ...(root && { root }) },
  ];
  keepQuote(stage, [event, time], text === '' ? type : `${type}: ${text}`);
}

/** `clean up pipeline due to error=...` */
export function recordCleanUp(stage: StageState, error: string | null, at: Moment): void {
  if (stage.failure === null) setFailure(stage, quoted(error) ?? 'the pipeline reported an error', at);
}

export function isCleanUp({ text }: Quote): boolean {
  return text.includes(CLEAN_UP);
}

/** An error that went by before it was known whose it is. */
export function recordStray(stage: StageState, { event, at, said, contested }: Stray): void {
  stage.doubtful ||= contested === true;
  if (said.kind === 'exception') {
    recordError(stage, event, said);
    return;
  }
  recordCleanUp(stage, said.error, at);
  keepQuote(stage, event, `${CLEAN_UP}${said.error ?? '%s'}`);
}
