import { describe, expect, test } from '@jest/globals';
import { builtInForms } from '../../grammars/index.js';
import { Grammar } from '../../grammars/kit/grammar.js';
import { prefixes } from '../../grammars/prefixes.js';

const grammar = new Grammar(prefixes, builtInForms, true);
const examples = builtInForms.flatMap((form) =>
  Object.entries(form.examples).map(([line, statement]) => ({ form, line, statement })),
);

describe.each(builtInForms.map((form) => [form.name, form]))('%s', (_, form) => {
  test('reads its examples', () => {
    expect(Object.keys(form.examples)).not.toHaveLength(0);
    for (const [line, statement] of Object.entries(form.examples)) {
      expect([line, grammar.parse(line).statement, grammar.formOf(line)?.name]).toEqual([
        line,
        statement,
        form.name,
      ]);
    }
  });

  test('takes no near miss, and no example of a form with the same precedence', () => {
    const alone = new Grammar(prefixes, [form]);
    const rivals = examples.filter(
      (example) => example.form !== form && example.form.precedence === form.precedence,
    );

    expect(form.nearMisses.filter((line) => grammar.formOf(line) === form)).toEqual([]);
    expect(rivals.map(({ line }) => line).filter((line) => alone.attempt(line)?.form === form)).toEqual([]);
  });
});

describe('prefixes', () => {
  const all = prefixes.flatMap((prefix) => Object.entries(prefix.examples));
  // Nothing tells `name: ` as a logger from `name: ` as a header's key, or as the label of a bar.
  const lines = examples.filter(
    ({ line, statement }) => statement.kind !== 'header' && !/^ +\d+%/.test(line),
  );

  test.each(all)('%j is read, and leaves every form as it is', (prefix, meaning) => {
    for (const { line, statement } of lines) {
      const nothing = { job: null, level: null, time: null, tag: null };
      expect([line, grammar.parse(prefix + line)]).toMatchObject([
        line,
        { ...nothing, ...meaning, statement },
      ]);
    }
  });

  test('stack up', () => {
    expect(grammar.parse('INFO:root:acme-otter-v2-mkmlizer: [rank0]: KeyError: 3')).toMatchObject({
      level: 'info',
      job: 'acme-otter-v2-mkmlizer',
      statement: { kind: 'exception', type: 'KeyError' },
    });
  });
});

test('a structured line that is cut short is still read for what it is', () => {
  const { statement } = grammar.parse(
    "Failed to get response for submission acme-wren_v1: ('http://wren.invalid', 'cu",
  );
  expect(statement).toMatchObject({
    kind: 'request_failure',
    submission_id: 'acme-wren_v1',
    url: 'http://wren.invalid',
  });
});
