import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Comparison } from '../core/timeline/findings/comparison.js';
import type { LogEvent } from '../core/model/events.js';
import {
  deployTimesSchema,
  distributionSchema,
  slowRunSchema,
  unknownLinesSchema,
  type DeployTimes,
  type Distribution,
  type SlowRun,
  type UnknownLines,
} from './insight-schemas.js';
import {
  stageStatisticsSchema,
  submissionSchema,
  timelineSchema,
  type StageStatistics,
  type Submission,
  type Timeline,
} from '../core/model/timeline.js';
import { deployTimes, slowestRuns, unknownLines } from './insights.js';
import type { Page } from './queries.js';
import {
  comparisonQuery,
  deployTimesQuery,
  eventsQuery,
  slowestQuery,
  stagesQuery,
  submissionName,
  submissionsQuery,
  unknownLinesQuery,
  type ComparisonQuery,
  type DeployTimesQuery,
  type EventsQuery,
  type SlowestQuery,
  type StagesQuery,
  type SubmissionsQuery,
  type UnknownLinesQuery,
} from './inputs.js';
import type { Service } from '../app/parts.js';
import { ApiFaults, InjectService, Parameters } from '../http/decorators.js';
import { comparisonSchema, errorSchema, eventSchema, pageOf } from './schemas.js';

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
  timeline(@Param('id', { schema: submissionName }) id: string): Promise<Timeline> {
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

  @Get('stages/distributions')
  @Parameters(1)
  @ApiOperation({ summary: 'The same statistics, with quantiles and a histogram' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: pageOf(distributionSchema) })
  distributions(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Page<Distribution>> {
    return this.service.queries.distributions(query);
  }

  @Get('stages/slowest')
  @Parameters(1)
  @ApiOperation({ summary: 'The slowest runs of a stage that succeeded and are on a timeline' })
  @ApiResponse({ status: 200, description: 'The slowest first', standardSchema: pageOf(slowRunSchema) })
  async slowest(@Query({ schema: slowestQuery }) query: SlowestQuery): Promise<Page<SlowRun>> {
    return { items: await slowestRuns(this.service.store, query), next: null };
  }

  @Get('deploy-times')
  @Parameters(1)
  @ApiOperation({ summary: 'How long the newest submissions took to deploy' })
  @ApiResponse({ status: 200, description: 'Their times', standardSchema: deployTimesSchema })
  deployTimes(@Query({ schema: deployTimesQuery }) query: DeployTimesQuery): Promise<DeployTimes> {
    return deployTimes(this.service.store, query);
  }

  @Get('comparison')
  @Parameters(1)
  @ApiOperation({ summary: 'Two submissions, stage by stage' })
  @ApiResponse({ status: 200, description: 'The comparison', standardSchema: comparisonSchema })
  @ApiResponse({ status: 404, description: 'One of them is not known', standardSchema: errorSchema })
  comparison(@Query({ schema: comparisonQuery }) query: ComparisonQuery): Promise<Comparison> {
    return this.service.queries.comparison(query);
  }

  @Get('unknown-lines')
  @Parameters(1)
  @ApiOperation({ summary: 'The commonest lines that no form knows' })
  @ApiResponse({ status: 200, description: 'Their templates', standardSchema: unknownLinesSchema })
  unknownLines(@Query({ schema: unknownLinesQuery }) query: UnknownLinesQuery): Promise<UnknownLines> {
    return unknownLines(this.service.store, query);
  }
}
