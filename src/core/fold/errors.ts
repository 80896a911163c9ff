import { type EventRef, type LogEvent, refOf } from '../model/events.js';
import { LIMITS, quoted } from '../model/limits.js';
import type { Said } from '../model/statements.js';
import { isRunOf, type Ledger } from './ledger.js';
import { keepQuote } from './quotes.js';
import { hasEnded, type Spot, type Stray } from './state.js';

const MOST_STRAYS = 10;
/** A status that is further from an error than this, as a cost, has nothing to do with it. */
const FURTHEST_STRAY = 4;

/** A traceback grows line by line, so it replaces what its event said before. */
export function recordError(
  { stage }: Spot,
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

export function keepStray({ state, now }: Ledger, event: LogEvent, said: Stray['said']): void {
  const others = state.strays.filter((stray) => stray.event[0] !== event.id).slice(1 - MOST_STRAYS);
  state.strays = [...others, { event: refOf(event), at: now, said }];
}

/** A submission has failed, so the errors just before that were those of the stage that it was in. */
export function claimStrays(ledger: Ledger, key: string): void {
  const spot = ledger.lastStages.findLast(
    ({ run, stage }) => run.kind === 'deploy' && isRunOf(run, key) && !hasEnded(stage),
  );
  if (spot === undefined) return;
  for (const { event, at, said } of ledger.state.strays.splice(0)) {
    if (ledger.waitCost(at) > FURTHEST_STRAY) continue;
    if (said.kind === 'exception') recordError(spot, event, said);
    else spot.stage.failure ??= quoted(said.error);
    ledger.adopt(event, spot);
    ledger.touch(spot.run);
  }
}
