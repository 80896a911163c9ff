import type { LogEvent } from '../model/events.js';
import { type JsonObject, textOrNull } from '../model/json.js';
import { submissionKey } from '../model/names.js';
import { parseTimestamp } from '../model/time.js';
import { closeForStatus } from './endings.js';
import type { Ledger } from './ledger.js';
import { publishHeader } from './page-header.js';

/** Takes in a header's fields. One that names a submission starts its page; any other part completes it. */
export function readHeader(ledger: Ledger, event: LogEvent, fields: JsonObject): void {
  const { state } = ledger;
  const id = textOrNull(fields.submission_id);
  if (id !== null) {
    endPage(ledger);
    state.page = {
      key: submissionKey(id),
      fields: { ...event.data },
      firstLine: state.lines,
      logBegan: false,
    };
    state.clock = null;
  }
  if (state.page === null || state.page.logBegan) return;
  if (id === null) Object.assign(state.page.fields, fields);
  const { timestamp } = state.page.fields;
  if (typeof timestamp === 'string') state.clock ??= parseTimestamp(timestamp);
  event.submission = state.page.key;
}

/** A header shows the latest status, which says whether the stages that its log leaves open will end. */
export function closeByHeader(ledger: Ledger): void {
  const { page, runs } = ledger.state;
  if (page === null) return;
  const status = textOrNull(page.fields.status) ?? 'pending';
  for (const run of runs) {
    if (run.key === page.key) closeForStatus(ledger, run, status, null, true);
    else ledger.close(run, "it was seen only on another submission's page");
  }
}

export function endPage(ledger: Ledger): void {
  closeByHeader(ledger);
  publishHeader(ledger);
  ledger.state.page = null;
}
