import { Controller, Get, Inject, Param, Query } from '@nestjs/common';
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
import { Queries, type Page } from '../usecases/queries.js';
import {
  eventsQuery,
  stagesQuery,
  submissionsQuery,
  type EventsQuery,
  type StagesQuery,
  type SubmissionsQuery,
} from '../usecases/query-inputs.js';
import { errorSchema, eventSchema, pageOf } from './schemas.js';

/** Swagger looks for a method's parameters in metadata that only tsc emits. Their types come from their schemas. */
const OneParameter: MethodDecorator = Reflect.metadata('design:paramtypes', [Object]);

@ApiTags('queries')
@ApiResponse({ status: 400, description: 'A parameter is wrong', standardSchema: errorSchema })
@ApiResponse({ status: 503, description: 'The store cannot be reached', standardSchema: errorSchema })
@Controller('api/v1')
export class QueriesController {
  constructor(@Inject(Queries) private readonly queries: Queries) {}

  @Get('submissions')
  @OneParameter
  @ApiOperation({ summary: 'Submissions, newest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(submissionSchema) })
  submissions(@Query({ schema: submissionsQuery }) query: SubmissionsQuery): Promise<Page<Submission>> {
    return this.queries.submissions(query);
  }

  @Get('submissions/:id/timeline')
  @OneParameter
  @ApiOperation({ summary: 'What happened to one submission, by any spelling of its name' })
  @ApiResponse({ status: 200, description: 'Its timeline', standardSchema: timelineSchema })
  @ApiResponse({ status: 404, description: 'There is none of that name', standardSchema: errorSchema })
  timeline(@Param('id', { schema: z.string().min(1).max(500) }) id: string): Promise<Timeline> {
    return this.queries.timeline(id);
  }

  @Get('events')
  @OneParameter
  @ApiOperation({ summary: 'Events, oldest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(eventSchema) })
  events(@Query({ schema: eventsQuery }) query: EventsQuery): Promise<Page<LogEvent>> {
    return this.queries.events(query);
  }

  @Get('stages')
  @OneParameter
  @ApiOperation({ summary: 'Statistics of stage durations' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(stageStatisticsSchema) })
  stages(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Page<StageStatistics>> {
    return this.queries.stages(query);
  }
}
