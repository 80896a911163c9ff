import { EventEmitter } from 'node:events';
import type { Alert } from '../core/model/alerts.js';
import type { Timeline } from '../core/model/timeline.js';

interface Events {
  /** The journal has taken a batch, or this source's checkpoint. */
  commit: [source: string | undefined];
  /** These submissions have changed. A listener that throws hears of them again. */
  timelines: [Timeline[]];
  /** Alerts have been stored, and these notifications queued. */
  alerts: [notifications: Alert[]];
}

/** Tells features what this process has just written to its journal, so that they need not know each other. A replica hears nothing. */
export class Changes extends EventEmitter<Events> {}
