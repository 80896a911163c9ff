import type { TokenType } from 'chevrotain';
import type { Statement } from '../../src/core/model/statements.js';
import type { Form, Precedence } from './form.js';
import {
  isSlot,
  labelOf,
  parseTemplate,
  type Part,
  type Slots,
  type SlotValue,
  sourceOf,
  valueOf,
} from './template.js';
import { DIGITS, END_MODE, guarded, token } from './tokens.js';

interface Phrase<Template extends string> {
  name: string;
  says: Template;
  means: (slots: Slots<Template>) => Statement | null;
  precedence?: Precedence;
  isLoose?: Form['isLoose'];
  /** It starts only where the whole line fits, so that any number of forms can open with the same words. */
  isExact?: boolean;
  examples: Record<string, Statement>;
  nearMisses?: string[];
}

/**
 * The form for a line of fixed words and slots. Each part becomes a token that pushes the mode of the next,
 * so a name that looks like a number, or like one of the fixed words, is still read as a name.
 */
export function phrase<const Template extends string>(spec: Phrase<Template>): Form {
  const parts = parseTemplate(spec.says);
  const modeOf = (index: number): string => (index < parts.length ? `${spec.name}_${index}` : END_MODE);
  const steps = parts.map((part, index) => ({
    slot: isSlot(part) ? part : null,
    type: partToken(`${spec.name}_${index}_token`, parts, index, modeOf(index + 1), spec.isExact === true),
  }));
  const [head, ...tail] = steps.map((step) => step.type) as [TokenType, ...TokenType[]];

  return {
    name: spec.name,
    syntax: spec.says,
    isPhrase: true,
    precedence: spec.precedence ?? 'normal',
    head,
    modes: Object.fromEntries(tail.map((type, index) => [modeOf(index + 1), [type]])),
    rule: ($) => {
      const slots: Record<string, SlotValue> = {};
      let index = 0;
      for (const { slot, type } of steps) {
        const { image } = $.consume(index++, type);
        if (slot !== null) slots[slot.name] = valueOf(slot, image);
      }
      return $.ACTION(() => spec.means(slots as Slots<Template>));
    },
    isLoose: spec.isLoose,
    examples: spec.examples,
    nearMisses: spec.nearMisses ?? [],
  };
}

/** The form for a line that means the same whatever its slots hold. */
export function fixedPhrase(
  name: string,
  says: string,
  statement: Statement,
  example: string,
  nearMisses: string[] = [],
): Form {
  return phrase({ name, says, means: () => statement, examples: { [example]: statement }, nearMisses });
}

function partToken(
  name: string,
  parts: Part[],
  index: number,
  push_mode: string,
  isExact: boolean,
): TokenType {
  const [part, next] = parts.slice(index) as [Part, ...Part[]];
  const sources = parts.map((each, at) => sourceOf(each, at === parts.length - 1)).slice(index);
  const isText = isSlot(part) && part.type === 'text';
  // A slot ends where the next fixed words begin. Free text ends where all the rest of the line fits.
  // The first token looks ahead to the words after its first slot, to tell apart forms that start alike.
  const ahead =
    isText || (isExact && index === 0)
      ? [...sources.slice(1), '[.!]*(?![^])']
      : sources.slice(1, isSlot(part) ? 2 : index === 0 ? 3 : 1);
  const source = `${sources[0] ?? ''}${ahead.length > 0 ? `(?=${ahead.join('')})` : ''}`;

  const landmark = index === 0 && isText && next !== undefined ? longestFixedWords(next) : '';
  const pattern = landmark === '' ? new RegExp(source) : guarded((line) => line.includes(landmark), source);
  return token(name, pattern, { push_mode, label: labelOf(part), startsWith: firstCharacters(part) });
}

function longestFixedWords(part: Part): string {
  const words = isSlot(part) ? [] : part.text.replace(/<[^<>]*>|\\./g, ' ').split(' ');
  return words.reduce((longest, word) => (word.length > longest.length ? word : longest), '');
}

function firstCharacters(part: Part): string | undefined {
  if (isSlot(part)) return part.type === 'word' || part.type === 'text' ? undefined : `${DIGITS}%nNP`;
  return /^[^<\\ ]/.exec(part.text)?.[0];
}
