import { DEFAULT_SPACE, type Reference, type SavedObject } from '../../src/kibana/objects.js';

/** Where the objects will live. */
export interface Site {
  prefix: string;
  space: string;
  /** The web UI, where its address is known. */
  webUrl: string | null;
}

export type DashboardName = 'stage-durations' | 'failed-requests' | 'submission' | 'profiles';

export const NO_QUERY = kql('');

/** Without a version Kibana runs every old migration, and it refuses one above its own. 8.19 and 9.0 know these. */
const VERSIONS: Record<SavedObject['type'], string> = {
  tag: '8.0.0',
  'index-pattern': '8.0.0',
  search: '10.5.0',
  dashboard: '10.2.0',
};

/** Ids are unique across spaces. Kibana would replace one that is taken, and links to it would break. */
export function idOf({ prefix, space }: Site, name: string): string {
  return `${prefix}-${name}${space === DEFAULT_SPACE ? '' : `--${space}`}`;
}

export function titleOf({ prefix }: Site, title: string): string {
  return `[${prefix}] ${title}`;
}

export function kql(query: string): { language: 'kuery'; query: string } {
  return { language: 'kuery', query };
}

export function savedObject(
  type: SavedObject['type'],
  id: string,
  attributes: SavedObject['attributes'],
  references: Reference[] = [],
): SavedObject {
  const versions = { coreMigrationVersion: '8.8.0', typeMigrationVersion: VERSIONS[type] };
  return { type, id, attributes, references, managed: false, ...versions };
}

export function tag(site: Site): SavedObject {
  const description = `Installed by stagewatch, for the indices ${site.prefix}-*`;
  return savedObject('tag', idOf(site, 'tag'), { name: site.prefix, description, color: '#54B399' });
}

export function tagReference(site: Site): Reference {
  const id = idOf(site, 'tag');
  return { type: 'tag', id, name: `tag-ref-${id}` };
}

/** A link within the Dashboards app. A wide period is for imported logs, which keep their own dates. */
export function dashboardLink(site: Site, name: DashboardName, period: 'usual' | 'wide'): string {
  return `#/view/${idOf(site, name)}${period === 'wide' ? '?_g=(time:(from:now-10y,to:now))' : ''}`;
}
