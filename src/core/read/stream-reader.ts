import type { CauseRow } from '../causes/table.js';
import { type Ending, Fold } from '../fold/fold.js';
import { type FoldSettings, type FoldState, newFoldState } from '../fold/state.js';
import { upgradeFoldState } from '../fold/upgrade.js';
import type { Entry, Origin } from '../model/lines.js';
import type { PodNaming } from '../model/pods.js';
import { Assembler, type OpenGroup } from '../parse/assembler.js';
import type { LineGrammar } from '../parse/entries.js';
import type { Heading } from '../parse/work-output.js';
import { PodFold, type PodFoldState } from '../pods/pod-fold.js';
import { Batcher } from './batcher.js';

/** The grammar and the settings that lines are read with. */
export interface Engine {
  grammar: LineGrammar;
  settings: FoldSettings;
  /** Which of a pod's labels mean what, where a collector's records carry them. */
  naming?: PodNaming;
  /** Causes from the settings. */
  causes?: readonly CauseRow[];
}

/** What every reader needs. */
export interface Reading extends Engine {
  batcher: Batcher;
}

export interface StreamState {
  fold: FoldState;
  group: OpenGroup | null;
  /** What the reader was given after this state was saved. */
  steps?: Step[];
  heading?: Heading | undefined;
  pod?: PodFoldState | undefined;
}

/** The steps since a stream's reader was last saved, or its whole state where they are not known. */
export type StreamChanges = StreamState | { steps: Step[] };

/** A call that changes a reader. The fold is deterministic, so the same steps lead to the same state. */
export type Step =
  | [name: 'push', entry: Entry, position: string, stream?: string]
  | [name: 'tick', silentMs: number]
  | [name: 'end', ending: Ending]
  | [name: 'publish' | 'closeEvent'];

/** With more steps than this between two saves, the whole state is saved. */
const MOST_STEPS = 5000;

/** Turns one stream's entries into events and observations. */
export class StreamReader {
  private readonly assembler: Assembler;
  private readonly fold: Fold;
  private readonly podFold: PodFold | null;
  private hasUnpublishedGroup = false;
  /** Since the last save. Null before the first, so a reader that is never saved keeps none. */
  private steps: Step[] | null = null;

  constructor(
    readonly stream: string,
    origin: Origin,
    private readonly reading: Reading,
    stored?: StreamState,
  ) {
    const saved = stored && replayed(stored, origin, reading);
    const { batcher, settings, causes = [] } = reading;
    this.assembler = new Assembler(
      origin,
      (event) => {
        if (this.podFold?.drops(event) !== true) batcher.add(event);
      },
      saved?.group,
      causes,
      saved?.heading,
    );
    const isOfWork = (origin.role ?? origin.job) !== undefined;
    this.podFold = isOfWork ? new PodFold(origin, causes, batcher.observe, saved?.pod) : null;
    this.fold = new Fold(
      saved === undefined ? newFoldState(stream) : upgradeFoldState(saved.fold),
      origin,
      settings,
      batcher,
    );
  }

  /** Valid right after `publish`. */
  get state(): StreamState {
    return {
      fold: this.fold.state,
      group: this.assembler.group,
      heading: this.assembler.heading ?? undefined,
      pod: this.podFold?.state,
    };
  }

  /** Valid right after `publish`. */
  save(isWhole: boolean): StreamChanges {
    const { steps } = this;
    this.steps = [];
    return isWhole || steps === null ? this.state : { steps };
  }

  /** Each file of a rotated log names its own events, and one fold reads them all. */
  push(entry: Entry, position: string, stream: string = this.stream): void {
    if (this.steps !== null)
      this.note(stream === this.stream ? ['push', entry, position] : ['push', entry, position, stream]);
    if (this.assembler.group !== null && this.assembler.group.event.stream !== stream) this.assembler.close();
    const { event, statement, continues } = this.assembler.push(entry, { stream, position });
    if (this.podFold?.takesAlone(statement) !== true) this.fold.apply(event, statement, entry, continues);
    this.podFold?.apply(event, statement, continues);
    // A line that is not stored must not reach the journal as a step either.
    if (this.podFold?.drops(event) === true) this.steps = null;
    this.assembler.settle(event);
    this.hasUnpublishedGroup = true;
  }

  /** The next entry starts an event, whatever it is. */
  closeEvent(): void {
    this.note(['closeEvent']);
    this.assembler.close();
  }

  tick(silentMs: number): void {
    this.note(['tick', silentMs]);
    this.fold.tick(silentMs);
  }

  /** Hands over all that is known so far, including an event that may still grow. */
  publish(): void {
    if (this.steps?.at(-1)?.[0] !== 'publish') this.note(['publish']);
    const open = this.assembler.group?.event;
    if (open !== undefined && this.hasUnpublishedGroup && this.podFold?.drops(open) !== true)
      this.reading.batcher.addDraft(open);
    this.hasUnpublishedGroup = false;
    this.fold.publish();
    this.podFold?.publish();
  }

  end(ending: Ending): void {
    this.note(['end', ending]);
    this.assembler.close();
    this.fold.end(ending);
    this.podFold?.publish();
  }

  private note(step: Step): void {
    if (this.steps !== null && this.steps.push(step) > MOST_STEPS) this.steps = null;
  }
}

/** What the steps gave was stored when they were first taken, so it is thrown away here. */
function replayed({ steps, ...state }: StreamState, origin: Origin, engine: Engine): StreamState {
  if (steps === undefined) return state;
  const reader = new StreamReader(state.fold.stream, origin, { ...engine, batcher: new Batcher() }, state);
  for (const step of steps) {
    if (step[0] === 'push') reader.push(step[1], step[2], step[3]);
    else if (step[0] === 'tick') reader.tick(step[1]);
    else if (step[0] === 'end') reader.end(step[1]);
    else reader[step[0]]();
  }
  return reader.state;
}
