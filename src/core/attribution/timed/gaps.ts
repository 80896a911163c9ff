import type { GapSamples, TimingState } from '../../fold/state.js';
import { percentiles } from '../../stats/percentiles.js';
import { GapDensity } from './gap-density.js';

// How long a thread takes from one kind of line to another, learned from the stream itself.

/** What is assumed of a link until the stream has shown it. */
export type LinkKind =
  /** One line follows the other at once. */
  | 'pause'
  /** How far the time between a stage's two lines exceeds the duration that it prints. */
  | 'excess'
  /** Something of unknown length lies between. */
  | 'wait';

const FIRST_GUESS: Record<LinkKind, [centreMs: number, scaleMs: number]> = {
  pause: [100, 150],
  excess: [0, 50],
  wait: [1000, 3000],
};
const MOST_SAMPLES = 200;
const MOST_LINKS = 1000;
const FEWEST_SAMPLES = 4;
const FINEST_SCALE_MS = 10;
const LEAST_SKEW_MS = 250;
const REACH_MS = { least: 1000, most: 30_000 };

export class Link {
  private fitted: GapDensity | null = null;

  constructor(
    private readonly gaps: Gaps,
    readonly id: string,
    readonly kind: LinkKind,
    public samples: GapSamples | undefined,
  ) {}

  get isLearned(): boolean {
    return (this.samples?.fitted.length ?? 0) > 0;
  }

  get density(): GapDensity {
    if (this.samples === undefined || !this.isLearned) return this.gaps.guessFor(this.kind);
    return (this.fitted ??= new GapDensity(this.samples.fitted, this.samples.guess, this.samples.finestMs));
  }

  /** Returns whether the density has changed. It is fitted again each time that the samples grow by half. */
  add(samples: GapSamples, gapMs: number, guess: GapSamples['guess'], finestMs: number): boolean {
    this.samples = samples;
    samples.fresh.push(Math.round(gapMs));
    if (samples.fresh.length < Math.max(FEWEST_SAMPLES, samples.fitted.length / 2)) return false;
    const fitted = [...samples.fitted, ...samples.fresh].slice(-MOST_SAMPLES);
    Object.assign(samples, { fitted, fresh: [], guess, finestMs });
    this.fitted = null;
    return true;
  }
}

export class Gaps {
  private readonly links = new Map<string, Map<string, Link>>();
  private guesses: Partial<Record<LinkKind, GapDensity>> = {};
  private reach: number | null = null;
  private skew: number | null = null;
  private linkCount: number;

  constructor(private readonly state: TimingState) {
    this.linkCount = Object.keys(state.gaps).length;
  }

  /** Lines further apart than this hardly ever follow each other at once. */
  get reachMs(): number {
    return (this.reach ??= Math.min(
      REACH_MS.most,
      Math.max(REACH_MS.least, 2 * Math.max(this.state.resolutionMs, ...this.usual('pause'))),
    ));
  }

  /** How much earlier than the line before it a line's time may be. */
  get skewMs(): number {
    this.skew ??=
      LEAST_SKEW_MS - Math.min(0, this.pool('pause').density.least * 2, this.pool('excess').density.least);
    return this.skew;
  }

  link(from: string, to: string, kind: LinkKind = 'pause'): Link {
    let onward = this.links.get(from);
    const known = onward?.get(to);
    if (known !== undefined) return known;
    if (this.links.size > MOST_LINKS || (onward?.size ?? 0) > MOST_LINKS) this.links.clear();
    onward = this.links.get(from) ?? new Map<string, Link>();
    const id = `${from}>${to}`;
    const link = new Link(this, id, kind, this.state.gaps[id]);
    this.links.set(from, onward.set(to, link));
    return link;
  }

  /** How far the time between a stage's two lines exceeds the duration that it prints. */
  excessOf(name: string): Link {
    return this.link(name, 'end', 'excess');
  }

  learn(link: Link, gapMs: number): void {
    this.addTo(link, gapMs);
  }

  /** A gap that is known to be typical of its kind, and so tells what to expect of links that are still new. */
  learnUsual(kind: LinkKind, gapMs: number): void {
    if (Math.abs(gapMs) < REACH_MS.most && this.addTo(this.pool(kind), gapMs)) this.forgetGuesses();
  }

  /** A log whose times are all whole seconds has a clock that coarse. */
  noteTime(time: number): void {
    while (this.state.resolutionMs > 1 && time % this.state.resolutionMs !== 0) {
      this.state.resolutionMs /= 10;
      this.forgetGuesses();
    }
  }

  guessFor(kind: LinkKind): GapDensity {
    return (this.guesses[kind] ??= new GapDensity([], this.guess(kind), this.finestMs));
  }

  private get finestMs(): number {
    return Math.max(FINEST_SCALE_MS, this.state.resolutionMs / 2);
  }

  private guess(kind: LinkKind): GapSamples['guess'] {
    const [low, middle, high] = percentiles(this.usual(kind), [10, 50, 90]);
    return low == null || middle == null || high == null ? FIRST_GUESS[kind] : [middle, (high - low) / 1.5];
  }

  private usual(kind: LinkKind): number[] {
    return this.pool(kind).samples?.fitted ?? [];
  }

  private pool(kind: LinkKind): Link {
    return this.link('', kind, kind);
  }

  private addTo(link: Link, gapMs: number): boolean {
    if (link.samples === undefined && this.linkCount >= MOST_LINKS) return false;
    if (link.samples === undefined) this.linkCount++;
    const { centreMs, scaleMs } = this.guessFor(link.kind);
    const guess: GapSamples['guess'] = [centreMs, scaleMs];
    const samples = (this.state.gaps[link.id] ??= { fitted: [], fresh: [], guess, finestMs: this.finestMs });
    return link.add(samples, gapMs, guess, this.finestMs);
  }

  private forgetGuesses(): void {
    this.guesses = {};
    this.reach = this.skew = null;
  }
}
