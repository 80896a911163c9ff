import type { Json } from '../src/core/model/json.js';
import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';
import { token } from './kit/tokens.js';
import { PYTHON_MODE } from './python-literal.js';

const Opening = token('RequestFailed', /Failed to get response for submission (?=[\w.-]+: \()/, {
  push_mode: 'failed_submission',
  startsWith: 'F',
});
const Submission = token('FailedSubmission', /[\w.-]+: /, { push_mode: PYTHON_MODE });

function failure(submission_id: string | null, url: string | null, reason: string | null): Statement {
  return { kind: 'request_failure', submission_id, url, reason };
}

function fromTuple(submission: string, tuple: Json): Statement | null {
  const [url, reason] = Array.isArray(tuple) ? tuple : [];
  if (typeof url !== 'string' || !url.includes('://') || reason === undefined) return null;
  return failure(submission, url, typeof reason === 'string' ? reason : JSON.stringify(reason));
}

const withTuple: Form = {
  name: 'request_failure_tuple',
  syntax: "Failed to get response for submission {id}: ('{url}', '{reason}')",
  precedence: 'structured',
  head: Opening,
  modes: { failed_submission: [Submission] },
  rule: ($, { pythonLiteral }) => {
    $.CONSUME(Opening);
    const submission = $.CONSUME(Submission).image.slice(0, -2);
    const tuple = $.SUBRULE(pythonLiteral, { ARGS: [0] });
    return $.ACTION(() => fromTuple(submission, tuple));
  },
  examples: {
    [String.raw`Failed to get response for submission acme-wren_v1: ('http://wren.invalid/v1', 'reset by peer\n')`]:
      failure('acme-wren_v1', 'http://wren.invalid/v1', 'reset by peer\n'),
  },
  nearMisses: ["Failed to get response for submission acme-wren_v1: ('http://wren.invalid/v1', 'cut of"],
};

export const requestFailureForms: Form[] = [
  withTuple,
  phrase({
    name: 'request_failure',
    says: 'Failed to get response for submission {detail:text}',
    means: ({ detail }) => {
      const [, submission = null, reason = ''] = /^(?:([\w.-]*\w)|%s)?:?\s*([^]*)/.exec(detail) ?? [];
      const url = /https?:\/\/[^\s'",)]+/.exec(reason)?.[0] ?? null;
      return failure(submission, url, reason === '' || reason === '%s' ? null : reason);
    },
    examples: {
      'Failed to get response for submission %s: %s': failure(null, null, null),
      'Failed to get response for submission acme-wren_v1: Read timed out. (read timeout=12)': failure(
        'acme-wren_v1',
        null,
        'Read timed out. (read timeout=12)',
      ),
    },
  }),
];
