import type { Submission } from '../../core/model/timeline.js';
import { submissionsQuery } from '../../query/inputs.js';
import { collect, listingsOf, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson, tellNothingFound } from '../output.js';
import { type Column, table } from '../terminal/table.js';
import { clipped, duration, moment, screenOf } from '../terminal/text.js';

const DEFAULT_LIMIT = 50;

const COLUMNS: Column<Submission>[] = [
  { title: 'TIME (UTC)', cell: ({ time }) => moment(time) },
  { title: 'SUBMISSION', cell: ({ id, key }) => id ?? key },
  { title: 'STATUS', cell: ({ status }) => status },
  { title: 'TO DEPLOY', cell: ({ time_to_deploy_s }) => duration(time_to_deploy_s), align: 'right' },
  { title: 'SIZE', cell: ({ model_size }) => model_size, align: 'right' },
  { title: 'MODEL', cell: ({ model }) => model && clipped(model, 40) },
];

export function submissions(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const found = await collect(
      listingsOf(submissionsQuery, flags, DEFAULT_LIMIT, (query) => queries.submissions(query)),
    );
    if (flags.json === true) await printJson(found);
    else if (found.length > 0) await print(table(found, COLUMNS, screenOf(process.stdout)));
    if (found.length === 0) tellNothingFound('submissions', location);
  });
}
