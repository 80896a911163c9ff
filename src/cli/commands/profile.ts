import { appendFileSync, writeFileSync } from 'node:fs';
import { messageOf, StagewatchError } from '../../core/model/errors.js';
import type { MeasuredLevel, MeasuredProfile } from '../../core/model/timeline.js';
import { print, printJson, reportFault, tell } from '../output.js';
import type { ProbeFlags } from '../probe-commands.js';
import { runProbe } from '../probing.js';
import { levelLine, profileView, RequestsBar } from '../terminal/probe-view.js';
import { screenOf } from '../terminal/text.js';

export function profile(url: string, flags: ProbeFlags): Promise<void> {
  const bar = new RequestsBar(process.stderr);
  const summary = typeof flags.summary === 'string' ? flags.summary : null;
  const told = new Set<string>();
  const tellNew = (levels: MeasuredLevel[]): void => {
    for (const line of levels.map(levelLine).filter((each) => !told.has(each))) {
      bar.clear();
      told.add(line);
      tell(line);
    }
  };

  return runProbe<MeasuredProfile>('profile', url, flags, {
    onStart: () => {
      const fault = summary === null ? null : faultOf(() => appendFileSync(summary, ''));
      if (fault !== null) throw fault;
    },
    onProgress: (progress, result) => {
      if ('levels' in result) tellNew(result.levels);
      bar.draw(progress);
    },
    onEnd: async (result) => {
      tellNew(result.levels);
      bar.clear();
      const fault =
        summary === null
          ? null
          : faultOf(() => writeFileSync(summary, `${JSON.stringify(result, null, 2)}\n`));
      if (fault !== null) reportFault(fault);
      await (flags.json === true ? printJson(result) : print(profileView(result, screenOf(process.stdout))));
    },
  });
}

function faultOf(write: () => void): StagewatchError | null {
  try {
    write();
    return null;
  } catch (cause) {
    return new StagewatchError('bad_input', `--summary: cannot write it: ${messageOf(cause)}.`, { cause });
  }
}
