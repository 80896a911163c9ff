import type { LogEvent } from '../model/events.js';
import { LIMITS, quoted } from '../model/limits.js';
import type { Origin } from '../model/lines.js';
import type { Statement } from '../model/statements.js';
import { firstLine } from '../model/wording.js';
import type { Ledger } from './ledger.js';

/** What an event says of its submission by itself, outside any run. */
export function observeEvent(ledger: Ledger, origin: Origin, event: LogEvent, said: Statement): void {
  const { observe } = ledger.output;
  const { id, stream, submission: key, time } = event;
  if (observe === undefined || key === null) return;

  // A later copy may finish a line that was cut.
  const identity = { id, stream, key, revision: event.message.length };
  const when = { time, time_source: event.time_source ?? 'estimated' };
  if (said.kind === 'status') {
    const change = { status: said.status, reason: quoted(said.reason), ...when };
    observe({ type: 'status', ...identity, submission_id: said.submission_id, change });
  } else if (said.kind === 'request_failure' && said.submission_id !== null) {
    const failure = { url: quoted(said.url), reason: quoted(said.reason), ...when };
    observe({
      type: 'request_failure',
      ...identity,
      submission_id: said.submission_id,
      failure,
      text: firstLine(event.message, LIMITS.quoteChars),
      pod: event.pod?.name ?? null,
    });
  }

  // Labels describe the pod's own submission, not the others that its lines may mention.
  const isOwn =
    key === ledger.tag || (origin.job !== undefined && origin.metadata !== undefined && event.stage !== null);
  if (!isOwn || ledger.state.labelled === key) return;
  ledger.state.labelled = key;
  const submission_id = event.tag?.includes('_') === true ? event.tag : null;
  observe({
    type: 'labels',
    id: `${stream}:labels`,
    stream,
    key,
    revision: 0,
    submission_id,
    fields: origin.metadata ?? {},
  });
}
