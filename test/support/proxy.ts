import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

/**
 * A loopback proxy in front of a real server, for the faults that the server will not produce on demand.
 * `proxy.handle` gets each request with its body, and may answer it or `forward` it.
 */
export async function startProxy(target, { tls, upstream = {} } = {}) {
  const proxy = { handle: ({ pass }) => pass() };
  const listener = async (request, response) => {
    const body = await buffer(request);
    const forward = (content = body, headers = {}) =>
      new Promise((resolve, reject) => {
        const all = {
          ...request.headers,
          ...upstream.headers,
          ...headers,
          'content-length': Buffer.byteLength(content),
        };
        delete all['transfer-encoding'];
        delete all.host;
        const client = target.startsWith('https') ? https : http;
        const onward = client.request(
          target + request.url,
          { ...upstream, method: request.method, headers: all },
          resolve,
        );
        response.on('close', () => onward.destroy());
        onward.on('error', reject).end(content);
      });
    const pass = async (headers, extra = {}) => {
      const answer = await forward(body, headers);
      response.writeHead(answer.statusCode, { ...answer.headers, ...extra }).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    };
    const reply = (status, json, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(json));
    try {
      await proxy.handle({ request, response, body, forward, pass, reply });
    } catch {
      response.destroy();
    }
  };
  const server = tls === undefined ? http.createServer(listener) : https.createServer(tls, listener);
  servers.push(server);
  // A test that blocks on kubectl would otherwise close an idle connection on a request that has just come.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.url = `${tls === undefined ? 'http' : 'https'}://127.0.0.1:${server.address().port}`;
  return proxy;
}
