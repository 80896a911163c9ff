import type { IncomingMessage } from 'node:http';
import {
  type ArgumentsHost,
  Catch,
  type ExceptionFilter,
  HttpException,
  type HttpServer,
} from '@nestjs/common';
import { codeOf, type Fault, messageOf, StagewatchError } from '../core/model/errors.js';
import { LIMITS } from '../core/model/limits.js';
import { inMebibytes } from '../http/bodies.js';
import { UnknownSubmission } from '../query/find-submission.js';
import type { Log } from '../runtime/log.js';

const STATUSES: Record<Fault, number> = {
  bad_input: 400,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unavailable: 503,
  damaged: 503,
};

const HEADERS: Record<number, [name: string, value: string]> = {
  401: ['WWW-Authenticate', 'Bearer'],
  503: ['Retry-After', '5'],
};

const PROTOBUF = /^application\/(?:x-)?protobuf/i;

/** The one place where errors become HTTP. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(
    private readonly http: HttpServer,
    private readonly log: Log,
  ) {}

  async catch(error: unknown, host: ArgumentsHost): Promise<void> {
    const [statusCode, body] = this.answerTo(error);
    const response = host.switchToHttp().getResponse<{ removeHeader(name: string): void }>();
    // Closing while the sender still writes would show it a broken pipe, and not the reason.
    if (statusCode === 413) response.removeHeader('connection');
    const header = HEADERS[statusCode];
    if (header !== undefined) this.http.setHeader(response, ...header);

    // OTLP answers in the encoding of the request.
    const { url, headers } = host.switchToHttp().getRequest<IncomingMessage>();
    const protobuf = url?.startsWith('/v1/logs')
      ? PROTOBUF.exec(headers['content-type'] ?? '')?.[0]
      : undefined;
    this.http.setHeader(response, 'Content-Type', protobuf ?? 'application/json; charset=utf-8');
    const answer =
      protobuf === undefined
        ? { statusCode, ...body }
        : (await import('../ingest/sources/otlp/wire.js')).encodeStatus(
            'message' in body ? String(body.message) : '',
          );
    this.http.reply(response, answer, statusCode);
  }

  private answerTo(error: unknown): [status: number, body: object] {
    if (error instanceof UnknownSubmission)
      return [404, { message: error.message, near_matches: error.nearMatches }];
    if (error instanceof StagewatchError) return [STATUSES[error.fault], { message: error.message }];
    if (
      codeOf(error) === 'FST_ERR_CTP_BODY_TOO_LARGE' ||
      (error instanceof HttpException && error.getStatus() === 413)
    )
      return [413, { message: `The body is over ${inMebibytes(LIMITS.requestBytes)}. Send it in parts.` }];
    if (error instanceof HttpException) {
      const response = error.getResponse();
      return [error.getStatus(), typeof response === 'string' ? { message: response } : response];
    }
    // Fastify's own refusals, such as a malformed URL.
    const { statusCode } = error as { statusCode?: unknown };
    if (typeof statusCode === 'number' && statusCode < 500)
      return [statusCode, { message: messageOf(error) }];
    this.log.error({ err: error }, 'A request failed.');
    return [500, { message: "Something went wrong. The service's log has the details." }];
  }
}
