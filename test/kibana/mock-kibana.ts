import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';
import { parseNdjson } from './saved-objects.js';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

const UPDATE_KEYS = [
  'name',
  'tags',
  'schedule',
  'params',
  'actions',
  'throttle',
  'notify_when',
  'alert_delay',
  'flapping',
  'artifacts',
];
const CREATE_KEYS = [...UPDATE_KEYS, 'rule_type_id', 'consumer', 'enabled'];
const ACTION_KEYS = [
  'group',
  'id',
  'params',
  'frequency',
  'uuid',
  'alerts_filter',
  'use_alert_data_for_template',
];

export const refusal = (statusCode, message) => [
  statusCode,
  { statusCode, error: http.STATUS_CODES[statusCode], message },
];

/**
 * Kibana's import, spaces and rules APIs, as its documentation and source describe them.
 * `kibana.interfere` may answer in its place, and `kibana.errorFor` may refuse one object.
 */
export async function startKibana({ basePath = '', spaces = [], authorization, tls } = {}) {
  const kibana = { objects: [], rules: new Map(), interfere: () => undefined, errorFor: () => undefined };

  async function importFile(space, query, headers, body) {
    const file = (
      await new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData()
    ).get('file');
    if (!file.name.endsWith('.ndjson')) return refusal(400, 'Invalid file extension');
    const results = parseNdjson(await file.text()).map((object) => {
      const namesakes = kibana.objects.filter(
        ({ type, origin }) => type === object.type && origin === object.id,
      );
      const here = namesakes.find((each) => each.space === space);
      const id = here?.id ?? (namesakes.length > 0 ? randomUUID() : object.id);
      const error =
        here && query.get('overwrite') !== 'true' ? { type: 'conflict' } : kibana.errorFor(object);
      return { object, here, id, error };
    });
    const errors = results
      .filter(({ error }) => error)
      .map(({ object: { type, id }, error }) => ({ type, id, error }));
    const fine = results.filter(({ error }) => !error);
    if (!errors.some(({ error }) => ['conflict', 'missing_references'].includes(error.type))) {
      const kept = kibana.objects.filter((each) => !fine.some(({ here }) => here === each));
      kibana.objects = [
        ...kept,
        ...fine.map(({ object, id }) => ({ ...object, id, origin: object.id, space })),
      ];
    }
    const successResults = fine.map(({ object, here, id }) => ({
      type: object.type,
      id: object.id,
      ...(here && { overwrite: true }),
      ...(id !== object.id && { destinationId: id }),
    }));
    return [
      200,
      {
        success: errors.length === 0,
        successCount: fine.length,
        successResults,
        ...(errors.length > 0 && { errors }),
      },
    ];
  }

  function rule(space, method, id, body) {
    const stored = kibana.rules.get(id);
    if (method !== 'POST' && stored?.space !== space)
      return refusal(404, `Saved object [alert/${id}] not found`);
    if (method === 'GET') return [200, stored];
    if (method === 'POST' && stored) return refusal(409, `Saved object [alert/${id}] conflict`);
    const given = JSON.parse(body);
    const [stray] = [
      ...Object.keys(given).filter((key) => !(method === 'PUT' ? UPDATE_KEYS : CREATE_KEYS).includes(key)),
      ...given.actions.flatMap(Object.keys).filter((key) => !ACTION_KEYS.includes(key)),
    ];
    if (stray) return refusal(400, `[request body.${stray}]: definition for this key is missing`);
    kibana.rules.set(id, {
      throttle: null,
      notify_when: null,
      ...stored,
      tags: [],
      artifacts: undefined,
      ...given,
      id,
      space,
    });
    return [200, kibana.rules.get(id)];
  }

  function answer({ method, url, headers }, body) {
    const { pathname, searchParams } = new URL(url, 'http://kibana');
    const [, space = 'default', route] =
      new RegExp(`^${basePath}(?:/s/([^/]+))?/api/(.*)`).exec(pathname) ?? [];
    if (route === undefined) return refusal(404, 'Not Found');
    if (headers.authorization !== authorization) return refusal(401, 'Unauthorized');
    if (method !== 'GET' && !headers['kbn-xsrf'])
      return refusal(400, 'Request must contain a kbn-xsrf header.');
    const id = route.split('/').at(-1);
    if (route.startsWith('spaces/space/') && spaces.includes(id)) return [200, { id }];
    if (route === 'saved_objects/_import' && method === 'POST')
      return importFile(space, searchParams, headers, body);
    return route.startsWith('alerting/rule/') ? rule(space, method, id, body) : refusal(404, 'Not Found');
  }

  const server = (tls ? https : http).createServer(tls ?? {}, async (request, response) => {
    const body = await buffer(request);
    const [status, reply, headers] = kibana.interfere(request) ?? (await answer(request, body));
    response.writeHead(status, headers).end(typeof reply === 'string' ? reply : JSON.stringify(reply));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  kibana.url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}${basePath}`;
  kibana.stop = () => server.close();
  return kibana;
}
