/** What a dimension says where its value is not known. */
export const UNKNOWN = 'unknown';

/** Where a dimension's value comes from. */
type Source =
  /** The submission's field of the same name, which `describedBy` in timeline/metadata.ts fills. */
  | { of: 'submission' }
  /** The stage's field of the same name. */
  | { of: 'stage' }
  /** These characters of the stage's start, as an ISO 8601 time in UTC. */
  | { of: 'time'; slice: [from: number, to: number] };

/** With `filter`, which is its help text, stages can also be filtered by the whole value. */
type Row = Source & { title: string; filter?: string };

/** What stage statistics are grouped by. Filters, flags, columns, mappings, span attributes and controls follow from it. */
const TABLE = {
  model_size: { of: 'submission', title: 'Model size', filter: 'Such as 13B, or unknown' },
  gpu: { of: 'submission', title: 'GPU', filter: "The GPU's whole name, or unknown" },
  mkmlizer_version: { of: 'submission', title: 'MKMLizer version', filter: 'Such as 0.12.1, or unknown' },
  // Every listing has its own filter for this one, which ignores case.
  developer: { of: 'submission', title: 'Developer' },
  node: { of: 'stage', title: 'Node', filter: 'The node that its job or predictor ran on, or unknown' },
  day: { of: 'time', title: 'Day', slice: [0, 10] },
  hour: { of: 'time', title: 'Hour', slice: [0, 13] },
} satisfies Record<string, Row>;

export type Dimension = keyof typeof TABLE;
type Where<Shape> = { [Name in Dimension]: (typeof TABLE)[Name] extends Shape ? Name : never }[Dimension];
export type SubmissionDimension = Where<{ of: 'submission' }>;
export type DimensionFilter = { [Name in Where<{ filter: string }>]?: string | undefined };

export const DIMENSIONS: Record<Dimension, Row> = TABLE;
export const DIMENSION_NAMES = Object.keys(TABLE) as Dimension[];

export const FILTER_DIMENSIONS = DIMENSION_NAMES.filter(
  (name): name is keyof DimensionFilter => 'filter' in DIMENSIONS[name],
);

export function dimensionsFrom<Of extends Source['of']>(of: Of): Where<{ of: Of }>[] {
  return DIMENSION_NAMES.filter((name): name is Where<{ of: Of }> => DIMENSIONS[name].of === of);
}

/** An object with a value for each name. */
export function byName<Name extends string, Value>(
  names: readonly Name[],
  valueOf: (name: Name) => Value,
): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)])) as Record<Name, Value>;
}
