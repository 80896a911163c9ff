import type { Said, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';
import { Rest, token } from './kit/tokens.js';

function response(
  result: Said<'stress_response'>['result'],
  latency_s: number | null = null,
  status_code: number | null = null,
): Statement {
  return { kind: 'stress_response', result, latency_s, status_code };
}

function summary(figure: string, value: number | null): Statement {
  return { kind: 'stress_summary', figure, value };
}

const Failed = token('FailedResponse', /Received +(?:no|unhealthy) +response +to +inference +request/, {
  push_mode: 'failed_response',
  startsWith: 'R',
});

/** Whatever follows the opening words, the request failed: new wording must not hide that. */
const failedResponse: Form = {
  name: 'response_failed',
  syntax: 'Received <no|unhealthy> response to inference request{anything}',
  precedence: 'normal',
  head: Failed,
  modes: { failed_response: [Rest] },
  rule: ($) => {
    const result = $.CONSUME(Failed).image.includes('unhealthy') ? 'unhealthy' : 'no_response';
    const detail = $.OPTION(() => $.CONSUME(Rest).image);
    return $.ACTION(() => {
      const numberAfter = (words: RegExp): number | null => {
        const digits = words.exec(detail ?? '')?.[1];
        return digits === undefined ? null : Number(digits);
      };
      return response(result, numberAfter(/ in (\d+(?:\.\d+)?)s/), numberAfter(/status code (\d{3})/));
    });
  },
  examples: {
    'Received no response to inference request from service': response('no_response'),
    'Received unhealthy response to inference request!': response('unhealthy'),
    'Received unhealthy response to inference request with status code 503 in 0.2s': response(
      'unhealthy',
      0.2,
      503,
    ),
  },
  nearMisses: ['Received no response'],
};

export const stressForms: Form[] = [
  failedResponse,
  phrase({
    name: 'response_healthy',
    says: 'Received healthy response to inference request in {latency_s:seconds?}',
    means: ({ latency_s }) => response('healthy', latency_s),
    examples: { 'Received healthy response to inference request in 1.75s': response('healthy', 1.75) },
  }),
  phrase({
    name: 'response_healthy_with_status',
    says: 'Received healthy response to inference request with status code {status:number?} in {latency_s:seconds?}',
    means: ({ status, latency_s }) => response('healthy', latency_s, status),
    examples: {
      'Received healthy response to inference request with status code 200 in 1.9s': response(
        'healthy',
        1.9,
        200,
      ),
    },
  }),
  phrase({
    name: 'summary_requests',
    says: '{count:number} requests',
    means: ({ count }) => summary('requests', count),
    examples: { '5 requests': summary('requests', 5) },
    nearMisses: ['5 requests were queued'],
  }),
  phrase({
    name: 'summary_failed',
    says: '{count:number} failed requests',
    means: ({ count }) => summary('failed', count),
    examples: { '0 failed requests': summary('failed', 0) },
  }),
  phrase({
    name: 'summary_percentile',
    says: '{rank:number}<th|st|nd|rd> percentile: {seconds:number?}',
    means: ({ rank, seconds }) => summary(`p${rank}`, seconds),
    examples: { '95th percentile: 2.125': summary('p95', 2.125), '5th percentile: nan': summary('p5', null) },
  }),
  phrase({
    name: 'summary_mean',
    says: 'mean time: {seconds:number?}',
    means: ({ seconds }) => summary('mean', seconds),
    examples: { 'mean time: 1.8': summary('mean', 1.8) },
  }),
];
