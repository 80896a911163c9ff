import type { MeasuredCheck } from '../../core/model/timeline.js';
import { responseLine, summaryLines } from '../../probing/pipeline-words.js';
import { print, printJson, tell } from '../output.js';
import type { ProbeFlags } from '../probe-flags.js';
import { runProbe } from '../probing.js';
import { checkDetails } from '../terminal/probe-view.js';
import { drawRequests, redraw } from '../terminal/progress-bar.js';

/** Standard output has the pipeline's own lines and no others, so that this can stand in for its stage. */
export function stress(url: string, flags: ProbeFlags): Promise<void> {
  if (flags.json === true) {
    return runProbe('stress_check', url, flags, {
      onProgress: drawRequests,
      onEnd: (check) => {
        redraw(process.stderr);
        return printJson(check);
      },
    });
  }
  return runProbe<MeasuredCheck>('stress_check', url, flags, {
    onSample: (sample) => process.stdout.write(`${responseLine(sample)}\n`),
    onEnd: async (check) => {
      await print(summaryLines(check));
      for (const line of checkDetails(check)) tell(line);
    },
  });
}
