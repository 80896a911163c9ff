import type { EmbeddedActionsParser, ParserMethod, TokenType } from 'chevrotain';
import type { Json } from '../../src/core/model/json.js';
import type { Prefixes, Statement } from '../../src/core/model/statements.js';

/** Chevrotain's rule language, which the parser hands to each form. */
export interface Rules {
  ACTION: EmbeddedActionsParser['ACTION'];
  CONSUME: EmbeddedActionsParser['CONSUME'];
  CONSUME2: EmbeddedActionsParser['CONSUME2'];
  consume: EmbeddedActionsParser['consume'];
  MANY: EmbeddedActionsParser['MANY'];
  MANY_SEP: EmbeddedActionsParser['MANY_SEP'];
  OPTION: EmbeddedActionsParser['OPTION'];
  OPTION2: EmbeddedActionsParser['OPTION2'];
  OR: EmbeddedActionsParser['OR'];
  RULE: EmbeddedActionsParser['RULE'];
  SUBRULE: EmbeddedActionsParser['SUBRULE'];
  SUBRULE2: EmbeddedActionsParser['SUBRULE2'];
}

/** Rules that several forms call. */
export interface SharedRules {
  pythonLiteral: ParserMethod<[depth: number], Json>;
}

/**
 * Which heads are tried first. Only heads of one precedence can collide, and a test fails if they do.
 * - `structured`: nested syntax. A line that it cannot finish is read again without it.
 * - `first`: starts with free text, which may itself look like another form.
 * - `last`: a loose pattern, for lines that no other form took.
 */
export type Precedence = 'structured' | 'first' | 'normal' | 'last';

/** One shape of line. Its first token, the head, starts a lexer mode of its own, so only heads compete. */
export interface Form {
  name: string;
  /** The shape, as the docs show it. */
  syntax: string;
  /** Its syntax is the template that it was made from. */
  isPhrase?: true;
  precedence: Precedence;
  head: TokenType;
  modes: Record<string, TokenType[]>;
  /** The body of the form's rule. Null means that the line is not this form after all. */
  rule: ($: Rules, shared: SharedRules) => Statement | null;
  /** Whether it took this line only as a catch-all. */
  isLoose?: ((statement: Statement) => boolean) | undefined;
  /** The `submission_id` of its statement says whose line it is, as a logger's tag does. */
  tagsLine?: boolean;
  examples: Record<string, Statement>;
  /** Lines that look like the form and must not be read as it. */
  nearMisses: string[];
}

/** Something that may stand before any form. */
export interface Prefix {
  token: TokenType;
  read: (image: string, into: Prefixes) => void;
  /** The last of the fields that this logger prints after the message. */
  trailer?: RegExp;
  examples: Record<string, Partial<Prefixes>>;
}
