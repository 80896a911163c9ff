import { dimensionsFrom } from '../core/model/dimensions.js';
import type { Outcome, Stage } from '../core/model/timeline.js';
import { SECOND } from '../core/model/units.js';
import { spanIdOf } from '../core/timeline/trace-ids.js';
import type { FinalRun, SpanAttributes } from '../runtime/tracing.js';

export interface RunSpan {
  id: string;
  /** Null for the run's own span. */
  parentId: string | null;
  name: string;
  /** Epoch milliseconds. */
  start: number;
  end: number;
  attributes: SpanAttributes;
  failure: string | null;
}

/** What has no end has no result. */
const RESULTS: Partial<Record<Outcome, string>> = { succeeded: 'success', failed: 'failure' };

/** A run, its stages and their steps, in OpenTelemetry's CI/CD conventions. None if its lines have no times at all. */
export function spansOf({ traceId, run, submission, fromStage }: FinalRun, webUrl: string | null): RunSpan[] {
  const start = msOf(run.start);
  if (start === null) return [];
  const rootId = spanIdOf(traceId);
  const url = webUrl === null ? undefined : `${webUrl}/#/submissions/${encodeURIComponent(submission.key)}`;
  const shared = {
    'cicd.pipeline.name': run.kind,
    'cicd.pipeline.run.id': traceId,
    'submission.key': submission.key,
  };
  let reached = start;
  const stages = run.stages.map((stage, at) => {
    const spans = stageSpans(stage, spanIdOf(traceId, at), rootId, reached, {
      ...shared,
      'cicd.pipeline.task.run.url.full': url,
    });
    reached = spans[0].end;
    return spans;
  });
  const failure = stages.find(([span]) => span.failure !== null)?.[0].failure ?? null;
  const root: RunSpan = {
    id: rootId,
    parentId: null,
    name: `RUN ${run.kind}`,
    start,
    end: Math.max(start, ...stages.map(([span]) => span.end)),
    failure,
    attributes: {
      ...shared,
      'cicd.pipeline.action.name': 'RUN',
      'cicd.pipeline.result': RESULTS[run.outcome],
      'cicd.pipeline.run.url.full': url,
      ...attributesOf('submission', submission, ['id', 'model', ...dimensionsFrom('submission')]),
    },
  };
  return [...(fromStage === 0 ? [root] : []), ...stages.slice(fromStage).flat()];
}

function stageSpans(
  stage: Stage,
  id: string,
  parentId: string,
  earliest: number,
  shared: SpanAttributes,
): [RunSpan, ...RunSpan[]] {
  const start = msOf(stage.start) ?? earliest;
  const stepEnds = stage.steps.flatMap((step) => msOf(step.end) ?? []);
  const end = Math.max(start, msOf(stage.end ?? stage.last_seen) ?? Math.max(start, ...stepEnds));
  const steps = stage.steps.map((step, at): RunSpan => {
    const from = msOf(step.start) ?? start;
    const parentAt = stage.steps.slice(0, at).findLastIndex(({ name }) => name === step.parent);
    return {
      id: spanIdOf(id, at),
      parentId: parentAt === -1 ? id : spanIdOf(id, parentAt),
      name: step.name,
      start: from,
      end: Math.max(
        from,
        msOf(step.end) ?? (step.duration_s === null ? end : from + step.duration_s * SECOND),
      ),
      attributes: { 'stagewatch.step': step.name, 'stagewatch.outcome': step.outcome },
      failure: step.outcome === 'failed' ? `${step.name} failed` : null,
    };
  });
  const attributes = {
    ...shared,
    'cicd.pipeline.task.name': stage.name,
    'cicd.pipeline.task.run.id': id,
    'cicd.pipeline.task.run.result': RESULTS[stage.outcome],
    'error.type': stage.outcome === 'failed' ? stage.errors.at(-1)?.type : undefined,
    'stagewatch.outcome': stage.outcome,
    'stagewatch.time_source': stage.time_source,
    'stagewatch.attribution': stage.attribution,
    'stagewatch.retries': stage.retries,
    ...attributesOf('stagewatch', stage, dimensionsFrom('stage')),
  };
  const failure = stage.outcome === 'failed' ? (stage.reason ?? `${stage.name} failed`) : null;
  return [{ id, parentId, name: stage.name, start, end, attributes, failure }, ...steps];
}

function attributesOf<Name extends string>(
  prefix: string,
  from: { [Each in NoInfer<Name>]?: string | null },
  names: Name[],
): SpanAttributes {
  return Object.fromEntries(names.map((name) => [`${prefix}.${name}`, from[name] ?? undefined]));
}

function msOf(time: string | null): number | null {
  return time === null ? null : Date.parse(time);
}
