import type { EventRef, LogEvent } from '../model/events.js';
import { blamesGpu } from '../model/gpu-errors.js';
import { LIMITS } from '../model/limits.js';
import type { Kind } from '../model/statements.js';
import { firstLine } from '../model/wording.js';
import type { StageState } from './state.js';

const TROUBLE = new Set<Kind>(['retry', 'service_timeout', 'pipeline_error', 'pod_status']);

export function tellsOfTrouble({ kind, message }: LogEvent, stage: StageState): boolean {
  if (kind === 'unknown') return blamesGpu(message.slice(0, LIMITS.quoteChars));
  return TROUBLE.has(kind) || (kind === 'job_end' && stage.failure !== null);
}

/** Keeps a stage's latest such lines. A traceback grows, so it replaces what its event said before. */
export function keepQuote(stage: StageState, [event, time]: EventRef, text: string): void {
  const others = stage.quotes.filter((quote) => quote.event !== event).slice(1 - LIMITS.quotes);
  stage.quotes = [...others, { event, time, text: firstLine(text, LIMITS.quoteChars) }];
}
