import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { Client } from 'undici';

/** The first request of a thread compiles the HTTP parser. One that goes nowhere keeps that out of the first latency. */
export async function rehearse(): Promise<void> {
  let hasAnswered = false;
  const wire = new Duplex({
    read: () => undefined,
    write(_chunk, _encoding, done): void {
      if (!hasAnswered) setImmediate(() => this.push('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}'));
      hasAnswered = true;
      done();
    },
  });
  const client = new Client('http://rehearsal.invalid', {
    connect: (_, done) => setImmediate(done, null, wire as Socket),
  });
  const { body } = await client.request({ method: 'POST', path: '/', body: '{}' });
  await body.toArray();
  await client.destroy();
}
