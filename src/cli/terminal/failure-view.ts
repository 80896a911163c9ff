import { type Owner, spokenCause } from '../../core/model/causes.js';
import type { Failure } from '../../core/model/timeline.js';
import { printable } from '../../runtime/printable.js';
import { moment, type Screen, wrapped } from './text.js';

const MOST_LINES = 12;
const OWNERS: Record<Owner, string> = {
  submitter: ' The submitter can mend it.',
  platform: ' The platform can mend it.',
  unknown: '',
};

/** `isStored`: whether the `events` command can show its line. */
export function failureView(
  { cause, owner, stage, text, event, time, attribution, advice }: Failure,
  isStored: boolean,
  { paint, width }: Screen,
): string[] {
  const within = (words: string): string[] => wrapped(printable(words), width - 6);
  const doubt = attribution === 'doubtful' ? " It may be another submission's." : '';
  const error = text.split('\n').flatMap(within);
  const more = error.length > MOST_LINES ? [`(${error.length - MOST_LINES} more lines are in --json)`] : [];
  const place =
    isStored && event !== null
      ? `Its line: stagewatch events --start ${quotedForShell(event)} --limit 20`
      : time && `Its line is at ${moment(time)} UTC.`;
  return [
    ...within(`${stage || 'The pipeline'} failed: ${spokenCause(cause)}.${OWNERS[owner]}${doubt}`).map(
      (line, at) => paint('bold', paint('red', `  ${at === 0 ? '✗' : ' '} ${line}`)),
    ),
    ...[...error.slice(0, MOST_LINES), ...more].map((line) => `    ${paint('dim', '│')} ${line}`),
    ...(advice === null ? [] : within(advice)).map((line) => `    ${line}`),
    ...(place === null ? [] : [paint('dim', `    ${printable(place)}`)]),
  ];
}

/** A pushed stream's name is its sender's choice. */
function quotedForShell(word: string): string {
  return /^[\w:.-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
