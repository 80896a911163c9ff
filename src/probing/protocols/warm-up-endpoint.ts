import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { Endpoint, Target } from '../probes.js';
import { HttpEndpoint } from './endpoint.js';

/** Healthy in every protocol. */
const REPLY = JSON.stringify({
  choices: [{ index: 0, text: 'a' }],
  predictions: ['a'],
  responses: [{ text: 'a' }],
  text_output: 'a',
  usage: { prompt_tokens: 1, completion_tokens: 1 },
});
const RESPONSE = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${REPLY.length}\r\n\r\n${REPLY}`;

/** The same client code over fake sockets, which send nothing and answer at once. */
export function warmUpEndpointFor(target: Target): Endpoint {
  return new HttpEndpoint(target, (_, done) => setImmediate(done, null, fakeSocket() as Socket));
}

function fakeSocket(): Duplex {
  return new Duplex({
    read: () => undefined,
    // A request is written all at once.
    writev(_chunks, done): void {
      setImmediate(() => this.push(RESPONSE));
      done();
    },
  });
}
