import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll } from '@jest/globals';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

/** A loopback server that keeps what is posted to it. `receiver.answer` gives a status and headers, or null for no answer. */
export async function startReceiver() {
  const receiver = {
    requests: [],
    answer: () => [200],
    /** The bodies that were answered with 200. */
    get taken() {
      return receiver.requests.filter(({ status }) => status === 200).map(({ body }) => JSON.parse(body));
    },
    alerts: (rule, state = 'firing') =>
      receiver.taken.filter((alert) => alert.rule === rule && alert.state === state),
  };
  const server = http.createServer(async (request, response) => {
    const received = { url: request.url, headers: request.headers, body: await buffer(request) };
    const [status, headers] = receiver.answer(received) ?? [];
    receiver.requests.push({ ...received, status });
    if (status !== undefined) response.writeHead(status, headers).end();
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  return receiver;
}
