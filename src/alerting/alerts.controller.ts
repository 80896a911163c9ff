import { Body, Controller, Delete, Get, Inject, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import * as z from 'zod';
import {
  type Alert,
  alertSchema,
  type ListedRule,
  listedRuleSchema,
  type Silence,
  silenceSchema,
  singleAlertSchema,
} from '../core/model/alerts.js';
import { Answers, ApiFaults } from '../http/decorators.js';
import { listingSchema } from '../http/schemas.js';
import type { Listing } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import { RUNTIME } from '../runtime/providers.js';
import type { Store } from '../storage/store.js';
import { STORE } from '../storage/tokens.js';
import { alertsQuery, type AlertsQuery, listAlerts } from './list-alerts.js';
import { ruleName, RULES } from './rules/index.js';
import { silenceRequest, type SilenceRequest, Silences } from './silences.js';

// The model does not know the rules, so their names are added here.
const rule = z.enum([...ruleName.options, 'test']);
const grouped = z.array(singleAlertSchema.extend({ rule })).optional();
const listedAlert = alertSchema.extend({
  rule,
  grouped: grouped.describe(alertSchema.shape.grouped.description ?? ''),
});
const listedSilence = silenceSchema.extend({ rule: ruleName.nullable().describe('Null for every rule') });

@ApiTags('alerts')
@ApiFaults()
@Controller('api/v1')
export class AlertsController {
  constructor(
    @Inject(STORE) private readonly store: Store,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
    @Inject(Silences) private readonly silenceStore: Silences,
  ) {}

  @Get('alerts')
  @Answers('Alerts, firing and past, newest first', listingSchema(listedAlert), 'One page')
  alerts(@Query({ schema: alertsQuery }) query: AlertsQuery): Promise<Listing<Alert>> {
    return listAlerts({ store: this.store, clock: this.clock }, query);
  }

  @Get('rules')
  @Answers('The alert rules', listingSchema(listedRuleSchema), 'All of them')
  rules(): Listing<ListedRule> {
    return { items: RULES.map(({ name, title, docs }) => ({ name, title, ...docs })), next: null };
  }

  @Get('silences')
  @Answers('The silences that are in force', listingSchema(listedSilence), 'All of them')
  async silences(): Promise<Listing<Silence>> {
    return { items: await this.silenceStore.inForce(), next: null };
  }

  @Post('silences')
  @Answers('Holds back notifications for a time', listedSilence, 'The silence', 201)
  addSilence(@Body({ schema: silenceRequest }) request: SilenceRequest): Promise<Silence> {
    return this.silenceStore.add(request);
  }

  @Delete('silences/:id')
  @Answers('Ends a silence now', listedSilence, 'The silence')
  endSilence(@Param('id', { schema: z.string().min(1).max(100) }) id: string): Promise<Silence> {
    return this.silenceStore.end(id);
  }
}
