import type { IncomingHttpHeaders } from 'node:http';
import {
  Controller,
  HttpCode,
  HttpException,
  Inject,
  Post,
  Query,
  Req,
  StreamableFile,
} from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiHeader, ApiResponse, ApiTags } from '@nestjs/swagger';
import * as z from 'zod';
import { StagewatchError } from '../core/model/errors.js';
import { LIMITS } from '../core/model/limits.js';
import { decompressed } from '../http/bodies.js';
import { ApiFaults, Summary } from '../http/decorators.js';
import { errorSchema } from '../http/schemas.js';
import { SETTINGS } from '../runtime/providers.js';
import { podNaming } from './engine.js';
import { Pushes } from './pushes.js';
import type { IngestSettings } from './settings.js';
import { decodedBody } from './sources/pushed-body.js';

interface Push {
  body: Buffer | undefined;
  headers: IncomingHttpHeaders;
}

const NAME = 'expected a name of up to 200 characters, such as pipeline or models/pipeline-0';
const pushQuery = z.strictObject({
  stream: z
    .string(NAME)
    .regex(/^[^\p{Cc}]{1,200}$/u, NAME)
    .describe("Pushes of one name are one log, or one collector's logs"),
});
const pushResult = z.object({
  stream: z.string(),
  duplicate: z.boolean().describe('It had been stored before, and was not stored again'),
  submissions: z.array(z.string()).describe('The keys of the first 100 that it said something of'),
  warnings: z.array(z.string()).describe('What could not be read of an export'),
});

@ApiTags('pushes')
@ApiFaults()
@ApiResponse({ status: 413, description: 'The body is too large', standardSchema: errorSchema })
@ApiHeader({
  name: 'Idempotency-Key',
  required: false,
  description: 'The same key and body again store nothing more',
})
@Controller()
export class LogsController {
  constructor(
    @Inject(Pushes) private readonly pushes: Pushes,
    @Inject(SETTINGS) private readonly settings: IngestSettings,
  ) {}

  @Post('api/v1/logs')
  @HttpCode(200)
  @Summary('Takes log text, plain or gzipped, and answers once it is on disk')
  @ApiConsumes('text/plain', 'application/x-ndjson', 'application/json')
  @ApiBody({ schema: { type: 'string' } })
  @ApiResponse({ status: 200, description: 'It is on disk', standardSchema: pushResult })
  @ApiResponse({ status: 409, description: 'The key was used for another body', standardSchema: errorSchema })
  async pushText(
    @Query({ schema: pushQuery }) { stream }: z.infer<typeof pushQuery>,
    @Req() { body, headers }: Push,
  ): Promise<z.infer<typeof pushResult>> {
    const text = await decodedBody(
      await decompressed(body, headers['content-encoding'], LIMITS.decompressedBytes),
    );
    return { stream, ...(await this.pushes.text(stream, text, keyIn(headers))) };
  }

  @Post('v1/logs')
  @HttpCode(200)
  @Summary('Takes OTLP logs, and answers once they are on disk')
  @ApiConsumes('application/x-protobuf', 'application/json')
  @ApiBody({ schema: { type: 'object' }, description: 'An ExportLogsServiceRequest' })
  @ApiResponse({ status: 200, description: 'An empty ExportLogsServiceResponse' })
  async pushOtlp(@Req() { body, headers }: Push): Promise<StreamableFile> {
    const type = /^application\/(?:json|(?:x-)?protobuf)/i
      .exec(headers['content-type'] ?? '')?.[0]
      .toLowerCase();
    if (type === undefined)
      throw new HttpException('Content-Type: expected application/x-protobuf or application/json.', 415);
    const encoding = type.endsWith('json') ? 'json' : 'protobuf';
    const bytes = await decompressed(body, headers['content-encoding'], LIMITS.requestBytes);
    // Protobuf is slow to load, and most services are never sent any.
    const { streamsInOtlp } = await import('./sources/otlp/streams.js');
    await this.pushes.records(
      streamsInOtlp(bytes, encoding, podNaming(this.settings)),
      bytes,
      keyIn(headers),
    );
    return new StreamableFile(Buffer.from(encoding === 'json' ? '{}' : ''), { type });
  }
}

function keyIn({ 'idempotency-key': key }: IncomingHttpHeaders): string | undefined {
  if (key === '' || Array.isArray(key))
    throw new StagewatchError('bad_input', 'Idempotency-Key: expected one value.');
  return key;
}
