import { unitOf } from './data-views.js';
import { kql } from './site.js';

interface Described {
  label: string;
  customLabel: true;
  sourceField: string;
  params: object;
}

/** A Lens column that divides documents into rows. */
export interface Bucket extends Described {
  operationType: 'terms' | 'date_histogram';
  dataType: 'string' | 'number' | 'date';
  isBucketed: true;
  scale: 'ordinal' | 'interval';
}

/** A Lens column that gives each row a number. */
export interface Metric extends Described {
  operationType: 'count' | 'unique_count' | 'sum' | 'average' | 'median' | 'percentile' | 'max';
  dataType: 'number';
  isBucketed: false;
  scale: 'ratio';
  filter?: ReturnType<typeof kql>;
}

export const DURATION = 'event.duration';

export function metricId(position: number): string {
  return `metric${position}`;
}

export const OVER_TIME: Bucket = {
  label: 'Time',
  customLabel: true,
  operationType: 'date_histogram',
  sourceField: '@timestamp',
  dataType: 'date',
  isBucketed: true,
  scale: 'interval',
  params: { interval: 'auto', includeEmptyRows: true },
};

function terms(label: string, sourceField: string, params: object): Bucket {
  return {
    label,
    customLabel: true,
    operationType: 'terms',
    sourceField,
    dataType: 'string',
    isBucketed: true,
    scale: 'ordinal',
    params: { ...params, otherBucket: false, missingBucket: false, parentFormat: { id: 'terms' } },
  };
}

/** A field's values in their own order, for fields that have few. */
export function each(label: string, field: string, dataType: 'string' | 'number' = 'string'): Bucket {
  return {
    ...terms(label, field, { size: 100, orderBy: { type: 'alphabetical' }, orderDirection: 'asc' }),
    dataType,
  };
}

/** The values with the highest first metric. */
export function top(size: number, label: string, field: string): Bucket {
  return terms(label, field, {
    size,
    orderBy: { type: 'column', columnId: metricId(0) },
    orderDirection: 'desc',
  });
}

function metric(
  operationType: Metric['operationType'],
  label: string,
  field: string,
  params: object,
): Metric {
  const fromUnit = unitOf(field);
  const format = {
    id: 'duration',
    params: { fromUnit, toUnit: 'humanizePrecise', decimals: 2, compact: true },
  };
  return {
    label,
    customLabel: true,
    operationType,
    sourceField: field,
    dataType: 'number',
    isBucketed: false,
    scale: 'ratio',
    params: { ...params, ...(fromUnit !== null && { format }) },
  };
}

// None of something is 0, while the duration of nothing is empty.

export function count(label: string): Metric {
  return metric('count', label, '___records___', { emptyAsNull: false });
}

export function distinct(label: string, field: string): Metric {
  return metric('unique_count', label, field, { emptyAsNull: false });
}

export function sum(label: string, field: string): Metric {
  return metric('sum', label, field, { emptyAsNull: false });
}

export function mean(label: string, field: string): Metric {
  return metric('average', label, field, { emptyAsNull: true });
}

export function most(label: string, field: string): Metric {
  return metric('max', label, field, { emptyAsNull: true });
}

export function percentile(rank: number, label: string, field: string): Metric {
  return rank === 50
    ? metric('median', label, field, { emptyAsNull: true })
    : metric('percentile', label, field, { percentile: rank });
}

export const DURATION_PERCENTILES = [50, 90, 99].map((rank) => percentile(rank, `p${rank}`, DURATION));

/** The same metric, of the documents that match some KQL. */
export function where(query: string, column: Metric): Metric {
  return { ...column, filter: kql(query) };
}
