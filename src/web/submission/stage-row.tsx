import type { VNode } from 'preact';
import { isSlow } from '../../core/model/usual.js';
import { counted } from '../../core/model/wording.js';
import { duration, NONE, percentOf } from '../format.js';
import { Icon } from '../parts/icon.js';
import { Badge, Spread } from '../parts/marks.js';
import type { Usual } from '../service/usual.js';
import { positioned, StageBar } from './bars.js';
import { endOf, isWaiting, type PlacedStage, type PlacedStep } from './placing.js';

/** What did not end has no duration, only a lower bound. */
function lengthWords(duration_s: number | null, length_s: number, isGrowing: boolean): string {
  if (duration_s !== null) return duration(duration_s);
  if (isGrowing) return duration(Math.floor(length_s));
  return length_s === 0 ? NONE : `≥ ${duration(length_s)}`;
}

interface StageProps {
  placed: PlacedStage;
  usual: Usual | undefined;
  scale_s: number;
  gaps_s: number[];
  failedRequests: number;
}

export function StageRow({ placed, usual, scale_s, gaps_s, failedRequests }: StageProps): VNode {
  const { stage, isGrowing, from_s, length_s } = placed;
  const { name, outcome, duration_s, attribution, retries, implied, errors } = stage;
  const gaps = gaps_s.filter((at_s) => at_s >= from_s && at_s <= endOf(placed));
  const isMeasured = duration_s !== null || isGrowing;
  const slow = usual !== undefined && isMeasured && isSlow(length_s, usual);
  return (
    <>
      <span class="label">
        <Icon name="chevron" />
        <Icon name={outcome} label={outcome} />
        <span class="name" title={name}>
          {name}
        </span>
        {failedRequests > 0 && <Badge tone="bad">{counted(failedRequests, 'request')} failed</Badge>}
        {outcome !== 'failed' && errors.length > 0 && (
          <Badge tone={outcome === 'succeeded' ? 'warn' : 'bad'}>{counted(errors.length, 'error')}</Badge>
        )}
        {slow && <Badge tone="warn">{isGrowing ? 'overdue' : 'slow'}</Badge>}
        {outcome === 'unfinished' && <Badge tone="warn">unfinished</Badge>}
        {attribution === 'doubtful' && (
          <Badge tone="warn" hint="It may be another submission's">
            doubtful
          </Badge>
        )}
        {gaps.length > 0 && (
          <Badge tone="warn" hint="Lines may be missing">
            gap
          </Badge>
        )}
        {retries > 0 && <Badge>{retries}× retried</Badge>}
        {implied && <Badge hint="Neither its start nor its end was seen">work only</Badge>}
      </span>
      <span class="length">{lengthWords(duration_s, length_s, isGrowing)}</span>
      <span class={`standing${slow ? ' slow' : ''}`}>
        {usual && (
          <>
            <Spread
              of={usual}
              most_s={Math.max(2 * usual.p50_s, usual.p90_s * 1.2)}
              own_s={isMeasured ? length_s : undefined}
            />
            <span class="muted">{duration(usual.p50_s)}</span>
          </>
        )}
      </span>
      <span class="track">
        {isGrowing && usual && (
          <i class="bar whole usual" style={positioned({ from_s, length_s: usual.p50_s }, scale_s)} />
        )}
        <StageBar placed={placed} scale_s={scale_s} />
        {gaps.map((at_s) => (
          <i class="gap" style={{ left: percentOf(at_s, scale_s) }} />
        ))}
      </span>
    </>
  );
}

export function StepRow({
  placed,
  scale_s,
  isGrowing,
}: {
  placed: PlacedStep;
  scale_s: number;
  isGrowing: boolean;
}): VNode {
  const { step, depth, length_s } = placed;
  return (
    <div class="row step">
      <span class="label" style={{ '--depth': String(depth) }}>
        <span class="name">{isWaiting(step) ? 'waiting to be ready' : step.name}</span>
        {step.outcome !== 'succeeded' && <Icon name={step.outcome} label={step.outcome} />}
      </span>
      <span class="length">
        {lengthWords(step.duration_s, length_s, isGrowing && step.outcome === 'running')}
      </span>
      <span class="standing" />
      <span class="track">
        <i
          class={`bar ${step.outcome} ${isWaiting(step) ? 'waiting' : ''}`}
          title={step.name}
          style={positioned(placed, scale_s)}
        />
      </span>
    </div>
  );
}
