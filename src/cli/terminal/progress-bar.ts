import { isoTime } from '../../core/model/time.js';
import { SECOND } from '../../core/model/units.js';
import type { Progress } from '../../probing/probes.js';
import { steadyClock } from '../../runtime/clock.js';

const REDRAW_MS = 100;
const TELL_MS = 5 * SECOND;
const WIDTH = 30;

/** Replaces the terminal's current line. Nothing is written to a file or a pipe. */
export function redraw(stream: NodeJS.WriteStream, text: string = ''): void {
  if (stream.isTTY) stream.write(`\r${text}\x1b[K`);
}

function meter(share: number): string {
  return '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░');
}

/** Shows how many requests have been answered. */
export function drawRequests({ done, total }: Progress): void {
  redraw(process.stderr, `${meter(done / (total || 1))} ${done}/${total} requests`);
}

/** Shows how far a backfill has come. It can take hours, so a file or a pipe gets a line now and then. */
export function documentProgress(
  stream: NodeJS.WriteStream,
): (done: number, total: number, reachedMs: number) => void {
  let toldAt = steadyClock.now();
  return (done, total, reachedMs) => {
    const text = `${Math.floor((100 * done) / total)}%  ${done}/${total} documents, up to ${isoTime(reachedMs) ?? ''}`;
    redraw(stream, `${meter(done / total)} ${text}`);
    if (stream.isTTY || steadyClock.now() - toldAt < TELL_MS) return;
    toldAt = steadyClock.now();
    stream.write(`${text}\n`);
  };
}

/** Shows how much of the input has been read. */
export class ProgressBar {
  private done = 0;
  private drawnAt = 0;
  private readonly began = steadyClock.now();

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly totalBytes: number | null,
  ) {}

  advance(bytes: number): void {
    const done = (this.done += bytes);
    if (steadyClock.now() - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = steadyClock.now();
    const megabytes = (count: number): string => (count / 1e6).toFixed(1);
    const share = Math.min(1, done / (this.totalBytes || 1));
    const amount =
      this.totalBytes === null
        ? `Reading ${megabytes(done)}`
        : `${meter(share)} ${Math.floor(share * 100)}%  ${megabytes(done)}/${megabytes(this.totalBytes)}`;
    redraw(this.stream, `${amount} MB  ${Math.round((this.drawnAt - this.began) / SECOND)}s`);
  }

  clear(): void {
    if (this.drawnAt > 0) redraw(this.stream);
  }
}
