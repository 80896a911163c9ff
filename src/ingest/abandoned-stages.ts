import type { PodIdentity } from '../core/model/events.js';
import { batchWith, type Observation, type ObservationOf } from '../core/model/observations.js';
import { spokenSeconds } from '../core/model/wording.js';
import { observationsOf } from '../core/timeline/submission-record.js';
import type { Journal } from '../storage/journal.js';
import type { Store } from '../storage/store.js';

export interface AbandonedStagesContext {
  store: Store;
  journal: Journal;
  stageTimeLimitMs: number;
  /** When this journal began, where the store is older than it may be. */
  journalBegan: () => number | null;
  /** Whether a pod is in the namespace that is followed, and no longer exists. */
  isGone: (pod: PodIdentity, stream: string) => Promise<boolean>;
}

type Run = ObservationOf<'run'>;

/** A stream's own reader gets this long to close a stage first. */
const MARGIN_MS = 600_000;

/** Closes running stages that no reader has any more. A later line of such a stage still outranks this. */
export class AbandonedStages {
  private suspects = new Set<string>();

  constructor(private readonly context: AbandonedStagesContext) {}

  async close(): Promise<void> {
    const { store, journal } = this.context;
    const [suspects, observations]: [Set<string>, Observation[]] = [new Set(), []];
    for (const key of await store.runningKeys()) {
      const record = await store.submissionRecord(key);
      for (const run of record === null ? [] : observationsOf(record, 'run')) {
        const stage = run.stages.at(-1);
        if (stage?.outcome !== 'running' || stage.time_source !== 'observed') continue;
        const lastSeen = Date.parse(stage.last_seen ?? '');
        const { stageTimeLimitMs } = this.context;
        if (Date.now() - lastSeen > stageTimeLimitMs + MARGIN_MS)
          observations.push(closed(run, `it was silent for over ${spokenSeconds(stageTimeLimitMs / 1000)}`));
        else if (await this.hasLostItsPod(run, lastSeen)) {
          // The second time, so that a writer that did follow the pod has had its say.
          if (this.suspects.has(run.id))
            observations.push(closed(run, 'its pod ended while it was not followed'), gapOf(run));
          suspects.add(run.id);
        }
      }
    }
    this.suspects = suspects;
    if (observations.length > 0) journal.commit({ batch: batchWith({ observations }) });
  }

  private async hasLostItsPod({ stream }: Run, lastSeen: number): Promise<boolean> {
    const { store, journal, journalBegan, isGone } = this.context;
    if (
      !stream.startsWith('pod:') ||
      !(lastSeen < (journalBegan() ?? 0)) ||
      journal.checkpoint(stream) !== null
    )
      return false;
    const [event] = await store.eventsAfter(`${stream}:`, 1);
    return event?.stream === stream && event.pod !== undefined && isGone(event.pod, stream);
  }
}

function closed(run: Run, reason: string): Run {
  const stages = run.stages.map((stage) =>
    stage.outcome === 'running' ? { ...stage, outcome: 'unfinished' as const, reason } : stage,
  );
  return { ...run, stages, revision: run.revision | 1 };
}

function gapOf({ id, stream, key, stages }: Run): Observation {
  const text = 'Lines may be missing here: the pod was deleted, and the journal that knew of it is lost.';
  return {
    type: 'notice',
    id,
    stream,
    key,
    revision: 0,
    notice: { kind: 'gap', text, time: stages.at(-1)?.last_seen ?? null },
  };
}
