import { StagewatchError } from '../../model/errors.js';
import type { Intake, Log, Source } from '../../model/source.js';
import { pause } from '../../usecases/patience.js';
import { GrowingFile } from './growing-file.js';
import { findFiles, unreadable, type FoundFile } from './paths.js';

const POLL_MS = 200;
/** A file that has not changed for this long is closed, and looked at only now and then. */
const DORMANT_MS = 60_000;

/** Follows files, and the files that are or come to be in folders. A file is known by its inode, whatever its name. */
export class FileSource implements Source {
  private readonly open = new Map<string, GrowingFile>();
  /** When each closed file was last read, and what it looked like then. */
  private readonly dormant = new Map<string, { shape: string; readAt: number }>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly paths: string[],
    private readonly log: Log,
  ) {}

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    try {
      while (!stop.aborted) {
        const found = new Map(
          findFiles(this.paths, (error) => this.report(error)).map((file) => [nameOf(file), file]),
        );
        for (const name of new Set([...this.open.keys(), ...this.dormant.keys()])) {
          if (!found.has(name)) await this.letGo(name, intake, stop);
        }
        for (const [name, file] of found) await this.poll(name, file, intake, stop);
        await pause(Math.max(POLL_MS, found.size), stop);
      }
    } finally {
      await Promise.all([...this.open.values()].map((file) => file.close()));
    }
  }

  private async poll(
    name: string,
    { path, stats }: FoundFile,
    intake: Intake,
    stop: AbortSignal,
  ): Promise<void> {
    const shape = `${stats.size}:${stats.ctimeMs}`;
    const resting = this.dormant.get(name);
    if (stop.aborted || (resting?.shape === shape && Date.now() - resting.readAt < 10 * DORMANT_MS)) return;

    let isDormant = Date.now() - stats.mtimeMs > DORMANT_MS;
    try {
      const file = this.open.get(name) ?? (await GrowingFile.open(name, path, intake));
      this.open.set(name, file);
      this.dormant.delete(name);
      await file.poll(stop);
    } catch (error) {
      if (error instanceof StagewatchError) throw error;
      this.report(unreadable(path, error));
      isDormant = true;
    }
    if (!isDormant) return;
    await this.open.get(name)?.close();
    this.open.delete(name);
    this.dormant.set(name, { shape, readAt: Date.now() });
  }

  private async letGo(name: string, intake: Intake, stop: AbortSignal): Promise<void> {
    const file = this.open.get(name);
    await file?.finish(stop);
    await file?.close();
    this.open.delete(name);
    this.dormant.delete(name);
    if (!stop.aborted) await intake.forget(name);
  }

  private report({ message }: StagewatchError): void {
    if (!this.reported.has(message)) this.log.warn({}, message);
    this.reported.add(message);
  }
}

function nameOf({ stats }: FoundFile): string {
  return `file:${stats.dev}:${stats.ino}`;
}
