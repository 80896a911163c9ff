import { codeOf, StagewatchError } from '../../../core/model/errors.js';
import { MINUTE } from '../../../core/model/units.js';
import type { Clock } from '../../../runtime/clock.js';
import { unreadable } from '../../../runtime/text-files.js';
import type { Turns } from '../../../runtime/turns.js';
import type { DocumentFeed, Intake } from '../source.js';
import { livePathOf, oldestFirst, podOfPath } from './file-names.js';
import { neighboursOf } from './neighbours.js';
import { OpenFile } from './open-file.js';
import { type Mark, Part, type Sink } from './part.js';
import { type FoundFile, inodeOf, shapeOf } from './paths.js';

export const LOG_PREFIX = 'path:';

/** After this much silence nothing waits for a next line; after more, a line does not wait for its newline. */
const QUIET_MS = 700;
const LAST_LINE_MS = 5000;
/** A log that has not changed for this long gives up its memory, and its open stages are looked at only now and then. */
const DORMANT_MS = MINUTE;
/** A writer goes on with a renamed file until it is told. The next file waits for it to fall silent, but not for ever. */
const HANDOVER_MS = 1000;
const LONGEST_HANDOVER_MS = 5000;
const MOST_PARTS = 100;
const MOST_SAVED_CHARS = 256 * 1024;
/** A first poll may find more than its files' sizes say, as in a gzip. It counts as this much larger, so that live lines go first. */
const FIRST_POLL_BYTES = 64 * 1024;

export interface FileContext {
  intake: Intake;
  clock: Clock;
  stop: AbortSignal;
  /** The logs are polled in turns. */
  turns: Turns;
  onFault: (error: StagewatchError) => void;
}

function sinkInto(feed: () => DocumentFeed, commit: () => Promise<void>, { stop, turns }: FileContext): Sink {
  return {
    push: (text, cut) => feed().push(text, cut),
    commit: async () => {
      // Reading a large document again after a restart is cheaper than saving it with each chunk.
      if (feed().heldChars() <= MOST_SAVED_CHARS) await commit();
      await turns.giveWay();
    },
    stop,
  };
}

/** All that is written to one path, through its rotations. One reader takes it, part after part. */
export class FollowedLog {
  private readonly name: string;
  /** Oldest first. The last is the current one. */
  private readonly parts: Part[];
  private readonly sink: Sink;
  private loadedFeed: DocumentFeed | null = null;
  /** Files with text that is not known yet. They are held open while they wait for their turn. */
  private readonly waiting = new Map<string, OpenFile>();
  private waitingSince: number | null = null;
  /** By inode, the shape in which a file that is not open needs no further look. */
  private readonly settled = new Map<string, string>();
  private settledListing: string | null = null;
  /** The service was away, and the current part has not been found since. */
  private isUnaccounted: boolean;
  private restedAt = 0;
  private wasPolled = false;

  constructor(
    readonly path: string,
    private readonly context: FileContext,
  ) {
    const { intake } = context;
    this.name = LOG_PREFIX + path;
    this.parts = ((intake.cursor(this.name) ?? []) as Mark[]).map((mark) => new Part(mark));
    this.isUnaccounted = this.current?.mark.isOver === false;
    this.sink = sinkInto(
      () => this.feed,
      () => this.commit(),
      context,
    );
  }

  get inodes(): string[] {
    return [...this.parts.map(({ mark }) => mark.inode), ...this.waiting.keys()];
  }

  /** About how many bytes a poll of these files has to read. */
  backlogIn(files: FoundFile[]): number {
    const unread = files.map(({ stats }) => {
      const inode = inodeOf(stats);
      const read = this.parts.findLast(({ mark }) => mark.inode === inode)?.mark.offset ?? 0;
      return this.settled.get(inode) === shapeOf(stats) ? 0 : Math.max(0, stats.size - read);
    });
    return unread.reduce((sum, bytes) => sum + bytes, this.wasPolled ? 0 : FIRST_POLL_BYTES);
  }

  /** Whether a file that has the inode of one of its parts is that part, and no newcomer that was given the number. */
  async owns(found: FoundFile): Promise<boolean> {
    const inode = inodeOf(found.stats);
    const part = this.parts.findLast(({ mark }) => mark.inode === inode);
    if (this.waiting.has(inode) || part === undefined) return this.waiting.has(inode);
    if (part.file !== null || this.settled.get(inode) === shapeOf(found.stats)) return true;
    const file = await OpenFile.at(found.path, this.context.clock).catch(() => null);
    if (file === null) return false;
    const likeness = await file
      .sniff()
      .then(() => part.foundIn(file))
      .catch(() => null);
    await file.close();
    // A poll may have opened it meanwhile.
    if (part.isOpen) return part.mark.inode === inode;
    if (likeness !== 'whole') part.mark.inode = '';
    return likeness === 'whole';
  }

