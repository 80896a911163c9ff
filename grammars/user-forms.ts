import { isDeepStrictEqual } from 'node:util';
import { StagewatchError } from '../src/core/model/errors.js';
import type { JsonObject } from '../src/core/model/json.js';
import type { Kind, Statement } from '../src/core/model/statements.js';
import { progressOf } from './kit/explain.js';
import type { Form } from './kit/form.js';
import type { Grammar } from './kit/grammar.js';
import { phrase } from './kit/phrase.js';
import { isSlot, parseTemplate, type SlotValue, TemplateError } from './kit/template.js';

/** A line form from the settings file. */
export interface UserForm {
  name: string;
  says: string;
  kind: string;
  /** Fields that are the same on every such line. */
  fields: Record<string, SlotValue>;
  examples: string[];
  near_misses: string[];
}

/** What is wrong with a form, and where in it. */
export class FormError extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
  ) {
    super(message);
  }
}

/** A type, or the words that the field may hold. With `?`, it may be left out. */
type FieldType = 'text' | 'number' | 'text?' | 'number?' | string[];

/** The kinds that a user's form can give, so that new wording has the effect of the old. */
export const USER_KINDS = {
  custom: {},
  noise: {},
  run_start: { submission_id: 'text?' },
  run_end: {},
  stage_start: { stage: 'text' },
  stage_end: { stage: 'text', duration_s: 'number?' },
  job_start: { job: 'text' },
  job_end: { job: 'text', duration_s: 'number', status: 'text' },
  step: { step: 'text', duration_s: 'number' },
  service_create: { service: 'text' },
  service_ready: { service: 'text', duration_s: 'number' },
  service_timeout: { service: 'text' },
  stress_response: {
    result: ['healthy', 'unhealthy', 'no_response'],
    latency_s: 'number?',
    status_code: 'number?',
  },
  retry: { reason: 'text?', delay_s: 'number?' },
  request_failure: { submission_id: 'text', url: 'text?', reason: 'text?' },
  status: { submission_id: 'text', status: 'text', reason: 'text?' },
  pipeline_error: { error: 'text?', stage: 'text?' },
} satisfies Partial<Record<Kind, Record<string, FieldType>>>;

export function compileUserForms(specs: UserForm[]): Form[] {
  return specs.map((spec, index) => {
    if (specs.findIndex(({ name }) => name === spec.name) < index)
      throw new FormError([index, 'name'], 'another form has this name');
    const fields = checkedFields(spec, index);
    const form = phrase({
      name: `user_${spec.name}`,
      says: spec.says,
      means: (slots) => statementOf(spec, fields, { ...spec.fields, ...(slots as JsonObject) }),
      isExact: true,
      examples: {},
      nearMisses: spec.near_misses,
    });
    // A failed request is about a submission, but is printed by that service's caller.
    return { ...form, tagsLine: spec.kind !== 'request_failure' };
  });
}

function checkedFields(spec: UserForm, index: number): [string, FieldType][] {
  if (!Object.hasOwn(USER_KINDS, spec.kind)) {
    throw new FormError([index, 'kind'], `expected one of ${Object.keys(USER_KINDS).join(', ')}`);
  }
  const given = new Map(
    Object.entries(spec.fields).map(([name, value]) => [name, typeof value === 'number' ? 'number' : 'text']),
  );
  try {
    for (const { name, type, mayBeUnfilled } of parseTemplate(spec.says).filter(isSlot)) {
      given.set(name, `${type === 'word' || type === 'text' ? 'text' : 'number'}${mayBeUnfilled ? '?' : ''}`);
    }
  } catch (error) {
    throw error instanceof TemplateError ? new FormError([index, 'says'], error.message) : error;
  }

  const fields = Object.entries<FieldType>(USER_KINDS[spec.kind as keyof typeof USER_KINDS]);
  for (const [name, type] of fields) {
    const has = given.get(name);
    if (Array.isArray(type)) {
      if (!type.includes(String(spec.fields[name])))
        throw new FormError([index, 'fields'], `${name} must be one of ${type.join(', ')}`);
    } else if (has === undefined ? !type.endsWith('?') : !type.startsWith(has)) {
      const slot = `{${name}${type.startsWith('number') ? (name.endsWith('_s') ? ':seconds' : ':number') : ''}}`;
      throw new FormError(
        [index, 'says'],
        `a ${spec.kind} needs the slot ${slot}, or ${name} among its fields`,
      );
    }
  }
  return fields;
}

function statementOf(spec: UserForm, fields: [string, FieldType][], values: JsonObject): Statement {
  if (spec.kind === 'custom') return { kind: 'custom', form: spec.name, fields: values };
  if (spec.kind === 'noise') return { kind: 'noise', reason: 'configured' };
  return {
    kind: spec.kind,
    ...('submission_id' in values && { submission_id: values.submission_id }),
    ...Object.fromEntries(fields.map(([name]) => [name, values[name] ?? null])),
  } as Statement;
}

/** Checks that each user's form reads its examples and none of its near misses, and that built-in examples keep their meaning. */
export function checkExamples(grammar: Grammar, specs: UserForm[]): void {
  for (const [index, spec] of specs.entries()) {
    const isOwn = (line: string): boolean => grammar.formOf(line)?.name === `user_${spec.name}`;
    for (const [at, line] of spec.examples.entries()) {
      if (!isOwn(line)) throw new FormError([index, 'examples', at], whyNotRead(grammar, spec, line));
    }
    const taken = spec.near_misses.findIndex(isOwn);
    if (taken !== -1) throw new FormError([index, 'near_misses', taken], 'its form takes this line');
  }

  for (const form of grammar.forms) {
    for (const [line, statement] of Object.entries(form.examples)) {
      if (isDeepStrictEqual(grammar.parse(line).statement, statement)) continue;
      if (specs.length === 0)
        throw new StagewatchError('not_found', `A built-in form no longer reads its example: ${line}`);
      const taker = specs.findIndex(({ name }) => grammar.attempt(line)?.form.name === `user_${name}`);
      const why = `it would take lines of the built-in form ${form.name}, such as: ${line}`;
      throw new FormError([Math.max(0, taker), 'says'], why);
    }
  }
}

function whyNotRead(grammar: Grammar, { name, says }: UserForm, line: string): string {
  const { body } = grammar.parse(line);
  const { offset, expected } = progressOf(parseTemplate(says), body);
  const taker = grammar.attempt(line)?.form.name;
  if (
    offset >= body.length &&
    expected === 'the end of the line' &&
    taker !== undefined &&
    taker !== `user_${name}`
  )
    return `the form ${taker} takes it first`;
  const column = line.length - body.length + offset + 1;
  if (offset === 0 && body !== line)
    return `"${line.slice(0, column - 1)}" is read as a logger's prefix, so the form must start after it`;
  return offset === 0
    ? 'it does not start as its form does'
    : `its form stops at column ${column}, expecting ${expected}`;
}
