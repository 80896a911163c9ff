import type { Statement, TracebackPart } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';
import { END_MODE, guarded, Rest, token } from './kit/tokens.js';

/** An exception group draws a margin beside its lines. */
const MARGIN = String.raw`(?:[|+] +){0,8}`;

function tracebackLine(part: TracebackPart, source: string, startsWith: string, examples: string[]): Form {
  const head = token(`traceback_${part}_token`, new RegExp(MARGIN + source), {
    push_mode: END_MODE,
    startsWith: `|+${startsWith}`,
  });
  return {
    name: `traceback_${part}`,
    syntax: examples[0] ?? '',
    precedence: 'normal',
    head,
    modes: {},
    rule: ($) => {
      $.CONSUME(head);
      return { kind: 'traceback', part };
    },
    examples: Object.fromEntries(examples.map((line) => [line, { kind: 'traceback', part }])),
    nearMisses: [],
  };
}

const EXCEPTION_TYPE = String.raw`(?:\w{1,80}\.){0,8}(?:_?[A-Z]\w{0,80})?(?:Error|Exception|ExceptionGroup|Interrupt|Exit|Timeout)`;
const ExceptionType = token(
  'ExceptionType',
  guarded(
    (line) => /Error|Exception|Interrupt|Exit|Timeout/.test(line),
    `${MARGIN}${EXCEPTION_TYPE}(?:: +|:?$)`,
  ),
  { push_mode: 'exception' },
);

function raised(type: string, text: string): Statement {
  return { kind: 'exception', type, text };
}

const exception: Form = {
  name: 'exception',
  syntax: '{exception type}: {text}',
  precedence: 'normal',
  head: ExceptionType,
  modes: { exception: [Rest] },
  rule: ($) => {
    const type = $.CONSUME(ExceptionType).image.replace(/[|+: ]/g, '');
    return raised(type, $.OPTION(() => $.CONSUME(Rest).image) ?? '');
  },
  examples: {
    'torch.OutOfMemoryError: CUDA out of memory.': raised('torch.OutOfMemoryError', 'CUDA out of memory.'),
    '    | ValueError: bad shard': raised('ValueError', 'bad shard'),
    KeyboardInterrupt: raised('KeyboardInterrupt', ''),
  },
  nearMisses: ['Errors: none'],
};

export const failureForms: Form[] = [
  phrase({
    name: 'pipeline_error',
    says: 'clean up pipeline due to error={error:text?}',
    means: ({ error }) => ({ kind: 'pipeline_error', error }),
    examples: {
      "clean up pipeline due to error=DeploymentError('no quota')": {
        kind: 'pipeline_error',
        error: "DeploymentError('no quota')",
      },
    },
  }),
  phrase({
    name: 'signal',
    says: 'Received signal {signal:number?}, running shutdown handler',
    means: ({ signal }) => ({ kind: 'signal', signal }),
    examples: { 'Received signal 15, running shutdown handler': { kind: 'signal', signal: 15 } },
  }),
  phrase({
    name: 'read_timeout',
    says: '{where:text}: Read timed out. (read timeout={timeout_s:number})',
    precedence: 'last',
    means: ({ where, timeout_s }) => raised('ReadTimeout', `${where}: no answer in ${timeout_s} s`),
    examples: {
      "HTTPConnectionPool(host='otter.invalid', port=80): Read timed out. (read timeout=20)": raised(
        'ReadTimeout',
        "HTTPConnectionPool(host='otter.invalid', port=80): no answer in 20 s",
      ),
    },
  }),
  exception,
  tracebackLine(
    'start',
    String.raw`(?:Exception Group |\w{1,40} hit an exception: )?Traceback \(most recent call last\):`,
    'DEST',
    [
      'Scheduler hit an exception: Traceback (most recent call last):',
      'Traceback (most recent call last):',
      '  + Exception Group Traceback (most recent call last):',
    ],
  ),
  tracebackLine(
    'ignored',
    String.raw`Exception (?:ignored (?:in|on|while)\b|in thread [^(]{1,80}\(_report_usage_worker\))[^]*`,
    'E',
    [
      'Exception ignored in: <function Converter.__del__ at 0x7f3a>',
      'Exception in thread Thread-1 (_report_usage_worker):',
    ],
  ),
  tracebackLine('frame', String.raw`File "[^"]{1,1000}", line \d+[^]*`, 'F', [
    '  File "/app/convert.py", line 7, in load',
  ]),
  tracebackLine(
    'link',
    '(?:The above exception was the direct cause of the following exception|During handling of the above exception, another exception occurred):',
    'TD',
    ['During handling of the above exception, another exception occurred:'],
  ),
  tracebackLine('border', String.raw`\+-[-+]{8}[-+. \d]*`, '', ['  +-+---------------- 1 ----------------']),
];