  /** Reads what is new. `files` are those of its own that the user's paths match. */
  async poll(files: FoundFile[], mayStayOpen: boolean): Promise<void> {
    this.wasPolled = true;
    for (const part of this.parts) {
      if (part.file === null) continue;
      const hasChanged = await this.guarded(part.file, () => part.readOn(this.sink));
      if (hasChanged === null) await part.close();
      // A copy that was passed over may now be the only one.
      else if (hasChanged && !part.isOpen) this.settled.clear();
      if (hasChanged !== false) this.settledListing = null;
    }
    if (this.sink.stop.aborted) return;
    const listing = files.map(({ path, stats }) => path + shapeOf(stats)).join();
    if (listing !== this.settledListing) this.settledListing = (await this.catchUp(files)) ? listing : null;
    await this.rest(files.length > 0 && mayStayOpen);
  }

  async close(): Promise<void> {
    for (const each of [...this.parts, ...this.waiting.values()]) await each.close();
    this.waiting.clear();
  }

  async forget(): Promise<void> {
    await this.close();
    await this.context.intake.forget(this.name);
  }

  private get current(): Part | undefined {
    return this.parts.at(-1);
  }

  private get feed(): DocumentFeed {
    return (this.loadedFeed ??= this.context.intake.document(this.name, false, podOfPath(this.path)));
  }

  private commit(): Promise<void> {
    const marks = this.parts.map(({ mark }) => mark);
    return this.feed.commit(marks, { writtenBy: Math.max(0, ...marks.map(({ mtimeMs }) => mtimeMs)) });
  }

  /** Finds where its parts are now, and reads the files that follow them. Returns false if it must look again. */
  private async catchUp(matched: FoundFile[]): Promise<boolean> {
    const { current } = this;
    const live = matched.find(({ path }) => path === this.path);
    const isInPlace = (): boolean => live !== undefined && current?.file?.inode === inodeOf(live.stats);
    const beside =
      current === undefined || isInPlace()
        ? []
        : neighboursOf(this.path, current.file === null ? current.mark.inode : null);
    // Where two listings have one file, the later knows its name.
    const listed = new Map([...matched, ...beside].map((file) => [inodeOf(file.stats), file]));
    for (const inode of this.settled.keys()) if (!listed.has(inode)) this.settled.delete(inode);
    const files = [...listed.values()].sort(
      (a, b) => Number(a === live) - Number(b === live) || oldestFirst(a, b),
    );
    for (const file of files) if (!(await this.identify(file, file === live))) return false;
    await this.noteLoss();

    const inTurn = [
      ...[...this.waiting.values()].filter(({ inode }) => !listed.has(inode)),
      ...files.flatMap(({ stats }) => this.waiting.get(inodeOf(stats)) ?? []),
    ];
    const successors = inTurn.filter(
      (file) => file.path === this.path || (!isInPlace() && this.follows(file)),
    );
    for (const file of inTurn.filter((each) => !successors.includes(each))) {
      if (file.stats.size > 0 && matched.some(({ stats }) => inodeOf(stats) === file.inode))
        await this.readAside(file);
      await this.dismiss(file);
    }
    return this.moveOn(successors);
  }

  /** Gives a file to the part whose text it holds, or has it wait. Returns false if it cannot be told yet. */
  private async identify({ path, stats }: FoundFile, isLive: boolean): Promise<boolean> {
    const inode = inodeOf(stats);
    const known = this.parts.find(({ file }) => file?.inode === inode)?.file ?? null;
    if (known !== null) known.path = path;
    if (known !== null || this.settled.get(inode) === shapeOf(stats)) return true;

    let file = this.waiting.get(inode);
    try {
      file ??= await OpenFile.at(path, this.context.clock);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return false;
      this.context.onFault(unreadable(path, error));
      return !isLive;
    }
    if (file.inode !== inode) return file.close().then(() => false);
    file.path = path;
    this.waiting.set(inode, file);
    const isTold = await this.guarded(file, () => this.place(file, isLive));
    if (isTold === null) await this.dismiss(file);
    return isTold !== false && !this.context.stop.aborted;
  }

  private async place(file: OpenFile, isLive: boolean): Promise<boolean> {
    await file.restat();
    await file.sniff();
    if (!file.isReadable) return false;
    for (const part of this.parts.toReversed()) {
      const isElsewhere = (part.file?.stats.nlink ?? 0) > 0;
      // Once the old text has a file of its own, the same words at the log's path were written again.
      if (isLive && part.mark.inode !== file.inode && (isElsewhere || part !== this.current)) continue;
      if (isLive && part.mark.isOver && part !== this.current) continue;
      const likeness = await part.foundIn(file);
      if (likeness === null || (isLive && likeness === 'start')) continue;
      if (part === this.current) this.isUnaccounted = false;
      if (likeness === 'start' || isElsewhere) {
        await this.dismiss(file);
      } else {
        this.waiting.delete(file.inode);
        await part.moveTo(file);
        await part.readOn(this.sink);
      }
      break;
    }
    return true;
  }

  /** Whether a rotated file was written after the current part, as when the log is rotated twice between two looks. */
  private follows(file: OpenFile): boolean {
    const { current } = this;
    if (current === undefined) return true;
    const hasRotatedName = current.file !== null && livePathOf(current.file.path) !== current.file.path;
    const order = hasRotatedName && current.file !== null ? oldestFirst(current.file, file) : 0;
    return order <= 0 && file.stats.mtimeMs >= current.mark.mtimeMs;
  }

