import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { HttpException } from '@nestjs/common';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';
import { tryParseJson } from '../core/model/json.js';
import { LIMITS } from '../core/model/limits.js';

const PUSH_ROUTES = ['/api/v1/logs', '/api/v1/uploads', '/v1/logs'];
const MOST_JSON_BYTES = 1024 * 1024;

export function inMebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}

/** Pushes get their bytes, and other routes JSON, whatever type a hurried `curl` claims. */
export function readBodies(adapter: FastifyAdapter): void {
  const fastify = adapter.getInstance();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    '*',
    { parseAs: 'buffer', bodyLimit: LIMITS.requestBytes },
    (request: { routeOptions: { url?: string | undefined } }, body: Buffer) =>
      Promise.resolve().then(() =>
        PUSH_ROUTES.includes(request.routeOptions.url ?? '') ? body : jsonIn(body),
      ),
  );
}

function jsonIn(body: Buffer): unknown {
  if (body.length > MOST_JSON_BYTES)
    throw new StagewatchError('too_large', `The body is over ${inMebibytes(MOST_JSON_BYTES)}.`);
  const value = body.length === 0 ? {} : tryParseJson(body.toString());
  if (value === undefined) throw new StagewatchError('bad_input', 'The body is not JSON.');
  return value;
}

/** Gzip is known by its header or by its first bytes. */
export async function decompressed(
  body: Buffer | undefined,
  encoding: string = 'identity',
  mostBytes: number,
): Promise<Buffer> {
  if (!/^(?:identity|(?:x-)?gzip|)$/i.test(encoding))
    throw new HttpException('Content-Encoding: expected gzip, or none.', 415);
  if (body === undefined || body.length === 0) return Buffer.alloc(0);
  if (!/gzip/i.test(encoding) && !(body[0] === 0x1f && body[1] === 0x8b)) return body;
  try {
    return await promisify(gunzip)(body, { maxOutputLength: mostBytes });
  } catch (error) {
    throw codeOf(error) === 'ERR_BUFFER_TOO_LARGE'
      ? new StagewatchError(
          'too_large',
          `The body is over ${inMebibytes(mostBytes)} once decompressed. Send it in parts.`,
        )
      : new StagewatchError('bad_input', `The body is not whole gzip data: ${messageOf(error)}.`);
  }
}
