import { writeFileSync } from 'node:fs';
import { messageOf, StagewatchError } from '../../core/model/errors.js';
import type { MeasuredLevel, MeasuredProfile } from '../../core/model/timeline.js';
import { print, printJson, reportFault, tell } from '../output.js';
import type { ProbeFlags } from '../probe-flags.js';
import { runProbe } from '../probing.js';
import { levelLine, profileView } from '../terminal/probe-view.js';
import { drawRequests, redraw } from '../terminal/progress-bar.js';
import { screenOf } from '../terminal/text.js';

export function profile(url: string, flags: ProbeFlags): Promise<void> {
  const told = new Set<string>();
  const tellNew = (levels: MeasuredLevel[]): void => {
    for (const line of levels.map(levelLine).filter((each) => !told.has(each))) {
      redraw(process.stderr);
      told.add(line);
      tell(line);
    }
  };

  return runProbe<MeasuredProfile>('profile', url, flags, {
    onStart: () => {
      const fault = writeSummary(flags, '', 'a');
      if (fault !== null) throw fault;
    },
    onProgress: (progress, result) => {
      if ('levels' in result) tellNew(result.levels);
      drawRequests(progress);
    },
    onEnd: async (result) => {
      tellNew(result.levels);
      redraw(process.stderr);
      const fault = writeSummary(flags, `${JSON.stringify(result, null, 2)}\n`, 'w');
      if (fault !== null) reportFault(fault);
      await (flags.json === true ? printJson(result) : print(profileView(result, screenOf(process.stdout))));
    },
  });
}

/** Appending nothing checks that the file can be written, and keeps what it holds. */
function writeSummary({ summary }: ProbeFlags, text: string, flag: 'a' | 'w'): StagewatchError | null {
  try {
    if (typeof summary === 'string') writeFileSync(summary, text, { flag });
    return null;
  } catch (cause) {
    return new StagewatchError('bad_input', `--summary: cannot write it: ${messageOf(cause)}.`, { cause });
  }
}
