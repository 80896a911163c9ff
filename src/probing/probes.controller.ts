import { Controller, Get, Inject, Optional, Param, Query } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import * as z from 'zod';
import { Answers, ApiFaults } from '../http/decorators.js';
import { errorSchema, listingSchema } from '../http/schemas.js';
import type { Listing } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import { RUNTIME } from '../runtime/providers.js';
import type { Store } from '../storage/store.js';
import { STORE } from '../storage/tokens.js';
import { type Allowance, allowanceSchema, type ProbeRun, probeRunSchema } from './probes.js';
import { ProbeQueue } from './queue.js';
import { listRuns, probesQuery, type ProbesQuery, requireRun } from './runs.js';
import type { ProbeSettings } from './settings.js';

export const probeId = z.string().min(1).max(100);
export const NO_SUCH_PROBE = {
  status: 404,
  description: 'There is no such probe',
  standardSchema: errorSchema,
};

@ApiTags('probes')
@ApiFaults()
@Controller('api/v1')
export class ProbesController {
  constructor(
    @Inject(STORE) private readonly store: Store,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
    @Inject(RUNTIME.settings) private readonly settings: ProbeSettings,
    @Optional() @Inject(ProbeQueue) private readonly queue?: ProbeQueue,
  ) {}

  @Get('probes')
  @Answers('Stress checks and profiles of our own, newest first', listingSchema(probeRunSchema), 'One page')
  probes(@Query({ schema: probesQuery }) query: ProbesQuery): Promise<Listing<ProbeRun>> {
    return listRuns(this.store, query, this.clock.now());
  }

  @Get('probes/allowed')
  @Answers(
    'The URLs that this service may probe, and its limits',
    allowanceSchema,
    'Their patterns; none on a replica',
  )
  allowedUrls(): Allowance {
    const { probe_max_requests: max_requests, probe_max_concurrency: max_concurrency } = this.settings;
    return { allowed: this.queue?.allowed ?? [], max_requests, max_concurrency };
  }

  @Get('probes/:id')
  @Answers('One run, with what it has measured so far', probeRunSchema, 'The run')
  @ApiResponse(NO_SUCH_PROBE)
  async probe(@Param('id', { schema: probeId }) id: string): Promise<ProbeRun> {
    return (await this.queue?.find(id)) ?? requireRun(this.store, id, this.clock.now());
  }
}
