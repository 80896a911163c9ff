import { messageOf, StagewatchError } from '../core/model/errors.js';
import type { IngestCounters } from '../health/index.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { repeat, Wakeup, within } from '../runtime/waiting.js';
import type { Journal, Receipt } from '../storage/journal.js';
import { HEARTBEAT_MS, noteHeartbeat } from '../storage/service-heartbeat.js';
import type { Store } from '../storage/store.js';
import { isAllowed } from './allow-list.js';
import { addressOf, type ProbePolicy } from './plan.js';
import { probeInThread } from './prober.js';
import { isOver, type ProbeRun, publicUrl } from './probes.js';
import type { ProbeRequest } from './requests.js';
import {
  batchOfRun,
  findRun,
  finished,
  interrupted,
  type Prepared,
  prepareProbe,
  requireRun,
} from './runs.js';
import type { ProbeSettings } from './settings.js';

export interface Probing {
  store: Store;
  /** The journal's own copy of the records that this process wrote. */
  local: Store;
  journal: Journal;
  policy: ProbePolicy;
  settings: ProbeSettings;
  counters: IngestCounters;
  clock: Clock;
  log: Log;
}

export class NotAllowed extends StagewatchError {
  constructor(message: string) {
    super('bad_input', message);
  }
}

interface Job extends Prepared {
  cancelling: AbortController;
  work: Promise<void> | null;
  /** The journal has yet to hear of a change. */
  isUnsaved: boolean;
  onEnd: (run: ProbeRun) => void;
}

const MOST_WAITING = 100;
const MOST_AT_ONCE = 4;
const SAVE_MS = 1000;
const STORE_MS = 5000;

/** The service's probes. They run in turn for each server, since two at once would measure each other. */
export class ProbeQueue {
  private readonly jobs = new Map<string, Job>();
  private readonly wakeup: Wakeup;
  private isStopping = false;

  constructor(private readonly context: Probing) {
    this.wakeup = new Wakeup(context.clock);
  }

  get allowed(): string[] {
    return this.context.settings.probe_allow;
  }

  async submit(request: ProbeRequest): Promise<ProbeRun> {
    const { store, policy, clock } = this.context;
    this.refuseUnlisted(addressOf(request, policy).url);
    // Behind an ingress, it would choose another server than the one that is allowed.
    if (Object.keys(request.headers ?? {}).some((name) => /^(?:x-forwarded-)?host$/i.test(name)))
      throw new NotAllowed('headers: only the setting probe_defaults may give a Host.');
    return this.enqueue(await within(clock, STORE_MS, prepareProbe(store, request, policy, clock.now())));
  }

  /** `receipts` are committed with its first record. */
  async enqueue(
    prepared: Prepared,
    receipts: Receipt[] = [],
    onEnd: Job['onEnd'] = () => undefined,
  ): Promise<ProbeRun> {
    const { plan, run, submission } = prepared;
    this.refuseUnlisted(new URL(plan.target.url));
    if (this.isStopping) throw new StagewatchError('unavailable', 'The service is stopping.');
    if (this.jobs.size >= MOST_WAITING)
      throw new StagewatchError(
        'unavailable',
        `${MOST_WAITING} probes are waiting already. Try again later.`,
      );
    await this.context.journal.commit({
      batch: batchOfRun(run, submission, this.context.clock.now()),
      receipts,
    });
    const { fallback_url } = plan.target;
    const mayFallBack = fallback_url !== null && isAllowed(new URL(fallback_url), this.allowed);
    const target = { ...plan.target, fallback_url: mayFallBack ? fallback_url : null };
    const job = {
      ...prepared,
      plan: { ...plan, target },
      cancelling: new AbortController(),
      work: null,
      isUnsaved: false,
      onEnd,
    };
    this.jobs.set(run.id, job);
    this.startWaiting();
    return job.run;
  }

  /** Knows this process's runs sooner than a remote store does. */
  async find(id: string): Promise<ProbeRun | null> {
    return this.jobs.get(id)?.run ?? (await findRun(this.context.local, id, this.context.clock.now()));
  }

