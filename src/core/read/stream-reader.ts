import { type Ending, Fold } from '../fold/fold.js';
import { type FoldSettings, type FoldState, newFoldState } from '../fold/state.js';
import type { Entry, Origin } from '../model/lines.js';
import type { PodNaming } from '../model/pods.js';
import { Assembler, type OpenGroup } from '../parse/assembler.js';
import type { LineGrammar } from '../parse/entries.js';
import type { Batcher } from './batcher.js';

/** The grammar and the settings that lines are read with. */
export interface Engine {
  grammar: LineGrammar;
  settings: FoldSettings;
  /** Which of a pod's labels mean what, where a collector's records carry them. */
  naming?: PodNaming;
}

/** What every reader needs. */
export interface Reading extends Engine {
  batcher: Batcher;
}

export interface StreamState {
  fold: FoldState;
  group: OpenGroup | null;
}

/** Turns one stream's entries into events and observations. */
export class StreamReader {
  private readonly assembler: Assembler;
  private readonly fold: Fold;
  private hasUnpublishedGroup = false;

  constructor(
    readonly stream: string,
    origin: Origin,
    private readonly reading: Reading,
    saved?: StreamState,
  ) {
    const { batcher, settings } = reading;
    this.assembler = new Assembler(origin, (event) => batcher.add(event), saved?.group);
    this.fold = new Fold(saved?.fold ?? newFoldState(stream), origin, settings, batcher);
  }

  /** Valid right after `publish`. */
  get state(): StreamState {
    return { fold: this.fold.state, group: this.assembler.group };
  }

  /** Each file of a rotated log names its own events, and one fold reads them all. */
  push(entry: Entry, position: string, stream: string = this.stream): void {
    if (this.assembler.group !== null && this.assembler.group.event.stream !== stream) this.assembler.close();
    const { event, statement, continues } = this.assembler.push(entry, { stream, position });
    this.fold.apply(event, statement, entry.time, continues);
    this.assembler.settle(event);
    this.hasUnpublishedGroup = true;
  }

  /** The next entry starts an event, whatever it is. */
  closeEvent(): void {
    this.assembler.close();
  }

  tick(silentMs: number): void {
    this.fold.tick(silentMs);
  }

  /** Hands over all that is known so far, including an event that may still grow. */
  publish(): void {
    const open = this.assembler.group?.event;
    if (open !== undefined && this.hasUnpublishedGroup) this.reading.batcher.addDraft(open);
    this.hasUnpublishedGroup = false;
    this.fold.publish();
  }

  end(ending: Ending): void {
    this.assembler.close();
    this.fold.end(ending);
  }
}
