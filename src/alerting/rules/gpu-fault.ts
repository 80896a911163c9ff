import { causeIn } from '../../core/causes/classify.js';
import { SYMPTOMS } from '../../core/causes/table.js';
import { blamesGpu, gpuTroubleIn } from '../../core/model/gpu-errors.js';
import type { SeenStage } from '../../core/model/observations.js';
import { firstLine } from '../../core/model/wording.js';
import { hasErrors } from './causes.js';
import { aboutProbe, aboutStage, nameOf, stagesIn } from './parts.js';
import { type Case, defineRule, resolve_after_s, type Trouble } from './rule.js';

export const gpuFault = defineRule({
  name: 'gpu_fault',
  title: 'GPU fault',
  severity: 'critical',
  thresholds: { resolve_after_s },
  docs: {
    fires:
      'A line of a stage or a predictor names an XID, ECC or a CUDA error other than memory. Or a probe flags the GPU',
    resolves: 'After `resolve_after_s`',
  },
  watches: 'submissions',
  isOfInterest: (observation) =>
    hasErrors(observation) || stagesIn(observation).some((stage) => gpuErrorIn(stage) !== undefined),
  check: (subject) => [
    ...faultsInLogs(subject),
    ...subject.probes.flatMap(({ result }) => {
      const trouble = gpuTroubleIn(result);
      return trouble === null ? [] : aboutProbe(result, subject, `found that the GPU ${trouble}.`);
    }),
  ],
});

function faultsInLogs(subject: Case): Trouble[] {
  const { stages, timeline, dateOf } = subject;
  const about = (error: string): Pick<Trouble, 'summary' | 'failure'> => ({
    summary: `The GPU failed for ${nameOf(timeline.submission)}: ${firstLine(error)}`,
    failure: causeIn(error) ?? SYMPTOMS.unknown,
  });
  const inStages = stages.flatMap((stage) => {
    const error = gpuErrorIn(stage);
    return error === undefined ? [] : { ...aboutStage(stage, subject), ...about(error) };
  });
  // A predictor that was deployed long ago has no stage running.
  const late = timeline.errors.findLast(({ text }) => isFault(text));
  if (inStages.length > 0 || late === undefined) return inStages;
  const at = dateOf(late.time, true);
  return [{ evidence: `${timeline.submission.key}/serving`, firstAt: at, lastAt: at, ...about(late.text) }];
}

function gpuErrorIn({ quotes, errors, podErrors = [] }: SeenStage): string | undefined {
  return [
    ...quotes.map(({ text }) => text),
    ...errors.flatMap(({ text, root_cause }) => [text, root_cause ?? '']),
    ...podErrors.map(({ root }) => root.text),
  ].find(isFault);
}

/** CUDA reports a model that is too large as an error of its own. */
function isFault(text: string): boolean {
  return blamesGpu(text) && causeIn(text)?.cause !== 'gpu_out_of_memory';
}
