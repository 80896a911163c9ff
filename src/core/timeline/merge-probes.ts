import { compareText } from '../model/collections.js';
import type { ObservationOf, SeenCheck, SeenStage } from '../model/observations.js';
import { referenceTo } from '../model/stage-references.js';
import type { MeasuredCheck, Measurement, StageReference, StressCheck } from '../model/timeline.js';
import { HOUR, SECOND } from '../model/units.js';

export interface Probed {
  result: Measurement;
  /** The same check as it was read from the log that it was printed to. */
  printed: SeenCheck | null;
}

const LATENCIES_COMPARED = 20;
/** How far a line's time may be from ours: clocks differ, and an estimate is rough. */
const SLACK_MS = { observed: 5 * SECOND, estimated: HOUR };

/** The stress checks from logs and from probes. A probe that was also printed to a log appears once. */
export function mergeChecks(
  stages: SeenStage[],
  observations: ObservationOf<'probe'>[],
): { checks: StressCheck[]; probes: Probed[] } {
  let logged = stages.flatMap((stage) => stage.checks.map((check) => ({ check, stage })));
  const probes = observations
    .map(({ result }) => result)
    .sort((a, b) => compareText(a.time, b.time))
    .map((result): Probed => {
      const copy =
        'levels' in result ? undefined : logged.find(({ check, stage }) => isCopy(check, stage, result));
      logged = logged.filter((each) => each !== copy);
      return { result, printed: copy?.check ?? null };
    });
  const placeOf = (stage: SeenStage | undefined): StageReference =>
    stage === undefined || stage.name === '' ? {} : referenceTo(stage, stages);
  const checks = interleaved<StressCheck>(
    logged.map(({ check: { quotes, undecided, ...check }, stage }) => Object.assign(check, placeOf(stage))),
    probes.flatMap(({ result, printed }) => {
      const stage = stages.find(({ checks: own }) => printed !== null && own.includes(printed));
      return 'levels' in result ? [] : [{ ...result, ...placeOf(stage) }];
    }),
  );
  return { checks, probes };
}

/** Whether a logged check is this probe, perhaps read only in part. Latencies identify it, or else its time does. */
function isCopy(logged: SeenCheck, { time_source }: SeenStage, own: MeasuredCheck): boolean {
  if (logged.requests > own.requests || logged.failed > own.failed) return false;
  const isWhole = logged.requests === own.requests && logged.failed === own.failed;
  if (logged.summary === 'matches' && !isWhole) return false;
  if (logged.latencies_s.length > 0)
    return logged.latencies_s
      .slice(0, LATENCIES_COMPARED)
      .every((latency) => own.latencies_s.includes(latency));
  if (time_source === 'estimated' && logged.summary !== 'matches') return false;
  const at = Date.parse(logged.time ?? own.time);
  return (
    at >= Date.parse(own.time) - SLACK_MS[time_source] && at <= Date.parse(own.end) + SLACK_MS[time_source]
  );
}

/** Inserts the probes' results by time. Items from logs keep their order, whatever their times. */
export function interleaved<Item extends { time: string | null }>(logged: Item[], own: Item[]): Item[] {
  const items = [...logged];
  for (const item of own)
    items.splice(items.findLastIndex(({ time }) => (time ?? '') <= (item.time ?? '')) + 1, 0, item);
  return items;
}
