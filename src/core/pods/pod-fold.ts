import { rankOf, rootErrorOf } from '../causes/classify.js';
import type { CauseRow } from '../causes/table.js';
import type { RootError } from '../model/causes.js';
import type { LogEvent } from '../model/events.js';
import { LIMITS, quoted } from '../model/limits.js';
import type { Origin } from '../model/lines.js';
import { keyOfResource, looksLikeSubmission, submissionKey } from '../model/names.js';
import { type Observation, type ObservationOf, type PodOfWork, unlinkedKey } from '../model/observations.js';
import { SIDECARS } from '../model/predictors.js';
import { progressOf } from '../model/start-steps.js';
import type { Kind, Said, Statement } from '../model/statements.js';
import { isoTime } from '../model/time.js';
import type { Step, TimelineNotice } from '../model/timeline.js';
import { SECOND } from '../model/units.js';
import { nodeIn, stepOf, tellsOfError } from './cluster-events.js';

/** Plain JSON, saved with each batch. */
export interface PodFoldState {
  /** The container's current start. Earlier ones cannot change any more. */
  start: ObservationOf<'start'> | null;
  hasNews: boolean;
  isPlaced: boolean;
  /** A serving predictor only prints requests, so nothing but its errors is of interest. */
  isServing: boolean;
}

const KEPT_WHILE_SERVING = new Set<Kind>(['exception', 'traceback', 'step', 'pod_status', 'gap']);
/** A server that takes requests is ready, even if the line that said so has been rotated away. */
const REQUEST = /"POST \S+ HTTP\/|\b(?:Received|Added) request \S/;

/**
 * Turns the lines of a predictor, and what the cluster says of a job's or a predictor's pod, into observations.
 * Such a stream is about one submission, so nothing has to be attributed. Like the pipeline's fold, it does no I/O.
 */
export class PodFold {
  private readonly key: string | null;

  constructor(
    private readonly origin: Origin,
    private readonly ownCauses: readonly CauseRow[],
    private readonly observe: ((observation: Observation) => void) | undefined,
    readonly state: PodFoldState = { start: null, hasNews: false, isPlaced: false, isServing: false },
  ) {
    const named = keyOfResource(origin.job ?? origin.service ?? '');
    const key = looksLikeSubmission(named) ? named : null;
    this.key = origin.submission === undefined ? key : submissionKey(origin.submission);
  }

  /** Whether the event is nothing to the pipeline's fold. */
  takesAlone({ kind }: Statement): boolean {
    return this.origin.role !== undefined || kind === 'cluster_event';
  }

  /** A serving predictor's lines may hold its users' prompts. */
  drops({ kind, data }: LogEvent): boolean {
    if (this.origin.isBrief !== true || !this.state.isServing) return false;
    return kind === 'server' ? data.phase === 'output' : !KEPT_WHILE_SERVING.has(kind);
  }

  apply(event: LogEvent, said: Statement, continues: boolean): void {
    const { role, node } = this.origin;
    if (!continues && this.takesAlone(said)) event.submission = this.key;
    if (role === 'sidecar') return;
    this.place(event, said.kind === 'cluster_event' ? (nodeIn(event.message) ?? node) : node);
    if (said.kind === 'cluster_event') this.applyClusterEvent(event, said);
    else if (said.kind === 'pod_status')
      this.addError(event, said.reason, rootErrorOf(event.message, this.ownCauses));
    if (role !== 'predictor') return;

    const { message } = event;
    this.state.isServing ||= this.origin.isBrief === true && REQUEST.test(message);
    if (this.drops(event)) return;
    if (said.kind === 'gap' || said.kind === 'pod_status') this.addNotice(event, said.kind);
    else if (said.kind === 'exception') this.addError(event, said.type, said.root ?? { text: message });
    else if (said.kind === 'step') this.endStep(event, said.step, said.duration_s);
    else if (said.kind === 'server') this.applyMark(event, said);
    else if (this.state.start === null) this.change(event);
  }

  publish(): void {
    const { start, hasNews } = this.state;
    this.state.hasNews = false;
    if (start !== null && hasNews)
      this.observe?.({ ...start, steps: [...start.steps], errors: [...start.errors] });
  }

  private get recordKey(): string {
    return this.key ?? unlinkedKey(this.origin.pod?.name ?? '');
  }

  private workOf({
    id,
    stream,
    time,
  }: LogEvent): PodOfWork & Pick<Observation, 'id' | 'stream' | 'key' | 'revision'> {
    const { pod, job, service } = this.origin;
    const work = job === undefined ? 'service' : 'job';
    return {
      id,
      stream,
      key: this.recordKey,
      revision: 0,
      pod: pod?.name ?? '',
      work,
      resource: job ?? service ?? null,
      start: time,
    };
  }

  private place(event: LogEvent, node: string | undefined): void {
    if (this.state.isPlaced || node === undefined) return;
    this.state.isPlaced = true;
    this.observe?.({ ...this.workOf(event), type: 'placement', node });
  }

