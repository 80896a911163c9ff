import * as z from 'zod';
import type { CauseRow } from '../core/causes/table.js';
import { OWNERS } from '../core/model/causes.js';
import { messageOf } from '../core/model/errors.js';
import { text } from '../runtime/setting-types.js';

/** As in `mask_patterns`, a leading `(?i)` ignores case. */
function patternOf(source: string): RegExp {
  return source.startsWith('(?i)') ? new RegExp(source.slice('(?i)'.length), 'im') : new RegExp(source, 'm');
}

const pattern = text.superRefine((source, context) => {
  try {
    if (patternOf(source).test('')) throw new Error('it matches empty text, and so every error');
  } catch (error) {
    const message = `expected a regular expression (${messageOf(error).split(': ').at(-1)})`;
    context.addIssue({ code: 'custom', message, continue: false });
  }
});

/** A row of the `causes` setting. It is tried on its own examples as the settings are read. */
export const userCause = z
  .strictObject({
    cause: z.string().regex(/^[a-z][a-z0-9_]{0,63}$/, 'expected lower-case letters, digits and "_"'),
    owner: z.enum(OWNERS).default('unknown'),
    advice: text.optional(),
    patterns: z.array(pattern).min(1, 'expected at least one regular expression'),
    examples: z.array(z.string()).min(1, 'expected at least one example of the error'),
    near_misses: z.array(z.string()).default([]),
  })
  .superRefine((row, context) => {
    const faults = {
      examples: 'no pattern matches this example',
      near_misses: 'a pattern matches this near miss',
    };
    for (const list of ['examples', 'near_misses'] as const)
      for (const [at, error] of row[list].entries())
        if (row.patterns.some((source) => patternOf(source).test(error)) !== (list === 'examples'))
          context.addIssue({ code: 'custom', path: [list, at], message: faults[list] });
  });

export function causeRowOf({ advice, patterns, near_misses, ...row }: z.infer<typeof userCause>): CauseRow {
  return { ...row, advice: advice ?? null, patterns: patterns.map(patternOf), nearMisses: near_misses };
}
