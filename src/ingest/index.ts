export type { Intake, Source, StreamFeed } from './sources/source.js';
