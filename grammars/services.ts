import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

const SERVICE = 'acme-otter-v2';

function tearingDown(phase: 'checking' | 'started' | 'done' | 'skipped', service: string | null): Statement {
  return { kind: 'service_teardown', phase, service };
}

export const serviceForms: Form[] = [
  phrase({
    name: 'service_create',
    says: 'Creating inference service {service:word?}',
    means: ({ service }) => (service === null ? null : { kind: 'service_create', service }),
    examples: { [`Creating inference service ${SERVICE}`]: { kind: 'service_create', service: SERVICE } },
  }),
  phrase({
    name: 'service_wait',
    says: 'Waiting for inference service {service:word?} to be ready',
    means: ({ service }) => (service === null ? null : { kind: 'service_wait', service }),
    examples: {
      [`Waiting for inference service ${SERVICE} to be ready`]: { kind: 'service_wait', service: SERVICE },
    },
  }),
  phrase({
    name: 'service_ready',
    says: 'Inference service {service} ready after {duration_s:seconds}',
    means: ({ service, duration_s }) => ({ kind: 'service_ready', service, duration_s }),
    examples: {
      [`Inference service ${SERVICE} ready after 130.25s`]: {
        kind: 'service_ready',
        service: SERVICE,
        duration_s: 130.25,
      },
    },
  }),
  phrase({
    name: 'service_timeout',
    says: 'Timeout to start the InferenceService {detail:text}',
    means: ({ detail }) => ({
      kind: 'service_timeout',
      service: /^(?:[\w-]{1,1000}|[^]{1,1000})/.exec(detail)?.[0] ?? '',
    }),
    examples: {
      [`Timeout to start the InferenceService ${SERVICE}. The InferenceService is as following: {}`]: {
        kind: 'service_timeout',
        service: SERVICE,
      },
    },
  }),
  phrase({
    name: 'service_check',
    says: 'Checking if service {service:word?} is running',
    means: ({ service }) => tearingDown('checking', service),
    examples: { [`Checking if service ${SERVICE} is running`]: tearingDown('checking', SERVICE) },
  }),
  phrase({
    name: 'service_teardown',
    says: 'Tearing down inference service {service:word?}',
    means: ({ service }) => tearingDown('started', service),
    examples: { [`Tearing down inference service ${SERVICE}`]: tearingDown('started', SERVICE) },
  }),
  phrase({
    name: 'service_torn_down',
    says: 'Toredown service {service:word?}',
    means: ({ service }) => tearingDown('done', service),
    examples: { [`Toredown service ${SERVICE}`]: tearingDown('done', SERVICE) },
  }),
  phrase({
    name: 'service_teardown_skipped',
    says: 'Skipping teardown as {reason:text}',
    means: () => tearingDown('skipped', null),
    examples: { 'Skipping teardown as no inference service was found': tearingDown('skipped', null) },
  }),
];
