import type { Said, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

const JOB = 'acme-otter-v2-mkmlizer';

function activity(activity: Said<'job_activity'>['activity'], path: string): Statement {
  return { kind: 'job_activity', activity, path };
}

export const jobForms: Form[] = [
  phrase({
    name: 'job_start',
    says: 'Starting job with name {job}',
    means: ({ job }) => (job === '%s' ? null : { kind: 'job_start', job }),
    examples: { [`Starting job with name ${JOB}`]: { kind: 'job_start', job: JOB } },
    nearMisses: ['Starting job with name %s'],
  }),
  phrase({
    name: 'job_wait',
    says: 'Waiting for job on {job} to finish',
    means: ({ job }) => (job === '%s' ? null : { kind: 'job_wait', job }),
    examples: { [`Waiting for job on ${JOB} to finish`]: { kind: 'job_wait', job: JOB } },
  }),
  phrase({
    name: 'job_end',
    says: 'Job {job} completed after {duration_s:seconds} with status: {status}',
    means: ({ status, ...slots }) => ({ kind: 'job_end', ...slots, status: status.toLowerCase() }),
    examples: {
      [`Job ${JOB} completed after 97.2s with status: succeeded`]: {
        kind: 'job_end',
        job: JOB,
        duration_s: 97.2,
        status: 'succeeded',
      },
    },
    nearMisses: [`Job ${JOB} completed after 97.2s with status:`],
  }),
  phrase({
    name: 'job_stop',
    says: 'Stopping job with name {job}',
    means: ({ job }) => (job === '%s' ? null : { kind: 'job_stop', job }),
    examples: { [`Stopping job with name ${JOB}`]: { kind: 'job_stop', job: JOB } },
  }),
  phrase({
    name: 'job_quantizing',
    says: 'quantizing model to {target:text}',
    means: ({ target }) => activity('quantizing', target.split(',', 1).join('')),
    examples: {
      'quantizing model to /dev/shm/cache, profile:s0, folder:/tmp/tmpq1, device:0': activity(
        'quantizing',
        '/dev/shm/cache',
      ),
    },
  }),
  phrase({
    name: 'job_saving',
    says: 'Saving {format} model at {path}',
    means: ({ path }) => activity('saving', path),
    examples: { 'Saving flywheel model at /dev/shm/cache': activity('saving', '/dev/shm/cache') },
  }),
];
