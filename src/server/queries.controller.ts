import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import type { LogEvent } from '../model/events.js';
import {
  stageStatisticsSchema,
  submissionSchema,
  timelineSchema,
  type StageStatistics,
  type Submission,
  type Timeline,
} from '../model/timeline.js';
import type { Page } from '../usecases/queries.js';
import {
  eventsQuery,
  stagesQuery,
  submissionsQuery,
  type EventsQuery,
  type StagesQuery,
  type SubmissionsQuery,
} from '../usecases/query-inputs.js';
import type { Service } from '../usecases/service.js';
import { ApiFaults, InjectService, Parameters } from './decorators.js';
import { errorSchema, eventSchema, pageOf } from './schemas.js';

@ApiTags('queries')
@ApiFaults()
@Controller('api/v1')
export class QueriesController {
  constructor(@InjectService() private readonly service: Service) {}

  @Get('submissions')
  @Parameters(1)
  @ApiOperation({ summary: 'Submissions, newest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(submissionSchema) })
  submissions(@Query({ schema: submissionsQuery }) query: SubmissionsQuery): Promise<Page<Submission>> {
    return this.service.queries.submissions(query);
  }

  @Get('submissions/:id/timeline')
  @Parameters(1)
  @ApiOperation({ summary: 'What happened to one submission, by any spelling of its name' })
  @ApiResponse({ status: 200, description: 'Its timeline', standardSchema: timelineSchema })
  @ApiResponse({ status: 404, description: 'There is none of that name', standardSchema: errorSchema })
  timeline(@Param('id', { schema: z.string().min(1).max(500) }) id: string): Promise<Timeline> {
    return this.service.queries.timeline(id);
  }

  @Get('events')
  @Parameters(1)
  @ApiOperation({ summary: 'Events, oldest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(eventSchema) })
  events(@Query({ schema: eventsQuery }) query: EventsQuery): Promise<Page<LogEvent>> {
    return this.service.queries.events(query);
  }

  @Get('stages')
  @Parameters(1)
  @ApiOperation({ summary: 'Statistics of stage durations' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(stageStatisticsSchema) })
  stages(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Page<StageStatistics>> {
    return this.service.queries.stages(query);
  }
}
