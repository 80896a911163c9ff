import { EventEmitter } from 'node:events';
import type { Alert } from '../core/model/alerts.js';
import type { Timeline } from '../core/model/timeline.js';

/** What this process has just written to its journal. A remote store has it a moment later; a replica hears nothing. */
export class Changes extends EventEmitter<{ timelines: [Timeline[]]; alerts: [Alert[]] }> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }
}
