import { compareText } from '../model/collections.js';
import type { FailureCount, Totals } from '../model/fleet.js';
import type { SubmissionSummary } from '../model/summary.js';
import { percentile, tidyOrNull } from '../stats/percentiles.js';

/** Counts submissions, which are added newest first. */
export class FleetTotals {
  private readonly counts = { submissions: 0, deployed: 0, failed: 0 };
  private readonly deployTimes: number[] = [];
  private readonly byCause = new Map<string, FailureCount>();

  add({ key, result, time_to_deploy_s, failure }: SubmissionSummary): void {
    this.counts.submissions++;
    if (result !== null) this.counts[result]++;
    if (time_to_deploy_s !== null) this.deployTimes.push(time_to_deploy_s);
    if (failure === null) return;
    const { cause, owner, text } = failure;
    const row = this.byCause.get(`${cause} ${owner}`) ?? {
      cause,
      owner,
      count: 0,
      submissions: [],
      example: text,
    };
    row.count = row.submissions.push(key);
    this.byCause.set(`${cause} ${owner}`, row);
  }

  figures(): Omit<Totals, 'since' | 'until'> {
    const { deployed, failed } = this.counts;
    const at = (percent: number): number | null => tidyOrNull(percentile(this.deployTimes, percent));
    return {
      ...this.counts,
      success_rate: deployed + failed === 0 ? null : tidyOrNull(deployed / (deployed + failed)),
      time_to_deploy_s: { p50: at(50), p90: at(90), p99: at(99) },
    };
  }

  /** The most frequent first. */
  failures(): FailureCount[] {
    return [...this.byCause.values()].sort(
      (a, b) => b.count - a.count || compareText(a.cause, b.cause) || compareText(a.owner, b.owner),
    );
  }
}
