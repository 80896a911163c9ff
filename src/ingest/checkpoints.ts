import * as z from 'zod';
import { StagewatchError } from '../core/model/errors.js';
import { isJsonObject, type Json, type JsonObject, tryParseJson } from '../core/model/json.js';
import { type ReaderChanges, withChanges } from '../core/read/state-changes.js';
import type { Checkpoint } from '../storage/journal.js';

/** Where a source has got to, and the state of its reader at that point. */
export interface ReaderCheckpoint<State> {
  cursor: Json;
  reader: State;
}

/** Each takes a reader's state from one version to the next, starting from version 1. */
const MIGRATIONS: ((reader: JsonObject) => JsonObject)[] = [];

/** A smaller state takes few enough pages to be written whole. */
const CHANGES_FROM_CHARS = 8 * 1024;

/** A checkpoint is lines of JSON in this form: a snapshot, and then the changes since. */
const envelope = z.object({
  // Version 1 did not write its number.
  version: z.int().min(1).default(1),
  cursor: z.custom<Json>(),
  reader: z.custom<JsonObject>(isJsonObject),
});

export function checkpointText(
  { cursor, reader }: ReaderCheckpoint<unknown>,
  migrations: typeof MIGRATIONS = MIGRATIONS,
): string {
  return JSON.stringify({ version: migrations.length + 1, cursor, reader });
}

/** Writes one reader's checkpoints. A snapshot is due once the changes outweigh the last, so snapshots cost no more than changes do. */
export class CheckpointWriter {
  private snapshotChars = 0;
  private changeChars = 0;

  constructor(
    private readonly source: string,
    private readonly reader: { save(isWhole: boolean): ReaderChanges },
  ) {}

  next(cursor: Json): Checkpoint {
    const isWhole = this.snapshotChars < Math.max(CHANGES_FROM_CHARS, this.changeChars);
    const state = checkpointText({ cursor, reader: this.reader.save(isWhole) });
    if (isWhole) this.snapshotChars = state.length;
    this.changeChars = isWhole ? 0 : this.changeChars + state.length;
    return { source: this.source, state, isChange: !isWhole };
  }
}

/** The cursor of a checkpoint, or of any end of it that is whole lines. */
export function cursorIn(source: string, text: string): Json {
  return parseLine(source, text.slice(text.lastIndexOf('\n') + 1)).cursor;
}

function parseLine(source: string, line: string): z.infer<typeof envelope> {
  const { data } = envelope.safeParse(tryParseJson(line));
  if (data !== undefined) return data;
  throw new StagewatchError(
    'damaged',
    `The checkpoint of ${source} is damaged. Restore the data folder from a backup.`,
  );
}

/** An older checkpoint is migrated as it is read, and stored in today's form by its source's next commit. So a kill loses nothing. */
export function parseCheckpoint<State>(
  source: string,
  text: string,
  migrations: typeof MIGRATIONS = MIGRATIONS,
): ReaderCheckpoint<State> {
  const [first = '', ...others] = text.split('\n');
  const [snapshot, changes] = [parseLine(source, first), others.map((line) => parseLine(source, line))];
  const { version, cursor } = changes.at(-1) ?? snapshot;
  const partOf = ({ reader }: { reader: unknown }): ReaderChanges => reader as ReaderChanges;
  const reader = withChanges(partOf(snapshot), changes.map(partOf)) as unknown as JsonObject;
  if (version > migrations.length + 1)
    throw new StagewatchError(
      'bad_input',
      `The checkpoint of ${source} has version ${version}, and this stagewatch reads up to version ${migrations.length + 1}. Upgrade stagewatch.`,
    );
  return {
    cursor,
    reader: migrations.slice(version - 1).reduce((state, migrate) => migrate(state), reader) as State,
  };
}
