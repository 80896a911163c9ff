import { LIMITS } from '../model/limits.js';
import type { ObservationOf, SeenCheck, SeenStage } from '../model/observations.js';
import { isoTime } from '../model/time.js';
import type { Attribution, Outcome, Step } from '../model/timeline.js';
import { stressFigures } from '../stats/stress-figures.js';
import { barRecord } from './bars.js';
import { stagesOf } from './stages-of-run.js';
import { hasEnded, type RunState, type StageState, UNMEASURED } from './state.js';
import { divideIntoChecks, isSummary, requestsIn, tellsOfFailure } from './stress-checks.js';

/** What an open run amounts to so far. */
export function runObservation(
  run: RunState,
): Pick<ObservationOf<'run'>, 'type' | 'kind' | 'ended' | 'stages'> {
  return {
    type: 'run',
    kind: run.kind,
    ended: run.ended,
    stages: stagesOf(run).map((stage) => seenStage(run, stage)),
  };
}

function seenStage(run: RunState, stage: StageState): SeenStage {
  const outcome = outcomeOf(stage);
  const attribution = attributionOf(run, stage);
  return {
    name: stage.name,
    outcome,
    reason: outcome === 'failed' ? stage.failure : outcome === 'unfinished' ? stage.closed : null,
    start: stage.duration_s === UNMEASURED && stage.startEvent === null ? null : isoTime(stage.start),
    end: isoTime(stage.end ?? stage.failedAt),
    duration_s: stage.duration_s === UNMEASURED ? null : stage.duration_s,
    last_seen: isoTime(stage.last.time),
    time_source: stage.observed ? 'observed' : 'estimated',
    attribution,
    implied: stage.implied,
    retries: stage.retries,
    resource: stage.resource,
    steps: stepsOf(stage, outcome),
    errors: [...stage.errors],
    commands: [...stage.commands],
    id: stage.id,
    quotes: [...stage.quotes],
    joined: stage.midRun || (stage.startEvent === null && stage.role !== 'job'),
    bars: stage.bars.map((bar) => barRecord(bar, stage.name === '' ? null : stage.name)),
    checks: checksOf(stage, attribution),
    metadata: { ...stage.metadata },
  };
}

function outcomeOf(stage: StageState): Outcome {
  if (stage.failure !== null) return 'failed';
  if (hasEnded(stage) || stage.exited) return 'succeeded';
  return stage.closed === null ? 'running' : 'unfinished';
}

function attributionOf(run: RunState, stage: StageState): Attribution {
  if (stage.doubtful || stage.isEndGuessed === true || run.rivals.length > 0) return 'doubtful';
  return stage.pinned && run.named ? 'named' : 'inferred';
}

function stepsOf(stage: StageState, stageOutcome: Outcome): Step[] {
  const stillOpen = stageOutcome === 'succeeded' && !stage.exited ? 'unfinished' : stageOutcome;
  return stage.steps.map(({ name, outcome, start, end, duration_s }) => ({
    name,
    parent: null,
    outcome: outcome === 'running' ? stillOpen : outcome,
    start: isoTime(start),
    end: isoTime(end),
    duration_s,
  }));
}

function checksOf(stage: StageState, attribution: Attribution): SeenCheck[] {
  return divideIntoChecks(stage.stress).map((lines) => {
    const printed = new Map(lines.filter(isSummary).map(({ figure, value }) => [figure, value]));
    const figures = stressFigures(requestsIn(lines), printed);
    const isUnsure = figures.summary !== 'matches' && lines.some(({ owners }) => owners.length > 0);
    const failures = lines.filter(tellsOfFailure);
    const candidates = [...new Set(failures.flatMap((line) => line.candidates ?? []))].sort();
    return {
      source: 'log',
      time: isoTime(lines[0]?.at.time ?? stage.start),
      attribution: isUnsure ? 'doubtful' : attribution,
      ...figures,
      ...(candidates.length > 0 && {
        undecided: { candidates, wholly: failures.every((line) => line.candidates !== undefined) },
      }),
      quotes: failures
        .slice(0, LIMITS.quotes)
        .map(({ event, at, text = '' }) => ({ event: event[0], time: isoTime(at.time), text })),
    };
  });
}
