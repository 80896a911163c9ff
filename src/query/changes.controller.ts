import { Controller, type MessageEvent, Query, Sse } from '@nestjs/common';
import { ApiOperation, ApiProduces, ApiResponse, ApiTags } from '@nestjs/swagger';
import { map, merge, Observable, timer } from 'rxjs';
import type { Service } from '../app/parts.js';
import { ApiFaults, InjectService, Parameters } from '../http/decorators.js';
import { ChangeWatcher } from './change-watcher.js';
import { changesQuery, type ChangesQuery } from './inputs.js';

/** Often enough for proxies, which close a silent connection. */
const HEARTBEAT_MS = 15_000;

@ApiTags('queries')
@ApiFaults()
@Controller('api/v1')
export class ChangesController {
  private readonly watcher: ChangeWatcher;

  constructor(@InjectService() { store, changes }: Service) {
    this.watcher = new ChangeWatcher(store, changes);
  }

  @Sse('changes')
  @Parameters(1)
  @ApiOperation({ summary: 'Server-sent events that say what to ask for again' })
  @ApiProduces('text/event-stream')
  @ApiResponse({
    status: 200,
    description:
      'A `change` has the data `submissions` (the newest 50, or which are running), `alerts` (with silences) or `timeline` (of `submission`). Each comes once at the start. A `heartbeat` comes every 15 s.',
  })
  changes(@Query({ schema: changesQuery }) { submission }: ChangesQuery): Observable<MessageEvent> {
    return merge(
      timer(0, HEARTBEAT_MS).pipe(map(() => ({ type: 'heartbeat', data: new Date().toISOString() }))),
      new Observable<MessageEvent>((stream) =>
        this.watcher.watch(submission, (topic) => stream.next({ type: 'change', data: topic })),
      ),
    );
  }
}
