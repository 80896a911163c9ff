import * as z from 'zod';

// Flags and variables arrive as text, so every type here also takes its text form.

export const text = z
  .union([z.string(), z.number().transform(String)], 'expected text')
  .pipe(z.string().min(1, 'expected text'));

export function number(expected: string, isValid: (value: number) => boolean): z.ZodType<number> {
  const fromText = (value: unknown): unknown =>
    typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return z.preprocess(fromText, z.number(`expected ${expected}`).refine(isValid, `expected ${expected}`));
}

export const seconds = number('a number of seconds above 0', (value) => value > 0);
export const positive = number('a number above 0', (value) => value > 0);
export const wholeNumber = number('a whole number', (value) => Number.isInteger(value) && value >= 0);

export const yesOrNo: z.ZodType<boolean> = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.union([z.boolean(), z.stringbool()], 'expected true or false'),
);

export function address(example: string): z.ZodType<string> {
  return text.refine(
    (value) => URL.canParse(value) && /^https?:$/.test(new URL(value).protocol),
    `expected an address such as ${example}`,
  );
}

/** The values of a feature's settings. */
export type SettingsOf<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;

/** Names the flag, the variable or the line of the file that gave a setting, or a part of one. */
export interface SettingPlaces {
  placeOf: (name: string, ...path: PropertyKey[]) => string;
}

/** The address that links begin with, if one is set. */
export function publicUrlOf({ public_url }: { public_url?: string | undefined }): string | null {
  return public_url?.replace(/\/+$/, '') ?? null;
}
