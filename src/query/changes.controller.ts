import { Controller, Inject, type MessageEvent, Query, Sse } from '@nestjs/common';
import { ApiProduces, ApiResponse, ApiTags } from '@nestjs/swagger';
import { map, merge, Observable, timer } from 'rxjs';
import { SECOND } from '../core/model/units.js';
import { ApiFaults, Summary } from '../http/decorators.js';
import type { Clock } from '../runtime/clock.js';
import { RUNTIME } from '../runtime/providers.js';
import { ChangeWatcher } from './change-watcher.js';
import { changesQuery, type ChangesQuery } from './inputs.js';

/** Often enough for proxies, which close a silent connection. */
const HEARTBEAT_MS = 15 * SECOND;

@ApiTags('queries')
@ApiFaults()
@Controller('api/v1')
export class ChangesController {
  constructor(
    @Inject(ChangeWatcher) private readonly watcher: ChangeWatcher,
    @Inject(RUNTIME.clock) private readonly clock: Clock,
  ) {}

  @Sse('changes')
  @Summary('Server-sent events that say what to ask for again')
  @ApiProduces('text/event-stream')
  @ApiResponse({
    status: 200,
    description:
      'A `change` has the data `submissions` (the newest 50, or which are running), `alerts` (with silences) or `timeline` (of `submission`). Each comes once at the start. A `heartbeat` comes every 15 s.',
  })
  changes(@Query({ schema: changesQuery }) { submission }: ChangesQuery): Observable<MessageEvent> {
    return merge(
      timer(0, HEARTBEAT_MS).pipe(
        map(() => ({ type: 'heartbeat', data: new Date(this.clock.now()).toISOString() })),
      ),
      new Observable<MessageEvent>((stream) =>
        this.watcher.watch(submission, (topic) => stream.next({ type: 'change', data: topic })),
      ),
    );
  }
}
