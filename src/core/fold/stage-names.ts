import type { RunKind } from '../model/timeline.js';
import { remembering } from './memo.js';

/** The work that a stage does, and so the lines that it prints. */
export type Role = 'job' | 'service' | 'stress' | 'teardown' | 'profiler' | 'scorer' | 'trigger' | 'template';

// Stage names are an open set. These patterns are hints: a name that fits none takes its run's kind,
// and may hold any line.
const ROLES: [RegExp, Role][] = [
  [/Trigger/, 'trigger'],
  [/Templater/, 'template'],
  [/Deleter|Teardown/, 'teardown'],
  [/Deployer/, 'service'],
  [/Stress/, 'stress'],
  [/Scorer/, 'scorer'],
  [/Profiler/, 'profiler'],
  [/izer$|Uploader/, 'job'],
];

/** What a stage's name says of its work, and of the kind of its run. `name` is one copy for all, which is quick to compare. */
export const hintsIn = remembering((name) => {
  const role = ROLES.find(([pattern]) => pattern.test(name))?.[1] ?? null;
  return { name, role, kind: kindOfStage(name, role) };
});

function kindOfStage(name: string, role: Role | null): RunKind | null {
  if (role !== 'trigger' && name.includes('Profiler')) return 'profile';
  if (role === null) return null;
  return role === 'scorer' ? 'score' : role === 'teardown' ? 'teardown' : 'deploy';
}

/** The name for a stage of which only the work was seen. */
export function impliedStageName(role: Role, resource: string | null): string {
  if (role === 'stress') return 'StressChecker';
  if (role === 'job') return resource?.endsWith('-vllmizer') === true ? 'VLLMizer' : 'MKMLizer';
  return resource?.endsWith('-profiler') === true ? 'MKMLProfilerDeployer' : 'MKMLDeployer';
}

export const RUN_START = '^';
export const RUN_END = '$';

/** Where learning starts from. */
export const KNOWN_ORDER: string[][] = [
  ['MKMLizer', 'MKMLTemplater', 'MKMLDeployer', 'StressChecker', 'OfflineFamilyFriendlyTriggerPipeline'],
  [
    'MKMLizer',
    'MKMLTemplater',
    'MKMLDeployer',
    'StressChecker',
    'OfflineFamilyFriendlyTriggerPipeline',
    'TriggerMKMLProfilingPipeline',
  ],
  ['MKMLizer', 'MKMLKubeTemplater', 'ISVCDeployer', 'StressChecker'],
  [
    'MKMLProfilerDeleter',
    'MKMLProfilerTemplater',
    'MKMLProfilerDeployer',
    'MKMLProfilerRunner',
    'MKMLProfilerDeleter',
  ],
  ['OfflineFamilyFriendlyScorer'],
  ['MKMLDeleter', 'MKMLModelDeleter'],
  ['ISVCDeleter', 'MKMLModelDeleter'],
  ['MKMLModelDeleter'],
];

export function isKnownToFollow(name: string): boolean {
  return KNOWN_ORDER.some((names) => names.includes(name)) && KNOWN_ORDER.every(([first]) => first !== name);
}