  private async noteLoss(): Promise<void> {
    const { current, isUnaccounted } = this;
    if (current === undefined || (current.missed <= 0 && !isUnaccounted)) return;
    const reason = isUnaccounted
      ? 'the file was removed, truncated or replaced while stagewatch was not running'
      : 'the file was truncated before its end was read';
    current.takeLastLine();
    this.feed.gap(reason, `Lines of ${this.path} may be missing here: ${reason}.`, current.missed <= 0);
    Object.assign(current.mark, { length: current.mark.offset, isOver: true });
    this.isUnaccounted = false;
    await this.commit();
  }

  private async moveOn(successors: OpenFile[]): Promise<boolean> {
    for (const file of successors) {
      const isLast = file === successors.at(-1);
      if (file.stats.size === 0 && this.current !== undefined) {
        if (!isLast) await this.dismiss(file);
        continue;
      }
      if (this.context.stop.aborted || (isLast && this.awaitsHandover(file))) return false;
      const { current } = this;
      if (current !== undefined) {
        await this.guarded(file, () => current.readOn(this.sink));
        if (this.sink.stop.aborted) return false;
        current.takeLastLine();
        current.mark.isOver = current.file === null;
        this.feed.nextFile();
      }
      const part = new Part();
      this.waiting.delete(file.inode);
      this.waitingSince = null;
      await part.moveTo(file);
      if (this.parts.push(part) > MOST_PARTS) await this.parts.shift()?.close();
      if ((await this.guarded(file, () => part.readOn(this.sink))) === null) await part.close();
      // Truncation cut the reading short, and a copy may hold the rest.
      if (part.missed > 0) return false;
    }
    return true;
  }

  private awaitsHandover(next: OpenFile): boolean {
    const old = this.current?.file?.stats;
    // A truncated file is written through the same descriptor as before.
    const isRenamed = old !== undefined && old.nlink > 0 && next.stats.birthtimeMs >= old.birthtimeMs;
    const now = this.context.clock.now();
    this.waitingSince ??= now;
    return isRenamed && now - old.ctimeMs < HANDOVER_MS && now - this.waitingSince < LONGEST_HANDOVER_MS;
  }

  /** An older file that turns up late has no place in the order, so it gets a reader of its own. */
  private async readAside(file: OpenFile): Promise<void> {
    const { intake, stop } = this.context;
    const name = `aside:${this.path}`;
    const feed = intake.document(name, true, podOfPath(this.path));
    const part = new Part();
    await part.moveTo(file);
    await this.guarded(file, () =>
      part.readOn(
        sinkInto(
          () => feed,
          () => feed.commit(null),
          this.context,
        ),
      ),
    );
    if (stop.aborted) return;
    part.takeLastLine();
    feed.end();
    await feed.commit(null);
    await intake.forget(name);
    if (this.parts.length < MOST_PARTS) this.parts.unshift(new Part(part.mark));
  }

  private async dismiss(file: OpenFile): Promise<void> {
    this.waiting.delete(file.inode);
    this.settled.set(file.inode, shapeOf(file.stats));
    await file.close();
  }

  private async rest(mayStayOpen: boolean): Promise<void> {
    const { current } = this;
    if (current === undefined || this.sink.stop.aborted) return;
    const now = this.context.clock.now();
    const silenceOf = ({ mark }: Part): number => now - mark.mtimeMs;
    let isUnsaved = false;
    for (const part of this.parts) {
      if (silenceOf(part) >= LAST_LINE_MS && part.takeLastLine()) {
        if (part === current) this.feed.expectRest();
        isUnsaved = true;
      }
      const { file } = part;
      if (file === null || now - file.stats.ctimeMs < DORMANT_MS || (mayStayOpen && part === current))
        continue;
      this.settled.set(file.inode, shapeOf(file.stats));
      await part.close();
    }
    const isGone =
      current.file === null ? !this.settled.has(current.mark.inode) : current.file.stats.nlink === 0;
    if (isGone && !current.mark.isOver && !this.isUnaccounted) isUnsaved = current.mark.isOver = true;

    const silentMs = Math.min(...this.parts.map(silenceOf));
    if (!isUnsaved && this.loadedFeed === null && now - this.restedAt < 10 * DORMANT_MS) return;
    this.restedAt = now;
    if ((silentMs >= QUIET_MS && this.feed.idle(silentMs)) || isUnsaved) await this.commit();
    if (silentMs > DORMANT_MS && this.feed.heldChars() <= MOST_SAVED_CHARS) this.loadedFeed = null;
  }

  /** Null if the file cannot be read. The journal's own errors pass. */
  private async guarded<Result>(file: OpenFile, work: () => Promise<Result>): Promise<Result | null> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof StagewatchError) throw error;
      this.context.onFault(unreadable(file.path, error));
      this.settled.set(file.inode, shapeOf(file.stats));
      return null;
    }
  }
}
