import { textOrNull } from '../model/json.js';
import { lifeCycleRank } from '../model/life-cycle.js';
import type { Ledger } from './ledger.js';
import type { RunState } from './state.js';

/** The header of the copy with the longer log wins, and then the one whose status is further on. */
export function publishHeader({ state, output }: Ledger): void {
  if (state.page === null) return;
  const { key, fields, firstLine } = state.page;
  const revision = 8 * (state.lines - firstLine) + lifeCycleRank(textOrNull(fields.status));
  output.observe?.({
    type: 'header',
    id: `${state.stream}:header`,
    stream: state.stream,
    key,
    revision,
    fields: { ...fields },
  });
}

/** Another submission's deployment has begun. After the page's own, that is a log that was appended to it. */
export function leavePageIfOver(ledger: Ledger, foreign: RunState): void {
  const { page, runs } = ledger.state;
  const own = runs.filter((run) => run !== foreign && run.key === page?.key && run.kind === 'deploy');
  if (page === null || !own.every((run) => run.ended)) return;
  publishHeader(ledger);
  ledger.state.page = null;
}
