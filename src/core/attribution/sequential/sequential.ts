import { closeForStatus } from '../../fold/endings.js';
import { isRunOf, type Ledger } from '../../fold/ledger.js';
import { claimPreamble } from '../../fold/preamble.js';
import type { Role } from '../../fold/stage-names.js';
import { isInTrouble, type RunState, type Spot, type StressLine } from '../../fold/state.js';
import { type LogEvent, refOf } from '../../model/events.js';
import type { Said } from '../../model/statements.js';
import { stageNamedIn } from '../named-in-text.js';
import { roleCost, type Strategy, type Work } from '../strategy.js';
import { distanceCost } from './distance.js';
import { claimFinished, confirmDeployment, endRun } from './endings.js';
import { findOrImplyStage, findStage, nearestStage } from './work.js';
import { linkStage } from './linking.js';
import { endStage } from './pairing.js';
import { addStressLine } from './stress.js';

const UNTROUBLED_COST = 3;

/** For a log that tells one thing after another: a page, one submission's lines, or a log without true times. */
export class Sequential implements Strategy {
  constructor(private readonly ledger: Ledger) {}

  herald(): void {
    // The name waits in the preamble for the next run.
  }

  startStage(event: LogEvent, name: string): Spot {
    const { ledger } = this;
    const spot = linkStage(ledger, event.id, name, ledger.now);
    spot.stage.startEvent = refOf(event);
    const named = claimPreamble(ledger, spot);
    if (named !== null && !spot.run.named) ledger.pin(spot, named);
    return spot;
  }

  runsOf(key: string): RunState[] {
    return this.ledger.state.runs.filter((run) => isRunOf(run, key));
  }

  endStage(event: LogEvent, said: Said<'stage_end'>): Spot {
    return endStage(this.ledger, event, said);
  }

  stageOfWork(event: LogEvent, work: Work): Spot {
    return findOrImplyStage(this.ledger, event, work);
  }

  stageOfChore(_: LogEvent, work: Work): Spot | null {
    return findStage(this.ledger, work);
  }

  likelyStage(role: Role | null, costOf: (spot: Spot) => number = () => 0): Spot | null {
    return nearestStage(
      this.ledger,
      (spot) => costOf(spot) + (role === null ? 0 : roleCost(spot.stage.role, role)),
    );
  }

  addStressLine(event: LogEvent, line: StressLine): Spot {
    return addStressLine(this.ledger, event, line);
  }

  stageOfError(event: LogEvent, text: string): Spot | null {
    const { ledger } = this;
    const spot = this.stageOfRetry(text);
    return spot ?? (ledger.owner === null ? null : ledger.holderOf(event.id, ledger.owner));
  }

  stageOfRetry(reason: string): Spot | null {
    const { ledger } = this;
    const cost = ({ stage }: Spot): number =>
      isInTrouble(stage) ? distanceCost(stage.last, ledger.now) / 2 : UNTROUBLED_COST;
    return stageNamedIn(ledger, reason) ?? nearestStage(ledger, cost);
  }

  endRun(): Spot | null {
    return endRun(this.ledger);
  }

  applyStatus(_: LogEvent, key: string, { status, reason }: Said<'status'>): void {
    const { ledger } = this;
    if (status === 'deployed') confirmDeployment(ledger, key);
    if (status === 'inactive') claimFinished(ledger, key, 'score');
    if (status === 'torndown') claimFinished(ledger, key, 'teardown');
    for (const run of this.runsOf(key)) closeForStatus(ledger, run, status, reason, !ledger.hasTrueTimes);
  }
}
