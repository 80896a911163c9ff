import { SECOND } from '../core/model/units.js';
import type { Model } from './models.js';
import type { Random } from './random.js';
import { convert, runProfiler, type Scene, startService, stress, trigger } from './stages.js';
import { type Habits, type SimulatedLine, Thread, type TrueStage } from './thread.js';
import type { Setback } from './troubles.js';

/** A submission's whole life, and the truth about it. */
export interface Life {
  model: Model;
  submittedAt: number;
  /** In order of time. */
  lines: SimulatedLine[];
  stages: TrueStage[];
  /** Null if it never got to its stress check. */
  failedRequests: number | null;
  deployEnd: number;
}

/** Nothing in a scoring run names its submission, so when it starts matters. The pipeline may do any of these. */
export type SideRunStart = 'after_deployment' | 'after_trigger' | 'after_a_while';

type Fate =
  'deployed' | 'job_fails' | 'never_ready' | 'no_responses' | 'some_requests_fail' | 'crashes' | 'outage';

const FATES: [Fate, share: number][] = [
  ['job_fails', 0.03],
  ['never_ready', 0.02],
  ['no_responses', 0.04],
  ['some_requests_fail', 0.06],
];

const FAILURE_RATES: Partial<Record<Fate, number>> = {
  no_responses: 0.6,
  some_requests_fail: 0.3,
  outage: 1,
};

export function live(
  model: Model,
  submittedAt: number,
  random: Random,
  sideRunStart: SideRunStart,
  habits?: Habits,
  setback: Setback = {},
): Life {
  let draw = random.next();
  const fates: typeof FATES = [
    ...FATES,
    ['crashes', habits?.crashShare ?? 0],
    ['outage', habits?.outageShare ?? 0],
  ];
  const drawn = fates.find(([, share]) => (draw -= share) < 0)?.[0] ?? 'deployed';
  const fate = setback.jobError === undefined ? drawn : 'job_fails';
  const threads: Thread[] = [];
  const sceneAt = (time: number): Scene => {
    const thread = new Thread(time, random, habits);
    threads.push(thread);
    return { thread, model, random, setback };
  };

  const main = sceneAt(submittedAt);
  const { failedRequests, isDeployed } = deploy(main, fate);
  const deployEnd = main.thread.time;
  let quietAt = deployEnd;
  if (isDeployed) {
    const startOf = (triggerIndex: number): number => {
      if (sideRunStart === 'after_trigger') return main.thread.stages.at(triggerIndex)?.end ?? deployEnd;
      return deployEnd + (sideRunStart === 'after_a_while' ? random.between(2000, 20_000) : 0);
    };
    quietAt = Math.max(score(sceneAt(startOf(-2))), profile(sceneAt(startOf(-1))));
    const later = sceneAt(quietAt + random.around(1800, 0.5) * SECOND).thread;
    later.print(`${model.id} status is now inactive due to auto deactivation`);
    quietAt = later.time;
  }
  if (fate !== 'job_fails') tearDown(sceneAt(quietAt + random.around(isDeployed ? 900 : 40, 0.5) * SECOND));

  const lines = threads.flatMap((thread) => thread.lines).sort((a, b) => a.time - b.time);
  const stages = threads.flatMap((thread) => thread.stages);
  return { model, submittedAt, lines, stages, failedRequests, deployEnd };
}

function deploy(scene: Scene, fate: Fate): { failedRequests: number | null; isDeployed: boolean } {
  const { thread, model, random } = scene;
  const hangs = fate === 'no_responses' || fate === 'outage';
  let failedRequests: number | null = null;
  thread.print(
    'Shutdown handler not registered because Python interpreter is not running in the main thread',
    'run pipeline %s',
  );
  const isDeployed =
    thread.stage('MKMLizer', () => convert(scene, fate === 'job_fails')) &&
    thread.stage('MKMLTemplater', () => thread.work(random.between(0.03, 0.12))) &&
    thread.stage('MKMLDeployer', () =>
      fate === 'crashes' ? crash(scene) : startService(scene, model.key, fate === 'never_ready'),
    ) &&
    thread.stage('StressChecker', () => {
      failedRequests = stress(scene, FAILURE_RATES[fate] ?? 0, !hangs);
      return fate !== 'no_responses';
    }) &&
    thread.stage('OfflineFamilyFriendlyTriggerPipeline', () => trigger(scene)) &&
    thread.stage('TriggerMKMLProfilingPipeline', () => trigger(scene));

  // When no response comes, the pipeline's log just stops, with no error and no status.
  if (hangs) return { failedRequests, isDeployed };
  if (!isDeployed && fate !== 'crashes')
    thread.print(`clean up pipeline due to error=DeploymentError('${fate.replace('_', ' ')}')`);
  thread.print(
    'Shutdown handler de-registered',
    `${model.id} status is now ${isDeployed ? 'deployed' : 'failed'} due to DeploymentManager action`,
  );
  return { failedRequests, isDeployed };
}

/** The error names no submission, and the clean-up holds back the status line that does. */
function crash({ thread, model, random }: Scene): false {
  thread.print(`Creating inference service ${model.key}`);
  thread.work(random.between(0, 60));
  thread.print(`clean up pipeline due to error=ApiException('request ${random.whole(1, 1e9)} was refused')`);
  thread.work(random.between(1, 3));
  return false;
}

/** Returns when it ended. */
function sideRun({ thread }: Scene, stages: () => unknown): number {
  thread.print('Shutdown handler registered', 'run pipeline %s');
  if (stages() !== false) thread.print('Shutdown handler de-registered');
  return thread.time;
}

function score(scene: Scene): number {
  const { thread, random } = scene;
  return sideRun(scene, () =>
    thread.stage('OfflineFamilyFriendlyScorer', () => {
      thread.print('Evaluating %s Family Friendly Score with %s threads');
      thread.work(random.around(3000, 0.12));
    }),
  );
}

function profile(scene: Scene): number {
  const { thread, model, random } = scene;
  return sideRun(scene, () => {
    thread.stage('MKMLProfilerDeleter', () =>
      thread.print('Skipping teardown as no inference service was found'),
    );
    thread.stage('MKMLProfilerTemplater', () => thread.work(random.between(0.02, 0.08)));
    thread.stage('MKMLProfilerDeployer', () => startService(scene, `${model.key}-profiler`, false));
    return thread.stage('MKMLProfilerRunner', () => {
      runProfiler(scene);
      return random.chance(0.9);
    });
  });
}

function tearDown(scene: Scene): void {
  const { thread, model, random } = scene;
  sideRun(scene, () => {
    thread.stage('MKMLDeleter', () => {
      thread.print(
        `Checking if service ${model.key} is running`,
        `Tearing down inference service ${model.key}`,
      );
      thread.work(random.around(3, 0.3));
      thread.print(`Toredown service ${model.key}`);
    });
    thread.stage('MKMLModelDeleter', () => {
      thread.print('Cleaning model data from S3', `Deleting key ${model.key}/config.json from bucket models`);
      thread.work(random.around(3, 0.3));
    });
  });
  thread.print(`${model.id} status is now torndown due to DeploymentManager action`);
}
