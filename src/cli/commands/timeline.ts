import { withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson } from '../output.js';
import { screenOf } from '../terminal/text.js';
import { timelineView } from '../terminal/timeline-view.js';

export function timeline(id: string, flags: Flags): Promise<void> {
  return withQueries(flags, async (queries) => {
    const found = await queries.timeline(id);
    await (flags.json === true ? printJson(found) : print(timelineView(found, screenOf(process.stdout))));
  });
}
