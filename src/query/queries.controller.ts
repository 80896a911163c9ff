import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Service } from '../app/parts.js';
import type { LogEvent } from '../core/model/events.js';
import {
  type StageStatistics,
  stageStatisticsSchema,
  type Submission,
  submissionSchema,
  type Timeline,
  timelineSchema,
} from '../core/model/timeline.js';
import type { Comparison } from '../core/timeline/findings/comparison.js';
import { ApiFaults, InjectService, Parameters } from '../http/decorators.js';
import {
  comparisonQuery,
  type ComparisonQuery,
  deployTimesQuery,
  type DeployTimesQuery,
  eventsQuery,
  type EventsQuery,
  slowestQuery,
  type SlowestQuery,
  stagesQuery,
  type StagesQuery,
  submissionName,
  submissionsQuery,
  type SubmissionsQuery,
  unknownLinesQuery,
  type UnknownLinesQuery,
} from './inputs.js';
import {
  type DeployTimes,
  deployTimesSchema,
  type Distribution,
  distributionSchema,
  type SlowRun,
  slowRunSchema,
  type UnknownLines,
  unknownLinesSchema,
} from './insight-schemas.js';
import { deployTimes, slowestRuns, unknownLines } from './insights.js';
import type { Listing } from './queries.js';
import { comparisonSchema, errorSchema, eventSchema, listingOf } from './schemas.js';

@ApiTags('queries')
@ApiFaults()
@Controller('api/v1')
export class QueriesController {
  constructor(@InjectService() private readonly service: Service) {}

  @Get('submissions')
  @Parameters(1)
  @ApiOperation({ summary: 'Submissions, newest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(submissionSchema) })
  submissions(@Query({ schema: submissionsQuery }) query: SubmissionsQuery): Promise<Listing<Submission>> {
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
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(eventSchema) })
  events(@Query({ schema: eventsQuery }) query: EventsQuery): Promise<Listing<LogEvent>> {
    return this.service.queries.events(query);
  }

  @Get('stages')
  @Parameters(1)
  @ApiOperation({ summary: 'Statistics of stage durations' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(stageStatisticsSchema) })
  stages(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Listing<StageStatistics>> {
    return this.service.queries.stages(query);
  }

  @Get('stages/distributions')
  @Parameters(1)
  @ApiOperation({ summary: 'The same statistics, with quantiles and a histogram' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(distributionSchema) })
  distributions(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Listing<Distribution>> {
    return this.service.queries.distributions(query);
  }

  @Get('stages/slowest')
  @Parameters(1)
  @ApiOperation({ summary: 'The slowest runs of a stage that succeeded and are on a timeline' })
  @ApiResponse({ status: 200, description: 'The slowest first', standardSchema: listingOf(slowRunSchema) })
  async slowest(@Query({ schema: slowestQuery }) query: SlowestQuery): Promise<Listing<SlowRun>> {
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
