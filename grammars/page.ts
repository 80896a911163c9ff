import type { Json } from '../src/core/model/json.js';
import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { fixedPhrase } from './kit/phrase.js';
import { DIGITS, END_MODE, LOWER_CASE, Rest, token } from './kit/tokens.js';
import { PYTHON_MODE, pythonConstant } from './python-literal.js';

const KEY = '[a-z][a-z0-9_]{0,80}:';

const LiteralKey = token('LiteralKey', new RegExp(String.raw`${KEY}\s+(?=[[{])`), {
  push_mode: PYTHON_MODE,
  startsWith: LOWER_CASE,
});

const literalField: Form = {
  name: 'header_literal',
  syntax: '{key}: {Python list or dict}',
  precedence: 'structured',
  head: LiteralKey,
  modes: {},
  rule: ($, { pythonLiteral }) => {
    const key = keyIn($.CONSUME(LiteralKey).image);
    return { kind: 'header', fields: { [key]: $.SUBRULE(pythonLiteral, { ARGS: [0] }) } };
  },
  examples: {
    "gpu_counts: {'NVIDIA L40S': 1}": { kind: 'header', fields: { gpu_counts: { 'NVIDIA L40S': 1 } } },
    [String.raw`formatter: {'stop': ['\n', "''", '\x1b\u00e9'], 'cut': False, 'top': (1e-05, -2,), 'n': None}`]:
      {
        kind: 'header',
        fields: { formatter: { stop: ['\n', "''", '\x1bé'], cut: false, top: [0.00001, -2], n: null } },
      },
  },
  nearMisses: ["gpu_counts: {'NVIDIA L40S': 1", `nested: ${'['.repeat(40)}${']'.repeat(40)}`],
};

const ScalarKey = token('ScalarKey', new RegExp(String.raw`${KEY}(?:\s+|(?![^]))`), {
  push_mode: 'header_value',
  startsWith: LOWER_CASE,
});

/** Fields that hold a name, even when the name is `007` or `True`. */
const NAME_FIELD = /_(?:u?id|name|repo|group)$/;
const CONSTANT = /^(?:True|False|None|nan|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)$/;

function scalar(key: string, text: string): Json {
  if (text === '' || text === 'None') return null;
  return CONSTANT.test(text) && !NAME_FIELD.test(key) ? pythonConstant(text) : text;
}

function keyIn(image: string): string {
  return image.slice(0, image.indexOf(':'));
}

const scalarField: Form = {
  name: 'header_field',
  syntax: '{key}: {value}',
  precedence: 'normal',
  head: ScalarKey,
  modes: { header_value: [Rest] },
  rule: ($) => {
    const key = keyIn($.CONSUME(ScalarKey).image);
    const text = $.OPTION(() => $.CONSUME(Rest).image);
    return $.ACTION(() => ({ kind: 'header', fields: { [key]: scalar(key, text ?? '') } }));
  },
  examples: {
    'submission_id: acme-otter_v2': { kind: 'header', fields: { submission_id: 'acme-otter_v2' } },
    'developer_uid: 007': { kind: 'header', fields: { developer_uid: '007' } },
    'model_num_parameters: 8030261248.0': { kind: 'header', fields: { model_num_parameters: 8030261248 } },
    'is_internal_developer: False': { kind: 'header', fields: { is_internal_developer: false } },
    'model_size: 8B': { kind: 'header', fields: { model_size: '8B' } },
    'reward_model:': { kind: 'header', fields: { reward_model: null } },
  },
  nearMisses: ['https://example.com'],
};

const Title = token('Title', /[a-z0-9]{1,60}-[a-z0-9.-]{1,80}_[a-z0-9_.-]{0,80}(?![^])/, {
  push_mode: END_MODE,
  startsWith: LOWER_CASE + DIGITS,
});

const title: Form = {
  name: 'page_title',
  syntax: '{submission id without its version}',
  precedence: 'normal',
  head: Title,
  modes: {},
  rule: ($) => {
    $.CONSUME(Title);
    return { kind: 'noise', reason: 'page_title' };
  },
  examples: { 'acme-otter-8b_4410': { kind: 'noise', reason: 'page_title' } },
  nearMisses: ['done', 'line-17'],
};

/** Furniture is the console's own text, which a saved page has around its log. */
const FURNITURE: Statement = { kind: 'noise', reason: 'page_furniture' };
const BUTTONS_AND_HEADINGS = '<Resubmit model|ChatRequest|Generation Params|Prompt Formatter|Chat History>';

export const pageForms: Form[] = [
  literalField,
  scalarField,
  title,
  fixedPhrase('page_furniture', BUTTONS_AND_HEADINGS, FURNITURE, 'Resubmit model', ['Resubmit model later']),
  fixedPhrase('page_chat_message', 'ChatMessage {number:number}', FURNITURE, 'ChatMessage 1'),
];
