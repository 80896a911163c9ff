import {
  Catch,
  HttpException,
  type ArgumentsHost,
  type ExceptionFilter,
  type HttpServer,
} from '@nestjs/common';
import { messageOf, StagewatchError, type Fault } from '../model/errors.js';
import type { Log } from '../model/source.js';
import { UnknownSubmission } from '../usecases/queries.js';

const STATUSES: Record<Fault, number> = { bad_input: 400, not_found: 404, unavailable: 503 };

/** The one place where errors become HTTP. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(
    private readonly http: HttpServer,
    private readonly log: Log,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const [statusCode, body] = this.answerTo(error);
    this.http.reply(host.switchToHttp().getResponse(), { statusCode, ...body }, statusCode);
  }

  private answerTo(error: unknown): [status: number, body: object] {
    if (error instanceof UnknownSubmission)
      return [404, { message: error.message, near_matches: error.nearMatches }];
    if (error instanceof StagewatchError) return [STATUSES[error.fault], { message: error.message }];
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
