import { Controller, Get, Inject, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  type FailureCount,
  failureCountSchema,
  type Incident,
  incidentSchema,
  type ListedProfile,
  listedProfileSchema,
  type Report,
  reportSchema,
} from '../core/model/fleet.js';
import { Answers, ApiFaults } from '../http/decorators.js';
import { listingSchema } from '../http/schemas.js';
import { countFailures, listProfiles } from './fleet.js';
import { findIncidents } from './incidents.js';
import { fleetQuery, type FleetQuery, profilesQuery, type ProfilesQuery } from './inputs.js';
import type { Listing } from './listing.js';
import { Queries } from './queries.js';

@ApiTags('fleet')
@ApiFaults()
@Controller('api/v1')
export class FleetController {
  constructor(@Inject(Queries) private readonly queries: Queries) {}

  @Get('failures')
  @Answers(
    'Failed submissions, by cause and owner',
    listingSchema(failureCountSchema),
    'The most frequent first',
  )
  async failures(@Query({ schema: fleetQuery }) query: FleetQuery): Promise<Listing<FailureCount>> {
    return { items: await countFailures(this.queries.store, query), next: null };
  }

  @Get('incidents')
  @Answers(
    'Periods in which a stage or a step was slower, or failed more, than its own history',
    listingSchema(incidentSchema),
    'The newest first',
  )
  async incidents(@Query({ schema: fleetQuery }) query: FleetQuery): Promise<Listing<Incident>> {
    return { items: await findIncidents(this.queries.store, query), next: null };
  }

  @Get('report')
  @Answers('The figures, failures and incidents of a period', reportSchema, 'The report')
  report(@Query({ schema: fleetQuery }) query: FleetQuery): Promise<Report> {
    return this.queries.report(query);
  }

  @Get('profiles')
  @Answers("Submissions' profiles, by throughput", listingSchema(listedProfileSchema), 'The fastest first')
  async profiles(
    @Query({ schema: profilesQuery }) { limit, ...filter }: ProfilesQuery,
  ): Promise<Listing<ListedProfile>> {
    return { items: (await listProfiles(this.queries.store, filter)).slice(0, limit), next: null };
  }
}
