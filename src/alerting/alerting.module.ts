import { Module } from '@nestjs/common';
import { HealthModule } from '../health/health.module.js';
import { IngestCounters, Monitor } from '../health/index.js';
import { inBackground, provide, provideClass, RUNTIME, type Task, token } from '../runtime/providers.js';
import { repeatSeldom } from '../runtime/waiting.js';
import { ShippingModule } from '../storage/storage.module.js';
import { JOURNALED, STORE } from '../storage/tokens.js';
import { AlertHistory } from './alert-history.js';
import { Alerter } from './alerter.js';
import { AlertsController } from './alerts.controller.js';
import { alertPolicy, type Policy } from './decide.js';
import { Dispatcher } from './dispatcher.js';
import { createNotifiers } from './notifiers/configured.js';
import type { Notifier } from './notifiers/notifier.js';
import { Silences } from './silences.js';

const NOTIFIERS = token<Notifier[]>('notifiers');
const POLICY = token<Policy>('alert policy');
const SILENCE_EXPIRY = token<Task>('silence expiry');
const NEEDS = { ...RUNTIME, ...JOURNALED, history: AlertHistory };

/** Lists alerts and keeps silences. */
@Module({
  controllers: [AlertsController],
  providers: [provideClass(Silences, { ...RUNTIME, store: STORE })],
  exports: [Silences],
})
export class AlertsModule {}

/** Raises alerts and delivers them. */
@Module({
  imports: [AlertsModule, HealthModule, ShippingModule],
  providers: [
    provide(NOTIFIERS, RUNTIME, ({ settings, clock }) => createNotifiers(settings, clock)),
    provide(POLICY, RUNTIME, ({ settings, webUrl }) => alertPolicy(settings, webUrl)),
    provide(SILENCE_EXPIRY, { ...RUNTIME, silences: Silences }, (needs) => ({
      run: (stop) => repeatSeldom('end silences that have run out', () => needs.silences.tidy(), needs, stop),
    })),
    provideClass(AlertHistory, { ...RUNTIME, store: STORE }),
    provideClass(Dispatcher, { ...NEEDS, notifiers: NOTIFIERS }),
    provideClass(Alerter, {
      ...NEEDS,
      policy: POLICY,
      dispatcher: Dispatcher,
      monitor: Monitor,
      counters: IngestCounters,
    }),
    ...[Alerter, Dispatcher, SILENCE_EXPIRY].map((task) => inBackground(task)),
  ],
})
export class AlertingModule {}
