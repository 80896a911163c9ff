import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpException,
  Param,
  Post,
  Query,
  Res,
} from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import type { Service } from '../app/parts.js';
import { writerOf } from '../app/writer.js';
import { StagewatchError } from '../core/model/errors.js';
import { ApiFaults, InjectService, Parameters } from '../http/decorators.js';
import type { Listing } from '../query/queries.js';
import { errorSchema, listingOf } from '../query/schemas.js';
import { isOver, type ProbeRun, probeRunSchema } from './probes.js';
import { NotAllowed } from './queue.js';
import {
  type ProbeRequest,
  profileRequest,
  type ProfileRequest,
  stressRequest,
  type StressRequest,
} from './requests.js';
import { findRun, listRuns, probesQuery, type ProbesQuery } from './runs.js';

interface Response {
  header(name: string, value: string): unknown;
}

const probeId = z.string().min(1).max(100);
const QUEUED = { status: 202, description: 'The run; poll its Location', standardSchema: probeRunSchema };
const UNLISTED = {
  status: 403,
  description: 'The URL is not on the allow-list',
  standardSchema: errorSchema,
};
const UNKNOWN = { status: 404, description: 'There is no such probe', standardSchema: errorSchema };

@ApiTags('probes')
@ApiFaults()
@Controller('api/v1')
export class ProbesController {
  constructor(@InjectService() private readonly service: Service) {}

  @Post('stress-checks')
  @HttpCode(202)
  @Parameters(2)
  @ApiOperation({ summary: 'Queues a stress check' })
  @ApiResponse(QUEUED)
  @ApiResponse(UNLISTED)
  startStressCheck(
    @Body({ schema: stressRequest }) request: StressRequest,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ProbeRun> {
    return this.submit({ kind: 'stress_check', ...request }, response);
  }

  @Post('profiles')
  @HttpCode(202)
  @Parameters(2)
  @ApiOperation({ summary: 'Queues a profile' })
  @ApiResponse(QUEUED)
  @ApiResponse(UNLISTED)
  startProfile(
    @Body({ schema: profileRequest }) request: ProfileRequest,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ProbeRun> {
    return this.submit({ kind: 'profile', ...request }, response);
  }

  @Get('probes')
  @Parameters(1)
  @ApiOperation({ summary: 'Stress checks and profiles of our own, newest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(probeRunSchema) })
  probes(@Query({ schema: probesQuery }) query: ProbesQuery): Promise<Listing<ProbeRun>> {
    return listRuns(this.service.store, query);
  }

  @Get('probes/allowed')
  @ApiOperation({ summary: 'The URLs that this service may probe' })
  @ApiResponse({
    status: 200,
    description: 'Their patterns; none on a replica',
    standardSchema: z.object({ allowed: z.array(z.string()) }),
  })
  allowedUrls(): { allowed: string[] } {
    return { allowed: this.service.writer?.probes.allowed ?? [] };
  }

  @Get('probes/:id')
  @Parameters(1)
  @ApiOperation({ summary: 'One run, with what it has measured so far' })
  @ApiResponse({ status: 200, description: 'The run', standardSchema: probeRunSchema })
  @ApiResponse(UNKNOWN)
  async probe(@Param('id', { schema: probeId }) id: string): Promise<ProbeRun> {
    const run = (await this.service.writer?.probes.find(id)) ?? (await findRun(this.service.store, id));
    if (run === null) throw new StagewatchError('not_found', `No probe has the id ${id}.`);
    return run;
  }

  @Delete('probes/:id')
  @Parameters(1)
  @ApiOperation({ summary: 'Cancels a run, and keeps what it has finished' })
  @ApiResponse({ status: 200, description: 'The run, which is over', standardSchema: probeRunSchema })
  @ApiResponse(UNKNOWN)
  @ApiResponse({ status: 409, description: 'Another writer runs it', standardSchema: errorSchema })
  async cancelProbe(@Param('id', { schema: probeId }) id: string): Promise<ProbeRun> {
    const run = (await writerOf(this.service).probes.cancel(id)) ?? (await this.probe(id));
    if (!isOver(run))
      throw new StagewatchError('conflict', 'Another writer runs this probe. Cancel it there.');
    return run;
  }

  private async submit(request: ProbeRequest, response: Response): Promise<ProbeRun> {
    try {
      const run = await writerOf(this.service).probes.submit(request);
      response.header('Location', `/api/v1/probes/${run.id}`);
      return run;
    } catch (error) {
      throw error instanceof NotAllowed ? new HttpException(error.message, 403) : error;
    }
  }
}
