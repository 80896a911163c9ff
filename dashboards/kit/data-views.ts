import type { estypes } from '@elastic/elasticsearch';
import { FACT_KINDS, type FactKind } from '../../src/core/model/facts.js';
import type { Reference, SavedObject } from '../../src/kibana/objects.js';
import { Indices } from '../../src/storage/elasticsearch/indices.js';
import { dashboardLink, idOf, savedObject, type Site } from './site.js';

/** One for each kind of document, so that no aggregation can add a stage to its own steps. */
export type View = FactKind | 'alert' | 'event';
const VIEWS: View[] = [...FACT_KINDS, 'alert', 'event'];

export function indexOf({ prefix }: Site, view: View): string {
  const indices = new Indices(prefix);
  if (view === 'event') return indices.allEvents;
  return view === 'alert' ? indices.ofRecord(view) : indices.ofFact(view);
}

/** As in its index's name. */
function nameOf(site: Site, view: View): string {
  return indexOf(site, view)
    .slice(site.prefix.length + 1)
    .replace('-*', '');
}

export function viewReference(site: Site, view: View, name: string): Reference {
  return { type: 'index-pattern', id: idOf(site, nameOf(site, view)), name };
}

/** The unit of a field that holds a duration. */
export function unitOf(field: string): 'nanoseconds' | 'seconds' | null {
  if (field === 'event.duration') return 'nanoseconds';
  return /(?<!_per)_s$|\.latency_/.test(field) ? 'seconds' : null;
}

export function dataViews(site: Site): SavedObject[] {
  const mappings = new Indices(site.prefix).fields;
  return VIEWS.map((view) => {
    const title = indexOf(site, view);
    const formats = fieldsOf(mappings.get(title) ?? {}).flatMap((field) => {
      const format = formatOf(site, field);
      return format === null ? [] : [[field, format] as const];
    });
    return savedObject('index-pattern', idOf(site, nameOf(site, view)), {
      title,
      name: `${site.prefix} ${nameOf(site, view)}`,
      timeFieldName: '@timestamp',
      fields: '[]',
      fieldAttrs: '{}',
      fieldFormatMap: JSON.stringify(Object.fromEntries(formats)),
      runtimeFieldMap: '{}',
      sourceFilters: '[]',
      allowHidden: false,
      allowNoIndex: true,
    });
  });
}

function fieldsOf(properties: Record<string, estypes.MappingProperty>): string[] {
  return Object.entries(properties).flatMap(([name, mapping]) =>
    'properties' in mapping ? fieldsOf(mapping.properties ?? {}).map((field) => `${name}.${field}`) : name,
  );
}

function formatOf(site: Site, field: string): object | null {
  const link = (urlTemplate: string): object => ({
    id: 'url',
    params: { urlTemplate, labelTemplate: '{{value}}' },
  });
  if (field === 'submission.key') {
    const only = `_a=(query:(language:kuery,query:'submission.key:%22{{value}}%22'))`;
    return link(`dashboards${dashboardLink(site, 'submission', 'wide')}&${only}`);
  }
  if (field === 'submission.id' && site.webUrl !== null)
    return link(`${site.webUrl}/#/submissions/{{value}}`);
  const inputFormat = unitOf(field);
  const output = {
    outputFormat: 'humanizePrecise',
    outputPrecision: 2,
    useShortSuffix: true,
    includeSpaceWithSuffix: true,
  };
  return inputFormat && { id: 'duration', params: { inputFormat, ...output } };
}
