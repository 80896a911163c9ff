import { blamesGpu, gpuTroubleIn } from '../../core/model/gpu-errors.js';
import type { SeenStage } from '../../core/model/observations.js';
import { firstLine } from '../../core/model/wording.js';
import { aboutProbe, aboutStage, nameOf, stagesIn } from './parts.js';
import { defineRule, resolve_after_s } from './rule.js';

export const gpuFault = defineRule({
  name: 'gpu_fault',
  title: 'GPU fault',
  severity: 'critical',
  thresholds: { resolve_after_s },
  docs: {
    fires: "A stage's line names an XID, ECC or a CUDA error other than memory. Or a probe flags the GPU",
    resolves: 'After `resolve_after_s`',
  },
  watches: 'submissions',
  isOfInterest: (observation) => stagesIn(observation).some((stage) => gpuErrorIn(stage) !== undefined),
  check: (subject) => [
    ...subject.stages.flatMap((stage) => {
      const error = gpuErrorIn(stage);
      if (error === undefined) return [];
      return {
        ...aboutStage(stage, subject),
        summary: `The GPU failed for ${nameOf(subject.timeline.submission)}: ${firstLine(error)}`,
      };
    }),
    ...subject.probes.flatMap(({ result }) => {
      const trouble = gpuTroubleIn(result);
      return trouble === null ? [] : aboutProbe(result, subject, `found that the GPU ${trouble}.`);
    }),
  ],
});

function gpuErrorIn({ quotes, errors }: SeenStage): string | undefined {
  return [
    ...quotes.map(({ text }) => text),
    ...errors.flatMap(({ text, root_cause }) => [text, root_cause ?? '']),
  ].find(blamesGpu);
}
