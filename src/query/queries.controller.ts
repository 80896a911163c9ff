import { Controller, Get, Inject, Param, Query } from '@nestjs/common';
import { ApiResponse, ApiTags } from '@nestjs/swagger';
import type { LogEvent } from '../core/model/events.js';
import {
  type Distribution,
  distributionSchema,
  type StageStatistics,
  stageStatisticsSchema,
  type Submission,
  submissionSchema,
  type Timeline,
  timelineSchema,
} from '../core/model/timeline.js';
import type { Comparison } from '../core/timeline/findings/comparison.js';
import { Answers, ApiFaults } from '../http/decorators.js';
import { errorSchema, listingSchema } from '../http/schemas.js';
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
  type SlowRun,
  slowRunSchema,
  type UnknownLines,
  unknownLinesSchema,
} from './insight-schemas.js';
import { deployTimes, slowestRuns, unknownLines } from './insights.js';
import type { Listing } from './listing.js';
import { Queries } from './queries.js';
import { comparisonSchema, eventSchema } from './schemas.js';

@ApiTags('queries')
@ApiFaults()
@Controller('api/v1')
export class QueriesController {
  constructor(@Inject(Queries) private readonly queries: Queries) {}

  @Get('submissions')
  @Answers('Submissions, newest first', listingSchema(submissionSchema), 'One page')
  submissions(@Query({ schema: submissionsQuery }) query: SubmissionsQuery): Promise<Listing<Submission>> {
    return this.queries.submissions(query);
  }

  @Get('submissions/:id/timeline')
  @Answers('What happened to one submission, by any spelling of its name', timelineSchema, 'Its timeline')
  @ApiResponse({ status: 404, description: 'There is none of that name', standardSchema: errorSchema })
  timeline(@Param('id', { schema: submissionName }) id: string): Promise<Timeline> {
    return this.queries.timeline(id);
  }

  @Get('events')
  @Answers('Events, by default the oldest first', listingSchema(eventSchema), 'One page')
  events(@Query({ schema: eventsQuery }) query: EventsQuery): Promise<Listing<LogEvent>> {
    return this.queries.events(query);
  }

  @Get('stages')
  @Answers('Statistics of stage durations', listingSchema(stageStatisticsSchema), 'One page')
  stages(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Listing<StageStatistics>> {
    return this.queries.stages(query);
  }

  @Get('stages/distributions')
  @Answers(
    'The same statistics, with quantiles and a histogram',
    listingSchema(distributionSchema),
    'One page',
  )
  distributions(@Query({ schema: stagesQuery }) query: StagesQuery): Promise<Listing<Distribution>> {
    return this.queries.distributions(query);
  }

  @Get('stages/slowest')
  @Answers(
    'The slowest runs of a stage that succeeded and are on a timeline',
    listingSchema(slowRunSchema),
    'The slowest first',
  )
  async slowest(@Query({ schema: slowestQuery }) query: SlowestQuery): Promise<Listing<SlowRun>> {
    return { items: await slowestRuns(this.queries.store, query), next: null };
  }

  @Get('deploy-times')
  @Answers('How long the newest submissions took to deploy', deployTimesSchema, 'Their times')
  deployTimes(@Query({ schema: deployTimesQuery }) query: DeployTimesQuery): Promise<DeployTimes> {
    return deployTimes(this.queries.store, query);
  }

  @Get('comparison')
  @Answers('Two submissions, stage by stage', comparisonSchema, 'The comparison')
  @ApiResponse({ status: 404, description: 'One of them is not known', standardSchema: errorSchema })
  comparison(@Query({ schema: comparisonQuery }) query: ComparisonQuery): Promise<Comparison> {
    return this.queries.comparison(query);
  }

  @Get('unknown-lines')
  @Answers('The commonest lines that no form knows', unknownLinesSchema, 'Their templates')
  unknownLines(@Query({ schema: unknownLinesQuery }) query: UnknownLinesQuery): Promise<UnknownLines> {
    return unknownLines(this.queries.store, query);
  }
}
