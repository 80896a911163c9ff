import { type LogEvent, refOf } from '../model/events.js';
import type { Ledger } from './ledger.js';
import type { Preamble, Spot } from './state.js';

const MOST_WAITING = 500;
const STALE_MS = 60_000;

/** Keeps a line such as `run pipeline %s` until the stage that it heralds starts. */
export function notePreamble(
  ledger: Ledger,
  event: LogEvent,
  type: Preamble['type'],
  names: string | null,
): void {
  const { state, now, tag } = ledger;
  event.submission = ledger.owner;
  state.heraldsRuns ||= type === 'run';
  const isFresh = ({ at }: Preamble): boolean =>
    !ledger.hasTrueTimes || (now.time ?? 0) - (at.time ?? 0) < STALE_MS;
  while (
    state.preamble[0] !== undefined &&
    (state.preamble.length >= MOST_WAITING || !isFresh(state.preamble[0]))
  ) {
    state.preamble.shift();
  }
  state.preamble.push({ type, event: refOf(event), at: now, tag, submission: event.submission, names });
}

/** Gives a stage the oldest waiting line of each type. Returns the submission that they name, if surely. */
export function claimPreamble(ledger: Ledger, spot: Spot): string | null {
  const opensRun = spot.run.stages[0] === spot.stage;
  const { preamble } = ledger.state;
  const heralds = preamble.filter(({ type, tag }) => type === 'run' && tag === ledger.tag);
  for (const type of opensRun ? ['handler', 'run', 'stage'] : ['stage']) {
    const index = preamble.findIndex((line) => line.type === type && line.tag === ledger.tag);
    const [line] = index === -1 ? [] : preamble.splice(index, 1);
    const isSettled = spot.stage.pinned && line?.submission === spot.run.key;
    if (line !== undefined && !isSettled) ledger.adopt(line.event, spot);
  }
  return opensRun && heralds.length === 1 ? (heralds[0]?.names ?? null) : null;
}
