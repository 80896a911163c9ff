import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

const JOB = 'acme-otter-v2-mkmlizer';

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
    means: ({ job, duration_s, status }) => ({
      kind: 'job_end',
      job,
      duration_s,
      status: status.toLowerCase(),
    }),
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
    means: ({ target }) => ({
      kind: 'job_activity',
      activity: 'quantizing',
      path: target.split(',', 1).join(''),
    }),
    examples: {
      'quantizing model to /dev/shm/cache, profile:s0, folder:/tmp/tmpq1, device:0': {
        kind: 'job_activity',
        activity: 'quantizing',
        path: '/dev/shm/cache',
      },
    },
  }),
  phrase({
    name: 'job_saving',
    says: 'Saving {format} model at {path}',
    means: ({ path }) => ({ kind: 'job_activity', activity: 'saving', path }),
    examples: {
      'Saving flywheel model at /dev/shm/cache': {
        kind: 'job_activity',
        activity: 'saving',
        path: '/dev/shm/cache',
      },
    },
  }),
];
