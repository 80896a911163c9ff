import type { Distribution } from '../../core/model/timeline.js';
import { LEAST_HISTORY } from '../../core/model/usual.js';
import { useApi } from './answers.js';
import type { Listing } from './api.js';

export interface Usual extends Distribution {
  p50_s: number;
  p90_s: number;
}

export type UsualOf = (stage: string, modelSize: string | null) => Usual | undefined;

/** A stage's history among models of one size, or among all where the size is not known. */
export function useUsual(): { usualOf: UsualOf; isLoading: boolean } {
  const bySize = useApi<Listing<Distribution>>('stages/distributions', { group_by: 'model_size' });
  const overall = useApi<Listing<Distribution>>('stages/distributions');
  const usualOf: UsualOf = (stage, size) =>
    (size === null ? overall : bySize).value?.items.find(
      (row): row is Usual => row.name === stage && (row.group ?? null) === size && row.count >= LEAST_HISTORY,
    );
  return { usualOf, isLoading: bySize.isStale || overall.isStale };
}

/** The share of runs that were faster, in percent, rounded down to five. */
export function rankOf(seconds: number, { quantiles_s }: Usual): number {
  return 5 * Math.max(0, Math.min(19, quantiles_s.filter((quantile) => quantile < seconds).length - 1));
}