  /** The current start, which the event is about to change. */
  private change(event: LogEvent): ObservationOf<'start'> {
    const container = this.origin.pod?.container ?? null;
    const start = (this.state.start ??= {
      ...this.workOf(event),
      type: 'start',
      container,
      last_seen: null,
      ready: null,
      steps: [],
      errors: [],
    });
    start.last_seen = event.time ?? start.last_seen;
    start.revision++;
    this.state.hasNews = true;
    return start;
  }

  /** A saved log may hold several starts of a container, one after the other. */
  private startOver(): void {
    this.publish();
    Object.assign(this.state, { start: null, isServing: false });
  }

  private applyMark(event: LogEvent, { phase, step = '' }: Said<'server'>): void {
    const { start } = this.state;
    if (
      phase === 'starting' &&
      start !== null &&
      (start.steps.length + start.errors.length > 0 || start.ready !== null)
    )
      this.startOver();
    if (phase === 'step_end') this.endStep(event, step, null);
    else if (phase === 'step_start') {
      this.startOverFor(step);
      this.putStep(event, {
        name: step,
        parent: null,
        outcome: 'running',
        start: event.time,
        end: null,
        duration_s: null,
      });
    } else if (phase === 'ready' && start?.ready == null) {
      Object.assign(this.change(event), { ready: { time: event.time }, errors: [] });
      this.state.isServing = true;
    } else if (this.state.start === null) this.change(event);
  }

  /** A step that comes again after an error, or after the engine was up, is a new start. Otherwise it is another rank's. */
  private startOverFor(name: string): void {
    const { steps = [], errors = [], ready = null } = this.state.start ?? {};
    const isDone = (step: string): boolean => steps.some((each) => each.name === step && each.end !== null);
    const hasFailedSince = errors.some(({ after }) => progressOf(after) >= progressOf(name));
    const isUp = ready !== null || (isDone('init_engine') && name.startsWith('load_'));
    if (isDone(name) && progressOf(name) !== -1 && (hasFailedSince || isUp)) this.startOver();
  }

  private endStep(event: LogEvent, name: string, printed_s: number | null): void {
    this.startOverFor(name);
    const end = Date.parse(event.time ?? '');
    const began = Date.parse(this.state.start?.steps.find((step) => step.name === name)?.start ?? '');
    const duration_s = printed_s ?? (end >= began ? (end - began) / SECOND : null);
    const start = duration_s === null ? null : isoTime(end - duration_s * SECOND);
    const step: Step = { name, parent: null, outcome: 'succeeded', start, end: event.time, duration_s };
    // The storage initializer prints its own measure right after the line that ends the copy.
    this.putStep(event, step, printed_s !== null && name === 'fetch_model');
  }

  /** Ranks work side by side, so the longest time stands. */
  private putStep(event: LogEvent, step: Step, overrules: boolean = false): void {
    const { steps } = this.change(event);
    const at = steps.findIndex(
      ({ name, outcome }) => name === step.name && (name !== 'pull_image' || outcome === 'running'),
    );
    const known = steps[at];
    if (known === undefined) {
      if (steps.length < LIMITS.itemsPerStage) steps.push(step);
    } else if (overrules || (step.outcome !== 'running' && (step.duration_s ?? 0) >= (known.duration_s ?? 0)))
      steps[at] = step;
  }

  private applyClusterEvent(event: LogEvent, said: Said<'cluster_event'>): void {
    const step = stepOf(said, event.message, event.time);
    if (step !== null) this.putStep(event, step);
    // A sidecar whose image is missing holds up the pod, but its exit fails nothing.
    const isOfSidecar = SIDECARS.has(said.container ?? '') && !/image/i.test(event.message);
    if (!tellsOfError(said, event.message) || isOfSidecar) return;
    this.addNotice(event, said.kind);
    this.addError(event, said.reason, rootErrorOf(event.message, this.ownCauses));
  }

  private addNotice({ id, stream, time, message }: LogEvent, kind: TimelineNotice['kind']): void {
    const notice = { kind, text: quoted(message), time };
    this.observe?.({ type: 'notice', id, stream, key: this.recordKey, revision: 0, notice });
  }

  /** A traceback grows, so it replaces what its event said before. A repeat adds nothing. */
  private addError(event: LogEvent, type: string, root: RootError): void {
    const { errors = [], steps = [], ready = null } = this.state.start ?? {};
    const others = errors.filter((error) => error.event !== event.id);
    const done = steps.filter(({ outcome }) => outcome === 'succeeded').map(({ name }) => name);
    const after =
      ready === null ? (done.sort((a, b) => progressOf(a) - progressOf(b)).at(-1) ?? null) : 'ready';
    const isNotice = event.kind === 'cluster_event' || event.kind === 'pod_status';
    const isRepeat = others.some((error) => error.root.text === root.text && error.after === after);
    const all = isRepeat
      ? others
      : [...others, { event: event.id, time: event.time, type, root, after, ...(isNotice && { isNotice }) }];
    if (all.length > LIMITS.errorsPerStart) {
      const ranks = all.map((error) => rankOf(error.root));
      all.splice(ranks.lastIndexOf(Math.max(...ranks)), 1);
    }
    if (all.length !== errors.length || all.some((error, at) => error !== errors[at]))
      this.change(event).errors = all;
  }
}
