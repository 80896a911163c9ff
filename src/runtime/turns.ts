import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Clock } from './clock.js';

const SLICE_MS = 4;

/** Works through items in short slices, so that requests are answered in between. */
export async function eachInSlices<Item>(items: Iterable<Item>, take: (item: Item) => void): Promise<void> {
  let sliceBegan = performance.now();
  for (const item of items) {
    if (performance.now() - sliceBegan > SLICE_MS) {
      await yieldTurn();
      sliceBegan = performance.now();
    }
    take(item);
  }
}

/** For a loop that awaits only what is ready. Awaiting what this returns lets requests in, once a slice of time is used up. */
export function slicer(clock: Clock): () => Promise<void> {
  let sliceBegan = clock.now();
  return async () => {
    if (clock.now() - sliceBegan <= SLICE_MS) return;
    await yieldTurn();
    sliceBegan = clock.now();
  };
}

/** Runs tasks one at a time, the smallest first. A large one pauses for smaller ones only, so few are ever half done. */
export class Turns {
  private readonly waiting: { size: number; begin: () => void }[] = [];
  /** The size of the task that is running. */
  private running: number | null = null;

  async run(size: number, task: () => Promise<void>): Promise<void> {
    if (this.running === null) this.running = size;
    else await this.waitAfter((other) => other <= size, size);
    await task().finally(() => this.next());
  }

  /** The running task calls this where it can pause. */
  async giveWay(): Promise<void> {
    const size = this.running;
    if (size === null) return;
    const turn = this.waitAfter((other) => other < size, size);
    this.next();
    await turn;
  }

  private waitAfter(isEarlier: (size: number) => boolean, size: number): Promise<void> {
    const at = this.waiting.findLastIndex((other) => isEarlier(other.size)) + 1;
    return new Promise((begin) => this.waiting.splice(at, 0, { size, begin }));
  }

  private next(): void {
    const next = this.waiting.shift();
    this.running = next?.size ?? null;
    next?.begin();
  }
}
