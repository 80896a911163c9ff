import { TRAITS } from '../../core/model/records.js';
import type { Submission } from '../../core/model/timeline.js';
import { submissionsQuery } from '../../query/inputs.js';
import { collect, listingsOf, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { printList } from '../lists.js';
import { tellNothingFound } from '../output.js';
import type { Column } from '../terminal/table.js';
import { clipped, duration, moment } from '../terminal/text.js';

const DEFAULT_LIMIT = 50;

const COLUMNS: Column<Submission>[] = [
  { title: 'TIME (UTC)', cell: ({ time }) => moment(time) },
  { title: 'SUBMISSION', cell: ({ id, key }) => id ?? key },
  { title: 'STATUS', cell: ({ status }) => status },
  { title: 'TO DEPLOY', cell: ({ time_to_deploy_s }) => duration(time_to_deploy_s), align: 'right' },
  { title: 'SIZE', cell: ({ model_size }) => model_size, align: 'right' },
  { title: 'MODEL', cell: ({ model }) => model && clipped(model, 40) },
];

const FIELDS: (keyof Submission)[] = [
  'time',
  ...TRAITS,
  'time_to_deploy_s',
  'failed_stages',
  'failed_requests',
  'stress_p50_s',
  'cause',
  'owner',
];

export function submissions(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const found = await collect(
      listingsOf(submissionsQuery, flags, DEFAULT_LIMIT, (query) => queries.submissions(query)),
    );
    await printList(found, flags, COLUMNS, FIELDS);
    if (found.length === 0) tellNothingFound('submissions', location);
  });
}
