import { Module } from '@nestjs/common';
import { provide, provideClass, RUNTIME } from '../runtime/providers.js';
import { STORE } from '../storage/tokens.js';
import { ChangeWatcher } from './change-watcher.js';
import { ChangesController } from './changes.controller.js';
import { FleetController } from './fleet.controller.js';
import { QueriesController } from './queries.controller.js';
import { Queries } from './queries.js';

@Module({
  controllers: [QueriesController, FleetController, ChangesController],
  providers: [
    provide(Queries, { ...RUNTIME, store: STORE }, ({ store, clock }) => new Queries(store, clock)),
    provideClass(ChangeWatcher, { ...RUNTIME, store: STORE }),
  ],
})
export class QueryModule {}
