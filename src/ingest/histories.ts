import { History } from '../core/read/history.js';

const MOST_CHARS_EACH = 8 * 1024 * 1024;
const MOST_CHARS = 32 * 1024 * 1024;

/** The histories of the streams that were written to last, within a bound on their memory. */
export class Histories {
  /** The oldest is first. */
  private readonly held = new Map<string, { history: History; chars: number }>();
  private chars = 0;

  peek(name: string): History | undefined {
    return this.held.get(name)?.history;
  }

  /** A history that is not put back is gone. So one whose lines failed to be committed is never used again. */
  take(name: string): History {
    const { history = new History(), chars = 0 } = this.held.get(name) ?? {};
    this.held.delete(name);
    this.chars -= chars;
    return history;
  }

  putBack(name: string, history: History): void {
    history.shrinkTo(MOST_CHARS_EACH);
    const { chars } = history;
    this.held.set(name, { history, chars });
    this.chars += chars;
    for (const oldest of this.held.keys()) {
      if (this.chars <= MOST_CHARS) return;
      this.take(oldest);
    }
  }
}
