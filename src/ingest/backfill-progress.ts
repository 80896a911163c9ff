import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digestOf } from '../core/model/digest.js';
import { messageOf } from '../core/model/errors.js';
import { isJsonObject, tryParseJson } from '../core/model/json.js';
import { VERSION } from '../core/model/version.js';
import type { PodState } from '../core/read/pod-reader.js';
import type { Store } from '../storage/store.js';

/** How far a backfill has come. All that it had read by then is in the store. */
export interface BackfillProgress {
  /** By time field, the first millisecond that is still to be read. */
  next: Record<string, number>;
  documents: number;
  totals: { all: number; known: number };
  keys: string[];
  readers: [stream: string, state: PodState][];
}

/** The file only saves time. Without it a backfill starts over, which changes nothing that is stored. */
export class ProgressFile {
  private readonly path: string;
  private isWritable = true;

  /** `request` is all that decides what is read, and how. Each request and each version has a file of its own. */
  constructor(
    dataDir: string,
    request: unknown,
    private readonly onWarning: (text: string) => void,
  ) {
    this.path = join(dataDir, `backfill-${digestOf(JSON.stringify([VERSION, request]), 16)}.json`);
  }

  async read(store: Store): Promise<BackfillProgress | null> {
    const json = existsSync(this.path) ? tryParseJson(readFileSync(this.path, 'utf8')) : null;
    if (!isJsonObject(json)) return null;
    const progress = json as unknown as BackfillProgress;
    // The store may have been emptied since.
    const [key] = progress.keys;
    return key === undefined || (await store.submissionRecord(key)) !== null ? progress : null;
  }

  write(progress: BackfillProgress): void {
    if (!this.isWritable) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(`${this.path}.new`, JSON.stringify(progress), { mode: 0o600 });
      renameSync(`${this.path}.new`, this.path);
    } catch (error) {
      this.isWritable = false;
      this.onWarning(
        `Cannot save the progress, so an interrupted backfill would start over: ${messageOf(error)}. Check --data-dir.`,
      );
    }
  }

  remove(): void {
    if (existsSync(this.path)) rmSync(this.path);
  }
}
