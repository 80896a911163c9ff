export const DEFAULT_SPACE = 'default';

export interface Reference {
  type: SavedObject['type'];
  id: string;
  name: string;
}

/** One line of an import file. */
export interface SavedObject {
  type: 'tag' | 'index-pattern' | 'search' | 'dashboard';
  id: string;
  attributes: { title?: string; name?: string; [attribute: string]: unknown };
  references: Reference[];
  managed: boolean;
  coreMigrationVersion: string;
  typeMigrationVersion: string;
}

/** Rules arrive disabled when they are imported, so they go through their own API. */
export interface Rule {
  id: string;
  /** What `POST /api/alerting/rule/ID` takes. */
  body: {
    name: string;
    rule_type_id: string;
    consumer: string;
    enabled: boolean;
    tags: string[];
    schedule: { interval: string };
    params: object;
    actions: object[];
  };
}

export function asNdjson(objects: SavedObject[]): string {
  return objects.map((object) => `${JSON.stringify(object)}\n`).join('');
}
