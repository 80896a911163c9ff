// The searches that Kibana would send, made from the saved objects and rules alone.

/** The part of KQL that the dashboards use. Anything else throws. */
export function clausesOf(kql) {
  return kql
    .split(' and ')
    .filter(Boolean)
    .map((clause) => {
      const [, not, field, operator, value] = /^(not )?([\w.@]+) ([:>]) ([\w-]+|\*)$/.exec(clause);
      const query =
        operator === '>'
          ? { range: { [field]: { gt: value } } }
          : value === '*'
            ? { exists: { field } }
            : { match: { [field]: value } };
      return { field, query: not ? { bool: { must_not: query } } : query };
    });
}

const allOf = (kql, ...more) => ({
  bool: { filter: [...clausesOf(kql).map(({ query }) => query), ...more] },
});
const within = ({ from, to }) => ({ range: { '@timestamp': { gte: from, lte: to } } });
const rankOf = ({ operationType, params }) => (operationType === 'median' ? 50 : params.percentile);

function metricOf(column) {
  const { operationType, sourceField: field } = column;
  if (operationType === 'count') return null;
  if (rankOf(column) !== undefined)
    return { percentiles: { field, percents: [rankOf(column)], keyed: false } };
  return {
    [{ average: 'avg', max: 'max', sum: 'sum', unique_count: 'cardinality' }[operationType]]: { field },
  };
}

function bucketOf({ operationType, sourceField: field, params }, columns) {
  if (operationType === 'date_histogram')
    return { date_histogram: { field, fixed_interval: '1d', min_doc_count: 1 } };
  const { columnId } = params.orderBy;
  const key =
    columnId === undefined ? '_key' : metricOf(columns[columnId]) === null ? columnId : `${columnId}>value`;
  return { terms: { field, size: params.size, order: { [key]: params.orderDirection } } };
}

/** A row for each innermost bucket: its keys, then its metrics, with nanoseconds as seconds. Time is cut into days. */
async function lensRows(search, { index, layer: { columnOrder, columns }, query }, { period, filters }) {
  const [buckets, metrics] = [true, false].map((wanted) =>
    columnOrder.filter((id) => columns[id].isBucketed === wanted),
  );
  const measures = Object.fromEntries(
    metrics.map((id) => {
      const value = metricOf(columns[id]);
      return [id, { filter: allOf(columns[id].filter?.query ?? ''), aggs: value === null ? {} : { value } }];
    }),
  );
  const aggs = buckets.reduceRight(
    (inner, id) => ({ ...measures, [id]: { ...bucketOf(columns[id], columns), aggs: inner } }),
    measures,
  );
  const { aggregations } = await search(index, {
    size: 0,
    query: allOf(query, within(period), ...filters),
    aggs,
  });

  const figure = ({ doc_count, value }, { params }) => {
    const number = value === undefined ? doc_count : (value.values?.[0]?.value ?? value.value ?? null);
    return number !== null && params.format?.params.fromUnit === 'nanoseconds' ? number / 1e9 : number;
  };
  const rowsIn = (node, [id, ...rest]) =>
    id === undefined
      ? [metrics.map((metric) => figure(node[metric], columns[metric]))]
      : node[id].buckets.flatMap((bucket) =>
          rowsIn(bucket, rest).map((row) => [bucket.key_as_string?.slice(0, 10) ?? bucket.key, ...row]),
        );
  return rowsIn(aggregations, buckets);
}

/** Discover reads through the fields API, so a column that is not mapped is empty. */
async function searchRows(search, { index, columns, sort, query }, { period, filters }) {
  const { hits } = await search(index, {
    size: 500,
    query: allOf(query, within(period), ...filters),
    sort: sort.map(([field, order]) => ({ [field]: order })),
    fields: columns,
  });
  const cell = (field, value = null) => (field === 'event.duration' && value !== null ? value / 1e9 : value);
  return hits.hits.map(({ fields = {} }) => columns.map((field) => cell(field, fields[field]?.[0])));
}

function vegaAnswer(
  search,
  {
    spec: {
      data: { url },
    },
  },
  { period, filters },
) {
  if (url.body.query !== undefined) throw new Error('Kibana refuses a query beside %context%.');
  const context = [...(url['%context%'] ? filters : []), ...(url['%timefield%'] ? [within(period)] : [])];
  return search(url.index, { ...url.body, query: allOf('', ...context) });
}

/** The rows of a Lens panel or a saved search, or the answer that a Vega panel is given. */
export function replay(search, source, context) {
  return { lens: lensRows, search: searchRows, vega: vegaAnswer }[source.kind](search, source, context);
}

/** The groups that a rule alerts on now, each with its value. */
export async function replayRule(search, { params }) {
  const {
    index,
    esQuery,
    timeField,
    timeWindowSize,
    timeWindowUnit,
    termField,
    termSize,
    aggType,
    aggField,
  } = params;
  const window = { range: { [timeField]: { gte: `now-${timeWindowSize}${timeWindowUnit}`, lte: 'now' } } };
  const selector = {
    buckets_path: { compareValue: aggType === 'count' ? '_count' : 'metric' },
    script: `params.compareValue ${params.thresholdComparator} ${params.threshold[0]}L`,
  };
  const aggs = {
    ...(aggType !== 'count' && { metric: { [aggType]: { field: aggField } } }),
    met: { bucket_selector: selector },
  };
  const { aggregations } = await search(index.join(), {
    size: 0,
    query: allOf('', JSON.parse(esQuery).query, window),
    aggs: { groups: { terms: { field: termField, size: termSize }, aggs } },
  });
  return Object.fromEntries(
    aggregations.groups.buckets.map(({ key, metric, doc_count }) => [key, metric?.value ?? doc_count]),
  );
}
