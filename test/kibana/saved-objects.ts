// Reads an import file as Kibana would. No schema is published, so these rules come from its source and from real exports.

export function parseNdjson(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type !== undefined);
}

export function ofType(objects, type) {
  return objects.filter((object) => object.type === type);
}

export function panelsOf(dashboard) {
  return JSON.parse(dashboard.attributes.panelsJSON);
}

export function controlsOf(dashboard) {
  return Object.entries(JSON.parse(dashboard.attributes.controlGroupInput?.panelsJSON ?? '{}'));
}

export function layersOf(panel) {
  return Object.entries(panel.embeddableConfig.attributes?.state?.datasourceStates.formBased?.layers ?? {});
}

/** The object that one of `owner`'s references leads to. */
export function follow(objects, owner, name) {
  const reference = owner.references.find((each) => each.name === name);
  return objects.find(({ type, id }) => type === reference?.type && id === reference.id);
}

/** A panel's kind, the index pattern that it reads, and what describes its query; null if it reads nothing. */
export function sourceOf(objects, dashboard, panel) {
  const { panelIndex, panelRefName, embeddableConfig } = panel;
  if (panel.type === 'lens') {
    const [[layerId, layer]] = layersOf(panel);
    const view = follow(objects, dashboard, `${panelIndex}:indexpattern-datasource-layer-${layerId}`);
    return {
      kind: 'lens',
      index: view.attributes.title,
      layer,
      query: embeddableConfig.attributes.state.query.query,
    };
  }
  if (panel.type === 'search') {
    const search = follow(objects, dashboard, `${panelIndex}:${panelRefName}`);
    const { indexRefName, query } = JSON.parse(search.attributes.kibanaSavedObjectMeta.searchSourceJSON);
    const { columns, sort } = search.attributes;
    return {
      kind: 'search',
      index: follow(objects, search, indexRefName).attributes.title,
      columns,
      sort,
      query: query.query,
    };
  }
  if (embeddableConfig.savedVis.type !== 'vega') return null;
  const spec = JSON.parse(embeddableConfig.savedVis.params.spec);
  return { kind: 'vega', index: spec.data.url.index, spec };
}

function* stringsThatHoldJson(attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.endsWith('JSON') || name === 'fieldFormatMap') yield [name, value];
    else if (typeof value === 'object' && value !== null) yield* stringsThatHoldJson(value);
  }
}

function parses(text) {
  try {
    return typeof text === 'string' && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** What is wrong with the objects' panels and layers, in words. It holds for any export. */
export function faultsIn(objects) {
  const names = objects.map(({ type, id }) => `${type} ${id}`);
  const faults = [
    ...names.filter((name, at) => names.indexOf(name) < at).map((name) => `${name} is there twice`),
    ...objects.flatMap(({ id, attributes }) =>
      [...stringsThatHoldJson(attributes)]
        .filter(([, value]) => !parses(value))
        .map(([name]) => `${id}: ${name} is no JSON text`),
    ),
  ];
  if (faults.length > 0) return faults;
  return ofType(objects, 'dashboard').flatMap((dashboard) =>
    panelsOf(dashboard).flatMap((panel, at, panels) =>
      [
        ...placeFaults(panel, panels.slice(0, at)),
        ...referenceFaults(panel, dashboard),
        ...layerFaults(panel),
      ].map((fault) => `${dashboard.id}, ${panel.panelIndex}: ${fault}`),
    ),
  );
}

function* placeFaults({ panelIndex, gridData: a }, earlier) {
  if (a.i !== panelIndex) yield 'its grid entry has another id';
  if (a.x < 0 || a.w < 1 || a.x + a.w > 48) yield 'it leaves the grid';
  for (const { panelIndex: other, gridData: b } of earlier) {
    if (other === panelIndex) yield 'its id is taken';
    // Each section has a grid of its own.
    if (
      a.sectionId === b.sectionId &&
      a.x < b.x + b.w &&
      b.x < a.x + a.w &&
      a.y < b.y + b.h &&
      b.y < a.y + a.h
    )
      yield `it overlaps ${other}`;
  }
}

function* referenceFaults(panel, { references }) {
  const { attributes, enhancements } = panel.embeddableConfig;
  const outer = (name) => references.find((each) => each.name === `${panel.panelIndex}:${name}`);
  if (panel.panelRefName !== undefined && !outer(panel.panelRefName))
    yield 'its saved object has no reference';
  for (const [layerId] of layersOf(panel)) {
    const name = `indexpattern-datasource-layer-${layerId}`;
    const inner = attributes.references.find((each) => each.name === name);
    if (inner === undefined || inner.id !== outer(name)?.id)
      yield 'its layer lacks one of its two references';
  }
  for (const { eventId, action } of enhancements?.dynamicActions?.events ?? []) {
    if (
      action.factoryId.startsWith('DASHBOARD_TO') &&
      !outer(`drilldown:${action.factoryId}:${eventId}:dashboardId`)
    )
      yield 'its drilldown has no reference';
  }
}

const ACCESSOR = /^(?:\w*[aA]ccessors?|columnId|metrics|primaryGroups)$/;

function* accessorsIn(value) {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, inner] of Object.entries(value)) {
    if (ACCESSOR.test(name) && name !== 'forAccessor') yield* [inner ?? []].flat();
    else yield* accessorsIn(inner);
  }
}