  /** Gives the run once it has stopped. */
  async cancel(id: string): Promise<ProbeRun> {
    const job = this.jobs.get(id);
    if (job === undefined) {
      const run =
        (await this.find(id)) ?? (await requireRun(this.context.store, id, this.context.clock.now()));
      if (isOver(run)) return run;
      throw new StagewatchError('conflict', 'Another writer runs this probe. Cancel it there.');
    }
    job.cancelling.abort();
    if (job.run.state === 'queued') await this.end(job, { ...job.run, state: 'cancelled' });
    await job.work;
    return job.run;
  }

  async run(stop: AbortSignal): Promise<void> {
    const { journal, clock } = this.context;
    let refreshAt = 0;
    const round = async (): Promise<void> => {
      const isRefresh = clock.now() >= refreshAt;
      for (const job of this.jobs.values()) if (job.isUnsaved || isRefresh) await this.save(job);
      if (!isRefresh) return;
      if (refreshAt === 0) await this.markInterrupted();
      await noteHeartbeat(journal, clock.now());
      refreshAt = clock.now() + HEARTBEAT_MS;
    };
    await repeat(
      'store the state of probes',
      round,
      () => this.wakeup.wait(SAVE_MS, stop),
      this.context,
      stop,
    );

    this.isStopping = true;
    for (const job of this.jobs.values()) {
      job.cancelling.abort();
      await this.end(job, isOver(job.run) ? job.run : interrupted(job.run));
    }
    try {
      await noteHeartbeat(journal, null);
    } catch {
      // The note lapses by itself.
    }
  }

  private refuseUnlisted(url: URL): void {
    if (!isAllowed(url, this.allowed))
      throw new NotAllowed(
        `This service may not call ${publicUrl(url.href)}. Add it to the setting probe_allow.`,
      );
  }

  /** What an earlier process left unfinished. */
  private async markInterrupted(): Promise<void> {
    const { local, journal } = this.context;
    for (const state of ['queued', 'running']) {
      for (const { id, body, submission } of await local.records<ProbeRun>(
        'probe',
        { state },
        { limit: MOST_WAITING * 10 },
      ))
        if (!this.jobs.has(id))
          await journal.commit({
            batch: batchOfRun(interrupted(body), submission, this.context.clock.now()),
          });
    }
  }

  private startWaiting(): void {
    const serverOf = ({ run }: Job): string => new URL(run.url).origin;
    const jobs = [...this.jobs.values()];
    const busy = new Set(jobs.filter(({ run }) => run.state === 'running').map(serverOf));
    for (const job of this.isStopping ? [] : jobs) {
      if (job.run.state !== 'queued' || busy.has(serverOf(job)) || busy.size >= MOST_AT_ONCE) continue;
      busy.add(serverOf(job));
      job.work = this.perform(job);
    }
  }

  private async perform(job: Job): Promise<void> {
    const update = (change: Partial<ProbeRun>): void => {
      if (!isOver(job.run)) Object.assign(job, { run: { ...job.run, ...change }, isUnsaved: true });
    };
    update({ state: 'running' });
    this.wakeup.notify();
    let run: ProbeRun;
    try {
      const result = await probeInThread(
        job.plan,
        { onProgress: (progress, result) => update({ progress, result }) },
        job.cancelling.signal,
      );
      run = finished(job.run, result);
    } catch (error) {
      const ending = { state: 'failed', error: `The measuring broke down: ${messageOf(error)}` } as const;
      run = { ...job.run, ...ending, result: job.run.result && { ...job.run.result, ...ending } };
    }
    if (!isOver(job.run)) await this.end(job, run);
  }

  private async end(job: Job, run: ProbeRun): Promise<void> {
    const { id, url, state, error } = run;
    Object.assign(job, { run, isUnsaved: true });
    if (run.result !== null) this.context.counters.countProbe(run.result);
    this.context.log.info(
      { id, url },
      `The ${run.kind.replace('_', ' ')} of ${url}: ${state}. ${error ?? ''}`.trim(),
    );
    try {
      await this.save(job);
    } catch {
      // It stays in memory, and the next round tries again and says why.
    }
    if (!this.isStopping) job.onEnd(run);
    this.startWaiting();
  }

  private async save(job: Job): Promise<void> {
    const { run, submission } = job;
    await this.context.journal.commit({ batch: batchOfRun(run, submission, this.context.clock.now()) });
    job.isUnsaved = job.run !== run;
    if (isOver(run)) this.jobs.delete(run.id);
  }
}
