import { StagewatchError } from '../../core/model/errors.js';
import type { Timeline } from '../../core/model/timeline.js';
import { withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson } from '../output.js';
import { screenOf } from '../terminal/text.js';
import { timelineView } from '../terminal/timeline-view.js';

export async function timeline(
  id: string | undefined,
  from: string[] | undefined,
  flags: Flags,
): Promise<void> {
  if (from !== undefined) {
    // The grammar takes longer to load than the store takes to answer.
    const { timelineFrom } = await import('../timeline-from.js');
    const found = await timelineFrom(from, id, flags);
    if (found !== null) await printTimeline(found, flags, false);
  } else if (id === undefined) {
    throw new StagewatchError('bad_input', "Give a submission's id, or logs to read with --from.");
  } else {
    await withQueries(flags, async (queries) => printTimeline(await queries.timeline(id), flags));
  }
}

export function printTimeline(found: Timeline, flags: Flags, isStored: boolean = true): Promise<void> {
  return flags.json === true
    ? printJson(found)
    : print(timelineView(found, screenOf(process.stdout), isStored));
}
