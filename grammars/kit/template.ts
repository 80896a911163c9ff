import { durationSource, NUMBER, secondsIn } from './durations.js';

/**
 * A template is a line with slots: `Job {job} completed after {duration_s:seconds}`.
 * `<a|b>` offers wordings, a space stands for a run of spaces, and `\` takes the next character literally.
 * A slot type that ends in `?` may also hold an unfilled `%s`, which reads as null.
 */
export type Part = Literal | Slot;

export interface Literal {
  text: string;
  /** A regular expression's source. */
  source: string;
}

export interface Slot {
  name: string;
  type: SlotType;
  mayBeUnfilled: boolean;
}

export type SlotType = keyof SlotValues;
export type SlotValue = string | number | null;

interface SlotValues {
  word: string;
  text: string;
  number: number;
  seconds: number;
  /** A bare number of milliseconds, which is read as seconds. */
  milliseconds: number;
}

type SlotOf<Spec extends string> = Spec extends `${infer Name}:${infer Type extends SlotType}?`
  ? Record<Name, SlotValues[Type] | null>
  : Spec extends `${infer Name}:${infer Type extends SlotType}`
    ? Record<Name, SlotValues[Type]>
    : Record<Spec, string>;

/** The values of a template's slots, by name. */
export type Slots<Template extends string> = Template extends `${string}{${infer Spec}}${infer Tail}`
  ? SlotOf<Spec> & Slots<Tail>
  : unknown;

export class TemplateError extends Error {}

const UNFILLED = /^%[srd]$/;
/** Text inside a line is bounded, so that a huge near miss costs no more than a short one. */
const INNER_TEXT = '[^]{1,2000}?';

export function isSlot(part: Part): part is Slot {
  return 'name' in part;
}

export function parseTemplate(template: string): Part[] {
  const parts = [...template.matchAll(/\{[^{}]*\}|(?:\\.|[^{\\])+|./g)].map(([text]) =>
    text.startsWith('{') ? parseSlot(text) : { text, source: literalSource(text) },
  );
  if (parts.every(isSlot)) throw new TemplateError('it needs some fixed words');
  const names = parts.filter(isSlot).map((slot) => slot.name);
  if (new Set(names).size < names.length) throw new TemplateError('two slots have the same name');
  if (parts.some((part, index) => index > 0 && isSlot(part) && isSlot(parts[index - 1] ?? part))) {
    throw new TemplateError('two slots need fixed text between them');
  }
  return parts;
}

function parseSlot(text: string): Slot {
  const match = /^\{([a-z_][a-z0-9_]*)(?::(word|text|number|seconds|milliseconds)(\?)?)?\}$/i.exec(text);
  if (match === null) {
    throw new TemplateError(
      `${text} is not a slot: write {name} or {name:word|text|number|seconds|milliseconds}`,
    );
  }
  const [, name = '', type = 'word', unfilled] = match;
  return { name, type: type as SlotType, mayBeUnfilled: unfilled !== undefined };
}

function literalSource(text: string): string {
  const escaped = (plain: string): string =>
    plain.replace(/[.*+?^${}()|[\]\\/]/g, '\\$&').replace(/ +/g, '[ \\t\\u00a0]{1,200}');
  return text.replace(/\\(.)|<([^<>]*\|[^<>]*)>|[^\\<]+|./g, (plain, quoted?: string, wordings?: string) =>
    wordings === undefined ? escaped(quoted ?? plain) : `(?:${wordings.split('|').map(escaped).join('|')})`,
  );
}

/** The source of a pattern for one part alone. */
export function sourceOf(part: Part, isLast: boolean): string {
  if (!isSlot(part)) return part.source;
  const unfilled = part.mayBeUnfilled ? '|%[srd]' : '';
  switch (part.type) {
    case 'word':
      return String.raw`\S{1,1000}`;
    case 'text':
      return isLast ? '[^]+' : INNER_TEXT;
    case 'number':
    case 'milliseconds':
      return `(?:${NUMBER}${part.mayBeUnfilled ? '|nan|None' : ''}${unfilled})`;
    case 'seconds':
      return durationSource(unfilled);
  }
}

export function valueOf(slot: Slot, image: string): SlotValue {
  if (slot.type === 'word' || slot.type === 'text') {
    return slot.mayBeUnfilled && UNFILLED.test(image) ? null : image;
  }
  if (slot.type === 'seconds') return secondsIn(image);
  const amount = Number.parseFloat(image);
  if (Number.isNaN(amount)) return null;
  return slot.type === 'milliseconds' ? amount / 1000 : amount;
}

/** A part as messages show it. */
export function labelOf(part: Part): string {
  return isSlot(part) ? `{${part.name}:${part.type}}` : `"${part.text}"`;
}
