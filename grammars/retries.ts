import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

export const retryForms: Form[] = [
  phrase({
    name: 'retry',
    says: '{reason:text?}, retrying in {delay_s:seconds?}',
    precedence: 'first',
    means: ({ reason, delay_s }) => ({ kind: 'retry', reason, delay_s }),
    examples: {
      '%s, retrying in %s seconds...': { kind: 'retry', reason: null, delay_s: null },
      'Timeout to start the InferenceService acme-otter-v2, retrying in 5 seconds...': {
        kind: 'retry',
        reason: 'Timeout to start the InferenceService acme-otter-v2',
        delay_s: 5,
      },
    },
    nearMisses: ['retrying in a while'],
  }),
  phrase({
    name: 'connection_retry',
    says: "Retrying ({state:text?}) after connection broken by '{reason:text?}': {url:word?}",
    means: ({ reason, url }) => ({ kind: 'connection_retry', reason, url }),
    examples: {
      "Retrying (%r) after connection broken by '%r': %s": {
        kind: 'connection_retry',
        reason: null,
        url: null,
      },
      "Retrying (Retry(total=2, read=None)) after connection broken by 'ProtocolError('aborted')': /v1/models":
        {
          kind: 'connection_retry',
          reason: "ProtocolError('aborted')",
          url: '/v1/models',
        },
    },
  }),
  phrase({
    name: 'connection_pool',
    says: 'Connection pool is full, discarding connection: {detail:text}',
    means: () => ({ kind: 'noise', reason: 'connection_pool' }),
    examples: {
      'Connection pool is full, discarding connection: %s. Connection pool size: %s': {
        kind: 'noise',
        reason: 'connection_pool',
      },
    },
  }),
];
