import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { fixedPhrase, phrase } from './kit/phrase.js';

function retry(reason: string | null, delay_s: number | null): Statement {
  return { kind: 'retry', reason, delay_s };
}

function reconnect(reason: string | null, url: string | null): Statement {
  return { kind: 'connection_retry', reason, url };
}

export const retryForms: Form[] = [
  phrase({
    name: 'retry',
    says: '{reason:text?}, retrying in {delay_s:seconds?}',
    precedence: 'first',
    means: ({ reason, delay_s }) => retry(reason, delay_s),
    examples: {
      '%s, retrying in %s seconds...': retry(null, null),
      'Timeout to start the InferenceService acme-otter-v2, retrying in 5 seconds...': retry(
        'Timeout to start the InferenceService acme-otter-v2',
        5,
      ),
    },
    nearMisses: ['retrying in a while'],
  }),
  phrase({
    name: 'connection_retry',
    says: "Retrying ({state:text?}) after connection broken by '{reason:text?}': {url:word?}",
    means: ({ reason, url }) => reconnect(reason, url),
    examples: {
      "Retrying (%r) after connection broken by '%r': %s": reconnect(null, null),
      "Retrying (Retry(total=2, read=None)) after connection broken by 'ProtocolError('aborted')': /v1/models":
        reconnect("ProtocolError('aborted')", '/v1/models'),
    },
  }),
  fixedPhrase(
    'connection_pool',
    'Connection pool is full, discarding connection: {detail:text}',
    { kind: 'noise', reason: 'connection_pool' },
    'Connection pool is full, discarding connection: %s. Connection pool size: %s',
  ),
];
