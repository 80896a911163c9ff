import type { StressCheck } from '../model/timeline.js';
import { mean, percentile } from './percentiles.js';

/** The percentiles that the pipeline prints. */
export const PRINTED_PERCENTILES = [5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99];
const LEAST_ERROR = 1e-9;
/** Of two numbers that are rounded to one decimal. */
const MOST_ERROR = 0.1;

/** What was seen of a check's requests. */
export interface Requests {
  count: number;
  failed: number;
  latencies_s: number[];
}

/** What a figure of the summary (`requests`, `failed`, `p95`, `mean`) should be. */
function expectedFigure(figure: string, requests: Requests): number | null {
  if (figure === 'requests') return requests.count;
  if (figure === 'failed') return requests.failed;
  return figure === 'mean'
    ? mean(requests.latencies_s)
    : percentile(requests.latencies_s, Number(figure.slice(1)));
}

export function figureAgrees(figure: string, printed: number | null, requests: Requests): boolean {
  const expected = expectedFigure(figure, requests);
  if (expected === null || printed === null) return expected === printed;
  if (figure === 'requests' || figure === 'failed') return expected === printed;
  const error = Math.abs(expected - printed);
  if (error <= LEAST_ERROR || error > MOST_ERROR) return error <= LEAST_ERROR;
  return error <= roundingError(requests.latencies_s) + roundingError([printed]);
}

/** The largest rounding error in these numbers, judged by the one with the most decimals. */
function roundingError(values: number[]): number {
  const decimalsOf = (value: number): number => String(value).split('.')[1]?.length ?? 0;
  const decimals = values.reduce((most, value) => Math.max(most, decimalsOf(value)), 1);
  return Math.max(LEAST_ERROR, 0.5 * 10 ** -decimals);
}

type Figures = Omit<StressCheck, 'source' | 'time' | 'attribution'>;

/** A check's figures, from its requests and whatever was printed of its summary. */
export function stressFigures(requests: Requests, printed: Map<string, number | null>): Figures {
  const differences = [...printed]
    .filter(([figure, value]) => !figureAgrees(figure, value, requests))
    .map(
      ([figure, value]) =>
        `${figure} is printed as ${value}, and the requests give ${expectedFigure(figure, requests)}`,
    );
  const ranks = [...PRINTED_PERCENTILES.map((rank) => `p${rank}`), ...printed.keys()].filter((figure) =>
    /^p\d/.test(figure),
  );
  const figureOf = (figure: string): number | null => printed.get(figure) ?? expectedFigure(figure, requests);
  return {
    // The larger count stands, because a line can be lost but hardly invented.
    requests: Math.max(requests.count, printed.get('requests') ?? 0, printed.get('failed') ?? 0),
    failed: Math.max(requests.failed, printed.get('failed') ?? 0),
    latencies_s: requests.latencies_s,
    percentiles_s: Object.fromEntries(ranks.map((figure) => [figure, figureOf(figure)])),
    mean_s: figureOf('mean'),
    summary: printed.size === 0 ? 'missing' : differences.length === 0 ? 'matches' : 'differs',
    differences,
  };
}
