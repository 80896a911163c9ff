import { groupBy } from './collections.js';
import type { LoadFigures } from './measurements.js';

type Failure = LoadFigures['failures'][number];

/** Its class, with the HTTP status where that is why it failed: "timeout", "status 503". */
export function kindOfFailure(failure: Failure): string {
  return /^status \d+/.exec(failure.reason)?.[0] ?? failure.class;
}

/** One row for each kind of failure, the commonest first. A row has its first reason. */
export function talliedFailures(failures: Failure[]): Failure[] {
  return [...groupBy(failures, kindOfFailure).values()]
    .flatMap((alike) => {
      const count = alike.reduce((sum, each) => sum + each.count, 0);
      return alike.slice(0, 1).map((first) => ({ ...first, count }));
    })
    .sort((a, b) => b.count - a.count);
}

/** "status 503", or with several kinds "3 × status 503; 1 × status 429". */
export function failureReasons(failures: Failure[]): string {
  const rows = talliedFailures(failures);
  return rows.map(({ count, reason }) => (rows.length > 1 ? `${count} × ${reason}` : reason)).join('; ');
}
