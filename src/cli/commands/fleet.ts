import type { ListedProfile } from '../../core/model/fleet.js';
import { countFailures, listProfiles } from '../../query/fleet.js';
import { findIncidents } from '../../query/incidents.js';
import { fleetQuery, type FleetQuery } from '../../query/inputs.js';
import { systemClock } from '../../runtime/clock.js';
import { checked, limitOf, valuesFor, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { printList } from '../lists.js';
import { print, printJson, tell, tellNothingFound } from '../output.js';
import { failureColumns, incidentLines, reportMarkdown, reportView } from '../terminal/report-view.js';
import type { Column } from '../terminal/table.js';
import { moment, screenOf } from '../terminal/text.js';

const DEFAULT_PROFILES = 50;

const rate = (value: number | null): string | null => value?.toFixed(2) ?? null;

const PROFILE_COLUMNS: Column<ListedProfile>[] = [
  { title: 'SUBMISSION', cell: ({ id, key }) => id ?? key },
  { title: 'REQ/S AT 3.7 S', cell: ({ throughput_3p7s }) => rate(throughput_3p7s), align: 'right' },
  { title: 'SIZE', cell: ({ model_size }) => model_size, align: 'right' },
  { title: 'GPU', cell: ({ gpu }) => gpu },
  { title: 'SOURCE', cell: ({ source }) => source },
  { title: 'TIME (UTC)', cell: ({ time }) => moment(time) },
];

function filterOf(flags: Flags): FleetQuery {
  return checked(fleetQuery, valuesFor(fleetQuery, flags));
}

export function failures(flags: Flags): Promise<void> {
  return withQueries(flags, async ({ store }, location) => {
    const rows = await countFailures(store, filterOf(flags));
    await printList(rows, flags, failureColumns(60), ['cause', 'owner', 'count', 'example', 'submissions']);
    if (rows.length === 0) tellNothingFound('failures', location);
  });
}

export function incidents(flags: Flags): Promise<void> {
  return withQueries(flags, async ({ store }, location) => {
    const found = await findIncidents(store, filterOf(flags));
    if (flags.json === true) await printJson(found);
    else if (flags.csv !== true) await print(incidentLines(found, screenOf(process.stdout)));
    else
      await printList(
        found.map((incident) => ({ ...incident, ...incident.shared })),
        flags,
        [],
        [
          'start',
          'end',
          'kind',
          'stage',
          'step',
          'factor',
          'runs',
          'dimension',
          'value',
          'cause',
          'owner',
          'summary',
          'submissions',
        ],
      );
    if (found.length === 0) tellNothingFound('incidents', location);
  });
}

export function report(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const [made, now] = [await queries.report(filterOf(flags)), systemClock.now()];
    if (flags.json === true) await printJson(made);
    else
      await print(
        flags.markdown === true ? reportMarkdown(made, now) : reportView(made, now, screenOf(process.stdout)),
      );
    if (made.submissions === 0) tellNothingFound('submissions', location);
  });
}

export function profiles(flags: Flags): Promise<void> {
  return withQueries(flags, async ({ store }, location) => {
    const limit = limitOf(flags, DEFAULT_PROFILES);
    const found = await listProfiles(store, filterOf(flags));
    await printList(found.slice(0, limit), flags, PROFILE_COLUMNS, [
      ...(['key', 'id', 'model', 'model_size', 'gpu', 'source', 'time', 'throughput_3p7s'] as const),
      ...(['budget_s', 'throughput_at_budget', 'throughput_at_budget_p90'] as const),
    ]);
    if (found.length === 0) tellNothingFound('profiles', location);
    if (found.length > limit && flags.limit === undefined)
      tell(`Only the first ${limit} are shown. Use --limit or --all for more.`);
  });
}
