import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { StagewatchError } from '../../../core/model/errors.js';
import { DAY } from '../../../core/model/units.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import { Turns } from '../../../runtime/turns.js';
import type { Intake, Source, SourceState } from '../source.js';
import { Supervisor } from '../supervisor.js';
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
  readonly supervisor: Supervisor;
  // These are all by a log's path.
  private readonly logs = new Map<string, FollowedLog>();
  private readonly polls = new Map<string, Promise<void>>();
  private readonly goneSince = new Map<string, number>();
  private files = new Map<string, FoundFile[]>();
  /** What is wrong at present. Each is reported when it begins. */
  private faults = new Set<string>();
  private earlierFaults = new Set<string>();

  constructor(
    private readonly paths: string[],
    private readonly log: Log,
    private readonly clock: Clock,
  ) {
    this.state = { description: paths.join(', '), matched: null, streams: 0, trouble: null };
    this.supervisor = new Supervisor(log, clock);
  }

  async follow(intake: Intake, outerStop: AbortSignal): Promise<void> {
    const ended = new AbortController();
    const stop = AbortSignal.any([outerStop, ended.signal]);
    setMaxListeners(0, stop);
    const onFault = (error: StagewatchError): void => this.report(error);
    const context = { intake, stop, clock: this.clock, turns: new Turns(), onFault };
    try {
      for (let isFirst = true; !stop.aborted; isFirst = false) {
        await this.look(context, isFirst);
        await this.clock.sleep(Math.max(POLL_MS, this.state.matched ?? 0), stop);
      }
    } finally {
      ended.abort();
      await Promise.all(this.polls.values());
      await Promise.all([...this.logs.values()].map((log) => log.close()));
      this.logs.clear();
    }
  }

  /** It does not wait for the polls that it starts, so that it notices new lines while a backlog is read. */
  private async look(context: FileContext, isFirst: boolean): Promise<void> {
    const saved = isFirst ? context.intake.names(LOG_PREFIX) : [];
    for (const name of saved) this.logAt(name.slice(LOG_PREFIX.length), context);
    if (this.polls.size === 0) [this.earlierFaults, this.faults] = [this.faults, new Set()];
    const found = findFiles(this.paths, context.onFault);
    this.files = await this.byLog(found, context);
    const [trouble = null] = [...this.faults, ...this.earlierFaults];
    Object.assign(this.state, { matched: found.length, streams: this.files.size, trouble });

    for (const path of this.logs.keys()) {
      // It was followed by an earlier service, which was given other paths.
      if (isFirst && !this.files.has(path) && existsSync(path)) this.logs.delete(path);
      else if (!this.polls.has(path)) {
        const poll = this.supervisor.run(`the log ${path}`, () => this.poll(path, context), context.stop);
        this.polls.set(
          path,
          poll.then(() => void this.polls.delete(path)),
        );
      }
    }
  }

  private async poll(path: string, context: FileContext): Promise<void> {
    const log = this.logAt(path, context);
    try {
      await context.turns.run(log.backlogIn(this.files.get(path) ?? []), async () => {
        if (context.stop.aborted) return;
        const own = this.files.get(path) ?? [];
        await log.poll(own, this.files.size <= MOST_KEPT_OPEN);
        if (own.length > 0) this.goneSince.delete(path);
        else await this.noteGone(log);
      });
    } catch (error) {
      // It may be ahead of the journal, so the next attempt starts afresh.
      this.logs.delete(path);
      await log.close();
      throw error;
    }
  }

  /** A file belongs to the log that it is named after, unless it is another log's file under a new name. */
  private async byLog(found: FoundFile[], context: FileContext): Promise<Map<string, FoundFile[]>> {
    const owners = new Map([...this.logs.values()].flatMap((log) => log.inodes.map((inode) => [inode, log])));
    const files = new Map<string, FoundFile[]>();
    const taken = new Set<string>();
    for (const file of found) {
      const [path, inode] = [resolve(file.path), inodeOf(file.stats)];
      const owner = owners.get(inode);
      const isMoved = owner !== undefined && owner.path !== livePathOf(path) && (await owner.owns(file));
      // Links give one file several names.
      if (!isMoved && taken.has(inode)) continue;
      taken.add(inode);
      const log = isMoved ? owner : this.logAt(livePathOf(path), context);
      files.set(log.path, [...(files.get(log.path) ?? []), { ...file, path }]);
    }
    return files;
  }

  private logAt(path: string, context: FileContext): FollowedLog {
    const log = this.logs.get(path) ?? new FollowedLog(path, context);
    this.logs.set(path, log);
    return log;
  }

  private async noteGone(log: FollowedLog): Promise<void> {
    const since = this.goneSince.get(log.path) ?? this.clock.now();
    this.goneSince.set(log.path, since);
    if (this.clock.now() - since < FORGET_MS) return;
    await log.forget();
    this.logs.delete(log.path);
    this.goneSince.delete(log.path);
  }

  private report({ message }: StagewatchError): void {
    if (!this.faults.has(message) && !this.earlierFaults.has(message)) this.log.warn({}, message);
    this.faults.add(message);
  }
}
