import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import type { Service } from '../app/parts.js';
import { writerOf } from '../app/writer.js';
import { type Alert, alertSchema, type Silence, silenceSchema } from '../core/model/alerts.js';
import { ApiFaults, InjectService, Parameters } from '../http/decorators.js';
import { alertsQuery, type AlertsQuery } from '../query/inputs.js';
import type { Listing } from '../query/queries.js';
import { listingOf } from '../query/schemas.js';
import { silenceRequest, type SilenceRequest } from './silences.js';

@ApiTags('alerts')
@ApiFaults()
@Controller('api/v1')
export class AlertsController {
  constructor(@InjectService() private readonly service: Service) {}

  @Get('alerts')
  @Parameters(1)
  @ApiOperation({ summary: 'Alerts, firing and past, newest first' })
  @ApiResponse({ status: 200, description: 'One page', standardSchema: listingOf(alertSchema) })
  alerts(@Query({ schema: alertsQuery }) query: AlertsQuery): Promise<Listing<Alert>> {
    return this.service.queries.alerts(query);
  }

  @Get('silences')
  @ApiOperation({ summary: 'The silences that are in force' })
  @ApiResponse({ status: 200, description: 'All of them', standardSchema: listingOf(silenceSchema) })
  async silences(): Promise<Listing<Silence>> {
    return { items: await this.service.silences.inForce(), next: null };
  }

  @Post('silences')
  @Parameters(1)
  @ApiOperation({ summary: 'Holds back notifications for a time' })
  @ApiResponse({ status: 201, description: 'The silence', standardSchema: silenceSchema })
  addSilence(@Body({ schema: silenceRequest }) request: SilenceRequest): Promise<Silence> {
    writerOf(this.service);
    return this.service.silences.add(request);
  }

  @Delete('silences/:id')
  @Parameters(1)
  @ApiOperation({ summary: 'Ends a silence now' })
  @ApiResponse({ status: 200, description: 'The silence', standardSchema: silenceSchema })
  endSilence(@Param('id', { schema: z.string().min(1).max(100) }) id: string): Promise<Silence> {
    writerOf(this.service);
    return this.service.silences.end(id);
  }
}
