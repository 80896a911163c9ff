export type { Intake, Source, SourceState, StreamFeed } from './sources/source.js';
export { Supervisor } from './sources/supervisor.js';
