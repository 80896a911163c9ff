import { z } from 'zod';
import { StagewatchError } from '../core/model/errors.js';
import { isJsonObject, type Json, type JsonObject, tryParseJson } from '../core/model/json.js';

/** Where a source has got to, and the state of its reader at that point. */
export interface ReaderCheckpoint<State> {
  cursor: Json;
  reader: State;
}

/** Each takes a reader's state from one version to the next, starting from version 1. */
const MIGRATIONS: ((reader: JsonObject) => JsonObject)[] = [];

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

/** An older checkpoint is migrated as it is read, and stored in today's form by its source's next commit. So a kill loses nothing. */
export function parseCheckpoint<State>(
  source: string,
  text: string,
  migrations: typeof MIGRATIONS = MIGRATIONS,
): ReaderCheckpoint<State> {
  const { data } = envelope.safeParse(tryParseJson(text));
  if (data === undefined)
    throw new StagewatchError(
      'bad_input',
      `The checkpoint of ${source} is damaged. Restore the data folder from a backup.`,
    );
  const { version, cursor, reader } = data;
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
