import {
  createToken,
  type CustomPatternMatcherFunc,
  type ITokenConfig,
  Lexer,
  type TokenType,
} from 'chevrotain';

/** Chevrotain groups the characters above 255 in buckets of 255, so one member of each bucket is enough. */
const ANY_CHARACTER: number[] = Array.from({ length: 513 }, (_, index) =>
  index < 256 ? index : (index - 255) * 255,
);

export const DIGITS = '0123456789';
export const LOWER_CASE = 'abcdefghijklmnopqrstuvwxyz';

interface TokenOptions extends Omit<ITokenConfig, 'name' | 'pattern' | 'start_chars_hint'> {
  /** The characters that the token can start with; any by default. Lets the lexer skip it unseen. */
  startsWith?: string | undefined;
}

export function token(
  name: string,
  pattern: RegExp | CustomPatternMatcherFunc,
  { startsWith, ...options }: TokenOptions = {},
): TokenType {
  const start_chars_hint = startsWith?.split('') ?? ANY_CHARACTER;
  return createToken({ name, pattern, line_breaks: false, start_chars_hint, ...options });
}

const TESTED_UNTIL = 300;

/** A pattern that is only tried on lines which pass a cheap test, for heads that must scan far. */
export function guarded(mayMatch: (line: string) => boolean, source: string): CustomPatternMatcherFunc {
  const pattern = new RegExp(source, 'y');
  return (line, offset) => {
    // The test reads the whole line. Repeating it after each of many prefixes would take quadratic time.
    if (offset < TESTED_UNTIL && !mayMatch(line)) return null;
    pattern.lastIndex = offset;
    return pattern.exec(line);
  };
}

export const Spaces: TokenType = token('Spaces', /[ \t\u00a0]+/, {
  group: Lexer.SKIPPED,
  startsWith: ' \t\u00a0',
});

/** Whatever is left of the line. */
export const Rest: TokenType = token('Rest', /[^]+/);

const FullStop: TokenType = token('FullStop', /[.!]+/, { group: Lexer.SKIPPED, startsWith: '.!' });

/** The mode after a form's last token. Text here is surplus, and fails the form. */
export const END_MODE = 'end';
export const END_TOKENS: TokenType[] = [FullStop, Rest];
