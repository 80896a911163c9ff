import type { IncomingHttpHeaders } from 'node:http';
import { Controller, HttpCode, Inject, Post, Query, Req } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiResponse, ApiTags } from '@nestjs/swagger';
import * as z from 'zod';
import { LIMITS } from '../core/model/limits.js';
import { decompressed } from '../http/bodies.js';
import { Answers, ApiFaults } from '../http/decorators.js';
import { errorSchema } from '../http/schemas.js';
import { type UploadSummary, uploadSummary } from './upload-summary.js';
import { Uploads } from './uploads.js';

const uploadQuery = z.strictObject({
  name: z.string().min(1).max(300).default('the file').describe("The file's name, for messages"),
});

@ApiTags('pushes')
@ApiFaults()
@Controller('api/v1')
export class UploadsController {
  constructor(@Inject(Uploads) private readonly uploads: Uploads) {}

  @Post('uploads')
  @HttpCode(200)
  @ApiConsumes('application/octet-stream')
  @ApiBody({ schema: { type: 'string', format: 'binary' } })
  @Answers('Stores a saved file, plain or gzipped, as `ingest` does', uploadSummary, 'It can be queried')
  @ApiResponse({ status: 413, description: 'The file is too large', standardSchema: errorSchema })
  async upload(
    @Query({ schema: uploadQuery }) { name }: z.infer<typeof uploadQuery>,
    @Req() { body, headers }: { body: Buffer | undefined; headers: IncomingHttpHeaders },
  ): Promise<UploadSummary> {
    const encoding = headers['content-encoding'];
    return this.uploads.add(name, () => decompressed(body, encoding, LIMITS.decompressedBytes));
  }
}
