import type { VNode } from 'preact';
import { groupBy } from '../../core/model/collections.js';
import type { TimelineNotice } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { duration, percentOf } from '../format.js';
import { gridOf, Ruler, StageBar } from './bars.js';
import { type PlacedRun, ROOM_TO_FADE } from './placing.js';

/** A teardown days later would leave nothing to see of the rest. */
const LATEST_START_S = 6 * 3600;

/** All runs on one clock, a lane to each kind, which shows what ran beside what. */
export function Lanes({ runs, gaps }: { runs: PlacedRun[]; gaps: TimelineNotice[] }): VNode | null {
  const dated = runs.filter(({ run }) => run.start !== null);
  const origin = Math.min(...dated.map(({ run }) => Date.parse(run.start ?? '')));
  const since = (time: string | null): number => (Date.parse(time ?? '') - origin) / SECOND;
  const near = dated.filter(({ run }) => since(run.start) <= LATEST_START_S);
  const scale_s = Math.max(
    ...near.map(
      ({ run, length_s }) =>
        (since(run.start) + length_s) * (run.outcome === 'unfinished' ? ROOM_TO_FADE : 1),
    ),
  );
  if (near.length < 2 || scale_s === 0) return null;

  const isEstimated = dated.some(({ run }) => run.stages[0]?.time_source === 'estimated');
  const summary = dated.map(({ run }) => `${run.kind} after ${duration(since(run.start))}`).join(', ');
  return (
    <div class="lanes" style={gridOf(scale_s)} role="img" aria-label={`When each run began: ${summary}`}>
      <div class="row">
        <span class="label muted">
          All runs, on one clock{isEstimated && ', as early as they can have been'}
        </span>
        <Ruler scale_s={scale_s} />
      </div>
      {[...groupBy(dated, ({ run }) => run.kind)].map(([kind, own]) => {
        const later = own.find((placed) => !near.includes(placed));
        return (
          <div class="row">
            <span class="label kind">{kind}</span>
            <span class="track">
              {own
                .filter((placed) => near.includes(placed))
                .flatMap(({ run, stages }) =>
                  stages.map((placed) => (
                    <StageBar placed={placed} scale_s={scale_s} offset_s={since(run.start)} />
                  )),
                )}
              {gaps
                .filter(({ time }) => since(time) >= 0 && since(time) <= scale_s)
                .map(({ time }) => (
                  <i class="gap" style={{ left: percentOf(since(time), scale_s) }} />
                ))}
              {later && <span class="later">after {duration(since(later.run.start))} →</span>}
            </span>
          </div>
        );
      })}
    </div>
  );
}
