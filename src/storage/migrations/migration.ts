import type { Client } from '@elastic/elasticsearch';
import type { Database } from 'better-sqlite3';
import { StagewatchError } from '../../core/model/errors.js';
import type { Indices } from '../elasticsearch/indices.js';

/** Takes a store from the format before to `format`. A part is left out where that store needs no change. */
export interface Migration {
  format: number;
  /** Ends the sentence "Upgrading … to format 2: …". */
  does: string;
  /** Runs in one transaction, on embedded stores and journals alike, and on every new one. */
  sqlite?(database: Database): void;
  /** Runs once the current templates are installed. After a kill it runs again, so it must be safe to repeat. */
  elasticsearch?(client: Client, indices: Indices): Promise<void>;
}

export interface Upgrade {
  migrations: Migration[];
  /** Is given a sentence before each step. */
  tell: (sentence: string) => void;
}

export function latestFormat({ migrations }: Upgrade): number {
  return migrations.at(-1)?.format ?? 1;
}

/** `has` begins the sentence, and `flag` chooses another store. */
export function refuseNewer(format: number, upgrade: Upgrade, has: string, flag: string): void {
  if (format <= latestFormat(upgrade)) return;
  throw new StagewatchError(
    'bad_input',
    `${has} store format ${format}, and this stagewatch reads format ${latestFormat(upgrade)}. Upgrade stagewatch, or choose another ${flag}.`,
  );
}
