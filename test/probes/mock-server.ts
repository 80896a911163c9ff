import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

// An inference server of all five protocols, with known latencies. The benchmark uses it too, so it imports nothing of Jest's.

export const event = (data) => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
export const SSE = { 'content-type': 'text/event-stream' };

function healthyReply(path, { n = 1, num_samples = 1, max_tokens = 4 }) {
  const each = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const usage = { prompt_tokens: 11, completion_tokens: n * max_tokens };
  if (path.endsWith(':predict')) return { predictions: ['Hello'] };
  if (path.endsWith('/infer'))
    return { outputs: [{ name: 'text_output', datatype: 'BYTES', shape: [1], data: ['Hello'] }] };
  if (path.startsWith('/v2/')) return { text_output: 'Hello' };
  if (path.includes('/chat/'))
    return { choices: each(n, (index) => ({ index, message: { content: 'Hello' } })), usage };
  if (path.endsWith('/completions'))
    return { choices: each(n, (index) => ({ index, text: 'Hello' })), usage };
  return {
    prompt_tokens: 11,
    responses: each(num_samples, () => ({ text: 'Hello', generated_tokens: max_tokens })),
  };
}

/**
 * `answer(response, seen)` may wait, and may answer. If it has not begun to, a healthy reply follows. A number is a
 * latency in milliseconds.
 */
export async function startMock(answer = 0, tls = null) {
  const mock = { answer, requests: [], inFlight: 0, peak: 0, connections: 0 };
  const handle = async (request, response) => {
    mock.peak = Math.max(mock.peak, ++mock.inFlight);
    response.on('close', () => mock.inFlight--);
    const body = JSON.parse((await text(request).catch(() => '')) || '{}');
    const seen = { path: request.url, headers: request.headers, body, index: mock.requests.length };
    mock.requests.push(seen);
    if (typeof mock.answer === 'function') await mock.answer(response, seen);
    else if (mock.answer > 0) await sleep(mock.answer);
    if (!response.headersSent && !response.destroyed)
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify(healthyReply(request.url.split('?')[0], body)));
  };
  const server = tls === null ? http.createServer(handle) : https.createServer(tls, handle);
  server.on('connection', () => mock.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `${tls === null ? 'http' : 'https'}://127.0.0.1:${server.address().port}`;
  return Object.assign(mock, {
    origin,
    url: `${origin}/v1/completions`,
    close: () => server.close().closeAllConnections(),
  });
}

/** Never answers. */
export const hang = (response) => once(response, 'close');

/** What a DCGM exporter says of the GPU of one pod. */
export function metrics(values, pod = 'otter-1') {
  const labels = `gpu="0",UUID="GPU-${pod}",modelName="Test GPU",pod="${pod}",note="a \\"b\\", {c} 1"`;
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([field, value]) => `# TYPE DCGM_FI_DEV_${field} gauge\nDCGM_FI_DEV_${field}{${labels}} ${value}\n`)
    .join('');
}
