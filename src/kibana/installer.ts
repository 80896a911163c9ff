import * as z from 'zod';
import { StagewatchError } from '../core/model/errors.js';
import { isJsonObject, type JsonObject } from '../core/model/json.js';
import type { KibanaClient } from './client.js';
import { asNdjson, DEFAULT_SPACE, type Rule, type SavedObject } from './objects.js';

/** What became of one object or rule. */
export interface Receipt {
  type: SavedObject['type'] | 'rule';
  id: string;
  title: string;
  /** `skipped`: nothing is wrong with it, but Kibana held it back for another's fault. */
  state: 'created' | 'updated' | 'refused' | 'skipped';
  /** Why it was not installed, or what to know about it. */
  note: string | null;
  /** A dashboard's address. */
  url: string | null;
}

const named = z.object({ type: z.string(), id: z.string() });
const importError = z.object({
  type: z.string(),
  message: z.string().optional(),
  references: z.array(named).optional(),
});
const importResult = z.object({
  success: z.boolean(),
  successResults: z
    .array(named.extend({ overwrite: z.boolean().optional(), destinationId: z.string().optional() }))
    .default([]),
  errors: z.array(named.extend({ error: importError })).default([]),
});

/** With any of these errors, Kibana saves nothing of the file, though it lists the other objects as successes. */
const BLOCKING = ['conflict', 'ambiguous_conflict', 'missing_references'];

const IMPORT_FIXES: Record<number, string> = {
  403: 'Grant the privileges in docs/kibana.md.',
  422: 'The dashboards need Kibana 8.19 or 9.',
};

/** Kibana would save into a space that does not exist, where nobody could see it. */
export async function requireSpace(kibana: KibanaClient): Promise<void> {
  if (kibana.space === DEFAULT_SPACE) return;
  if ((await kibana.send('GET', `/api/spaces/space/${kibana.space}`)).status !== 404) return;
  throw new StagewatchError(
    'bad_input',
    `There is no space at ${kibana.location}. Create it in Kibana, or check --space and --url.`,
  );
}

export async function importObjects(kibana: KibanaClient, objects: SavedObject[]): Promise<Receipt[]> {
  const path = '/api/saved_objects/_import?overwrite=true';
  const { status, body, refusal } = await kibana.upload(path, 'stagewatch.ndjson', asNdjson(objects));
  if (refusal !== null) {
    const fix = IMPORT_FIXES[status] ?? 'Check its health and --url.';
    const message = `Kibana at ${kibana.location} refused the import: ${refusal}. ${fix}`;
    throw new StagewatchError('unavailable', message);
  }
  const result = importResult.safeParse(body).data;
  if (result === undefined) throw kibana.notKibana(status);
  const isBlocked = result.errors.some(({ error }) => BLOCKING.includes(error.type));

  return objects.map(({ type, id, attributes }): Receipt => {
    const about = { type, id, title: attributes.name ?? attributes.title ?? id };
    const isIt = (item: z.infer<typeof named>): boolean => item.type === type && item.id === id;
    const [saved, failed] = [result.successResults.find(isIt), result.errors.find(isIt)];
    if (failed !== undefined || saved === undefined)
      return { ...about, state: 'refused', note: reasonOf(failed?.error), url: null };
    if (isBlocked)
      return { ...about, state: 'skipped', note: 'held back with those that were refused', url: null };
    const { overwrite, destinationId } = saved;
    return {
      ...about,
      state: overwrite === true ? 'updated' : 'created',
      note:
        destinationId === undefined
          ? null
          : `saved as ${destinationId}, since another space has its id, so links to it may not work`,
      url: type === 'dashboard' ? `${kibana.location}/app/dashboards#/view/${destinationId ?? id}` : null,
    };
  });
}

function reasonOf(error: z.infer<typeof importError> | undefined): string {
  if (error === undefined) return "Kibana's answer does not mention it";
  const detail = error.message ?? error.references?.map(({ type, id }) => `${type} ${id}`).join(', ');
  return error.type.replaceAll('_', ' ') + (detail === undefined ? '' : `: ${detail}`);
}

/** Creates a rule, or updates its query. The user's actions and artifacts, and whether the rule is enabled, are kept. */
export async function installRule(kibana: KibanaClient, { id, body }: Rule): Promise<Receipt> {
  const path = `/api/alerting/rule/${id}`;
  const receipt = (state: Receipt['state'], note: string | null): Receipt => ({
    type: 'rule',
    id,
    title: body.name,
    state: note === null ? state : 'refused',
    note,
    url: null,
  });
  const existing = await kibana.send('GET', path);
  if (existing.status === 404) return receipt('created', (await kibana.send('POST', path, body)).refusal);
  if (existing.refusal !== null) return receipt('refused', existing.refusal);

  const { name, schedule, params } = body;
  const { actions } = existing.body;
  const update = {
    name,
    schedule,
    params,
    ...picked(existing.body, ['tags', 'notify_when', 'throttle', 'alert_delay', 'flapping', 'artifacts']),
    actions: (Array.isArray(actions) ? actions : [])
      .filter(isJsonObject)
      .map((action) => picked(action, ACTION_KEYS)),
  };
  return receipt('updated', (await kibana.send('PUT', path, update)).refusal);
}

/** Kibana returns more keys than it takes back. */
const ACTION_KEYS = [
  'id',
  'uuid',
  'group',
  'params',
  'frequency',
  'alerts_filter',
  'use_alert_data_for_template',
];

function picked(object: JsonObject, keys: string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => keys.includes(key) && value !== null),
  );
}
