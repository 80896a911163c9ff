import type { Clock } from '../../../runtime/clock.js';
import { stampOfPosition, timeOfPosition } from './log-positions.js';

/** A kubelet rotates a log at most every 3 s, so a whole file spans more than this. */
const SHORTEST_FILE_MS = 2000;

/**
 * Watches over one follow that may fall behind. The kubelet serves the file that it has open to its end, and then
 * opens the current one, once for each rotation meanwhile. So after two rotations it leaves out a file without a
 * word, and serves the next one twice. Both begin with a jump in time, after a line that was taken late.
 */
export class RotationGuard {
  private readonly openedAt: number;
  private previous: { position: string; takenAt: number } | null = null;
  /** Timestamps that may be the first of a file. */
  private readonly fileStarts = new Set<string>();
  private oldest: { stamp: string | null; askedAt: number } | null = null;
  private reported = '';

  /** `oldestServed` gives the first timestamp of the current file; null if that is empty or gone. */
  constructor(
    private readonly oldestServed: () => Promise<string | null>,
    private readonly clock: Clock,
  ) {
    this.openedAt = clock.now();
  }

  /** Whether a file may be starting over with this line. */
  isRepeat(position: string): boolean {
    return this.fileStarts.size > 0 && this.fileStarts.has(stampOfPosition(position));
  }

  /** Call for each line in turn. Gives the line before it, if a file could be missing between the two. */
  jumpFrom(position: string, takenAt: number): string | null {
    const { previous } = this;
    this.previous = { position, takenAt };
    if (previous === null) return null;
    const time = timeOfPosition(previous.position);
    const wasLate = previous.takenAt - Math.max(time, this.openedAt) >= SHORTEST_FILE_MS;
    return wasLate && timeOfPosition(position) - time >= SHORTEST_FILE_MS ? previous.position : null;
  }

  /** Whether a jump is a gap to record. Within the current file it is only a pause. */
  async isGap(from: string, to: string, takenAt: number): Promise<boolean> {
    if (this.oldest === null || this.oldest.askedAt < takenAt)
      this.oldest = { askedAt: this.clock.now(), stamp: await this.oldestServed() };
    const { stamp } = this.oldest;
    if (stamp !== null && stamp <= from) return false;
    this.fileStarts.add(stampOfPosition(to));
    // The pauses of an older file cannot be told from gaps, so one event stands for them all.
    const report = `${stamp ?? ''} ${stamp !== null && stamp <= to}`;
    const isNew = report !== this.reported;
    this.reported = report;
    return isNew;
  }
}
