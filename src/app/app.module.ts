import {
  type DynamicModule,
  type FactoryProvider,
  Global,
  Inject,
  Module,
  type BeforeApplicationShutdown,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { SECOND } from '../core/model/units.js';
import { Changes } from '../runtime/changes.js';
import { type Clock, systemClock } from '../runtime/clock.js';
import { provide, RUNTIME, SETTINGS } from '../runtime/providers.js';
import { publicUrlOf } from '../runtime/setting-types.js';
import type { Tracer } from '../runtime/tracing.js';
import { finishesWithin } from '../runtime/waiting.js';
import { tracerFor } from '../telemetry/configured.js';
import { Listener } from './listener.js';
import { createLog } from './log.js';
import type { LoadedSettings } from './settings/load.js';
import { WebController } from './web.controller.js';

/** Whatever a role's modules may ask for. It starts first and stops last. */
@Global()
@Module({ controllers: [WebController] })
export class AppModule implements BeforeApplicationShutdown {
  constructor(
    @Inject(RUNTIME.tracer) private readonly tracer: Tracer | null,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
  ) {}

  /** `extra` are the providers that only this role has. */
  static with(settings: LoadedSettings, extra: FactoryProvider[] = []): DynamicModule {
    const { clock, log, webUrl } = RUNTIME;
    const providers = [
      { provide: SETTINGS, useValue: settings },
      { provide: clock, useValue: systemClock },
      { provide: log, useFactory: () => createLog(settings) },
      provide(Listener, { host: HttpAdapterHost }, ({ host }) => new Listener(host, settings)),
      provide(
        webUrl,
        { listener: Listener },
        ({ listener }) =>
          () =>
            publicUrlOf(settings) ?? listener.url,
      ),
      provide(RUNTIME.tracer, { clock, log, webUrl }, (needs) =>
        tracerFor(process.env, needs.webUrl, needs.log, needs.clock),
      ),
      Changes,
      ...extra,
    ];
    return { module: AppModule, providers, exports: providers };
  }

  /** The last export of metrics reads the status, so it comes before the stores close. */
  async beforeApplicationShutdown(): Promise<void> {
    if (this.tracer !== null) await finishesWithin(this.clock, SECOND, this.tracer.close());
  }
}