function* layerFaults(panel) {
  const layers = layersOf(panel).map(([, layer]) => layer);
  for (const { columnOrder, columns } of layers) {
    if (columnOrder.toSorted().join() !== Object.keys(columns).sort().join())
      yield 'columnOrder does not list its columns';
    else if (/false,true/.test(columnOrder.map((id) => columns[id].isBucketed).join()))
      yield 'a bucket comes after a metric';
    for (const { params } of Object.values(columns))
      if (params?.orderBy?.type === 'column' && !(params.orderBy.columnId in columns))
        yield 'it is ordered by a missing column';
  }
  if (layers.length === 0) return;
  for (const id of accessorsIn(panel.embeddableConfig.attributes.state.visualization))
    if (!layers.some(({ columns }) => id in columns)) yield `it draws the missing column ${id}`;
}

export const DAMAGE = [
  ['a panel that is too wide', ({ gridData }) => (gridData.w = 49), 'leaves the grid'],
  [
    'a panel on top of another',
    ({ gridData }) => Object.assign(gridData, { x: 0, y: 0, w: 48, h: 500 }),
    'overlaps',
  ],
  ['a grid entry of another panel', ({ gridData }) => (gridData.i = 'other'), 'has another id'],
  [
    'a layer without its reference',
    (panel) => (panel.embeddableConfig.attributes.references = []),
    'two references',
  ],
  ['a column that is not listed', (panel) => layersOf(panel)[0][1].columnOrder.pop(), 'does not list'],
  [
    'columns in the wrong order',
    (panel) => layersOf(panel)[0][1].columnOrder.reverse(),
    'bucket comes after',
  ],
  [
    'an accessor of nothing',
    (panel) => (panel.embeddableConfig.attributes.state.visualization.xAccessor = 'x'),
    'missing column',
  ],
];

/** A copy in which the first Lens panel with a bucket is damaged. */
export function damaged(objects, damage) {
  const copy = structuredClone(objects);
  const hasBucket = (panel) =>
    Object.values(layersOf(panel)[0]?.[1].columns ?? {}).some(({ isBucketed }) => isBucketed);
  const dashboard = ofType(copy, 'dashboard').find(
    (each) => panelsOf(each).length > 1 && panelsOf(each).some(hasBucket),
  );
  const panels = panelsOf(dashboard);
  damage(panels.find(hasBucket));
  dashboard.attributes.panelsJSON = JSON.stringify(panels);
  return copy;
}
