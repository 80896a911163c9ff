import { looksLikeSubmission } from '../src/core/model/names.js';
import type { Said, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

/** The submission that a `%s` was filled with: either a bare id, or a Python object's repr that holds one. */
function submissionIn(filling: string | null): string | null {
  if (filling === null || looksLikeSubmission(filling)) return filling;
  return /submission_id['"]?[=:] ?['"]?([\w.-]+)/.exec(filling)?.[1] ?? null;
}

function trigger(phase: Said<'trigger'>['phase'], args: string | null): Statement {
  return { kind: 'trigger', phase, args };
}

function scoring(submission_id: string | null, threads: number | null): Statement {
  return { kind: 'scoring', submission_id, threads };
}

export const runForms: Form[] = [
  phrase({
    name: 'shutdown_handler',
    says: 'Shutdown handler <registered|not registered because Python interpreter is not running in the main thread>',
    means: () => ({ kind: 'noise', reason: 'shutdown_handler' }),
    examples: { 'Shutdown handler registered': { kind: 'noise', reason: 'shutdown_handler' } },
  }),
  phrase({
    name: 'run_start',
    says: 'run pipeline {pipeline:text?}',
    means: ({ pipeline }) =>
      pipeline?.startsWith('stage ') === true
        ? { kind: 'noise', reason: 'stage_announcement' }
        : { kind: 'run_start', submission_id: submissionIn(pipeline) },
    examples: {
      'run pipeline %s': { kind: 'run_start', submission_id: null },
      'run pipeline deploy': { kind: 'run_start', submission_id: null },
      "run pipeline Pipeline(submission_id='acme-otter_v2')": {
        kind: 'run_start',
        submission_id: 'acme-otter_v2',
      },
      'run pipeline stage %s': { kind: 'noise', reason: 'stage_announcement' },
      'run pipeline stage MKMLizer': { kind: 'noise', reason: 'stage_announcement' },
    },
  }),
  phrase({
    name: 'run_end',
    says: 'Shutdown handler <de-registered|unregistered>',
    means: () => ({ kind: 'run_end' }),
    examples: { 'Shutdown handler de-registered': { kind: 'run_end' } },
  }),
  phrase({
    name: 'stage_start',
    says: 'Running pipeline stage {stage:word?}',
    means: ({ stage }) => (stage === null ? null : { kind: 'stage_start', stage }),
    examples: {
      'Running pipeline stage MKMLizer': { kind: 'stage_start', stage: 'MKMLizer' },
      'Running pipeline stage 2': { kind: 'stage_start', stage: '2' },
    },
    nearMisses: [
      'Running pipeline stage',
      'Running pipeline stage %s',
      'Running pipeline stage MKMLizer again',
    ],
  }),
  phrase({
    name: 'stage_end',
    says: 'Pipeline stage {stage} completed in {duration_s:seconds}',
    means: ({ stage, duration_s }) => ({ kind: 'stage_end', stage, duration_s }),
    examples: {
      'Pipeline stage MKMLizer completed in 98.41s': {
        kind: 'stage_end',
        stage: 'MKMLizer',
        duration_s: 98.41,
      },
    },
    nearMisses: [
      'Pipeline stage MKMLizer completed in 98.4',
      'Pipeline stage MKMLizer completed in 9s or so',
    ],
  }),
  phrase({
    name: 'trigger_requested',
    says: 'run_pipeline:run_in_cloud {args:text?}',
    means: ({ args }) => trigger('requested', args),
    examples: { 'run_pipeline:run_in_cloud %s': trigger('requested', null) },
  }),
  phrase({
    name: 'trigger_starting',
    says: 'starting trigger_{pipeline} args={args:text?}',
    means: ({ args }) => trigger('starting', args),
    examples: { 'starting trigger_side_pipeline args=%s': trigger('starting', null) },
  }),
  phrase({
    name: 'trigger_done',
    says: 'triggered trigger_{pipeline} args={args:text?}',
    means: ({ args }) => trigger('triggered', args),
    examples: { "triggered trigger_side_pipeline args=['score']": trigger('triggered', "['score']") },
  }),
  phrase({
    name: 'scoring',
    says: 'Evaluating {subject:text?} Family Friendly Score with {threads:number?} threads',
    means: ({ subject, threads }) => scoring(submissionIn(subject), threads),
    examples: {
      'Evaluating %s Family Friendly Score with %s threads': scoring(null, null),
      'Evaluating acme-otter_v2 Family Friendly Score with 16 threads': scoring('acme-otter_v2', 16),
    },
  }),
];
