import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { StagewatchError } from '../../../core/model/errors.js';
import { DAY } from '../../../core/model/units.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import type { Intake, Source, SourceState } from '../source.js';
import { livePathOf } from './file-names.js';
import { type FileContext, FollowedLog, LOG_PREFIX } from './followed-log.js';
import { findFiles, type FoundFile, inodeOf } from './paths.js';

const POLL_MS = 200;
/** With more logs than this, those that are dormant are closed. */
const MOST_KEPT_OPEN = 500;
/** A writer may create its next file only when it has something to say. */
const FORGET_MS = DAY;

/** Follows files, and the files that are or come to be in folders or to match patterns. */
export class FileSource implements Source {
  readonly state: SourceState;
  private readonly logs = new Map<string, FollowedLog>();
  private readonly goneSince = new Map<FollowedLog, number>();
  /** What is wrong at present. Each is reported when it begins. */
  private faults = new Set<string>();
  private earlierFaults = new Set<string>();

  constructor(
    private readonly paths: string[],
    private readonly log: Log,
    private readonly clock: Clock,
  ) {
    this.state = { description: paths.join(', '), matched: null, streams: 0, trouble: null };
  }

  async follow(intake: Intake, stop: AbortSignal): Promise<void> {
    try {
      for (let isFirst = true; !stop.aborted; isFirst = false) {
        await this.look({ intake, stop, clock: this.clock, onFault: (error) => this.report(error) }, isFirst);
        await this.clock.sleep(Math.max(POLL_MS, this.state.matched ?? 0), stop);
      }
    } finally {
      await Promise.all([...this.logs.values()].map((log) => log.close()));
    }
  }

  private async look(context: FileContext, isFirst: boolean): Promise<void> {
    const saved = isFirst ? context.intake.names(LOG_PREFIX) : [];
    for (const name of saved) this.logAt(name.slice(LOG_PREFIX.length), context);
    [this.earlierFaults, this.faults] = [this.faults, new Set()];
    const found = findFiles(this.paths, context.onFault);
    const troubles = [...this.faults];
    const files = await this.byLog(found, context);
    Object.assign(this.state, { matched: found.length, streams: files.size });

    for (const log of this.logs.values()) {
      if (context.stop.aborted) return;
      const own = files.get(log) ?? [];
      // It was followed by an earlier service, which was given other paths.
      if (isFirst && own.length === 0 && existsSync(log.path)) {
        this.logs.delete(log.path);
        continue;
      }
      await log.poll(own, files.size <= MOST_KEPT_OPEN);
      if (own.length > 0) this.goneSince.delete(log);
      else await this.noteGone(log);
    }
    this.state.trouble = troubles[0] ?? null;
  }

  /** A file belongs to the log that it is named after, unless it is another log's file under a new name. */
  private async byLog(found: FoundFile[], context: FileContext): Promise<Map<FollowedLog, FoundFile[]>> {
    const owners = new Map([...this.logs.values()].flatMap((log) => log.inodes.map((inode) => [inode, log])));
    const files = new Map<FollowedLog, FoundFile[]>();
    const taken = new Set<string>();
    for (const file of found) {
      const [path, inode] = [resolve(file.path), inodeOf(file.stats)];
      const owner = owners.get(inode);
      const isMoved = owner !== undefined && owner.path !== livePathOf(path) && (await owner.owns(file));
      // Links give one file several names.
      if (!isMoved && taken.has(inode)) continue;
      taken.add(inode);
      const log = isMoved ? owner : this.logAt(livePathOf(path), context);
      files.set(log, [...(files.get(log) ?? []), { ...file, path }]);
    }
    return files;
  }

  private logAt(path: string, context: FileContext): FollowedLog {
    const log = this.logs.get(path) ?? new FollowedLog(path, context);
    this.logs.set(path, log);
    return log;
  }

  private async noteGone(log: FollowedLog): Promise<void> {
    const since = this.goneSince.get(log) ?? this.clock.now();
    this.goneSince.set(log, since);
    if (this.clock.now() - since < FORGET_MS) return;
    await log.forget();
    this.logs.delete(log.path);
    this.goneSince.delete(log);
  }

  private report({ message }: StagewatchError): void {
    if (!this.faults.has(message) && !this.earlierFaults.has(message)) this.log.warn({}, message);
    this.faults.add(message);
  }
}
