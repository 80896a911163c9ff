import { Body, Controller, Delete, HttpCode, HttpException, Inject, Param, Post, Res } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import { Answers, ApiFaults, Summary } from '../http/decorators.js';
import { errorSchema } from '../http/schemas.js';
import { NO_SUCH_PROBE, probeId } from './probes.controller.js';
import { type ProbeRun, probeRunSchema } from './probes.js';
import { NotAllowed, ProbeQueue } from './queue.js';
import {
  type ProbeRequest,
  profileRequest,
  type ProfileRequest,
  stressRequest,
  type StressRequest,
} from './requests.js';

interface Response {
  header(name: string, value: string): unknown;
}

const QUEUED = { status: 202, description: 'The run; poll its Location', standardSchema: probeRunSchema };
const UNLISTED = {
  status: 403,
  description: 'The URL is not on the allow-list',
  standardSchema: errorSchema,
};

@ApiTags('probes')
@ApiFaults()
@Controller('api/v1')
export class ProbeQueueController {
  constructor(@Inject(ProbeQueue) private readonly queue: ProbeQueue) {}

  @Post('stress-checks')
  @HttpCode(202)
  @Summary('Queues a stress check')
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
  @Summary('Queues a profile')
  @ApiResponse(QUEUED)
  @ApiResponse(UNLISTED)
  startProfile(
    @Body({ schema: profileRequest }) request: ProfileRequest,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ProbeRun> {
    return this.submit({ kind: 'profile', ...request }, response);
  }

  @Delete('probes/:id')
  @Answers('Cancels a run, and keeps what it has finished', probeRunSchema, 'The run, which is over')
  @ApiResponse(NO_SUCH_PROBE)
  @ApiResponse({ status: 409, description: 'Another writer runs it', standardSchema: errorSchema })
  cancelProbe(@Param('id', { schema: probeId }) id: string): Promise<ProbeRun> {
    return this.queue.cancel(id);
  }

  private async submit(request: ProbeRequest, response: Response): Promise<ProbeRun> {
    try {
      const run = await this.queue.submit(request);
      response.header('Location', `/api/v1/probes/${run.id}`);
      return run;
    } catch (error) {
      throw error instanceof NotAllowed ? new HttpException(error.message, 403) : error;
    }
  }
}
