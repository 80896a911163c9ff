import {
  EmbeddedActionsParser,
  EOF,
  type ILexingResult,
  type IOrAlt,
  Lexer,
  type TokenType,
} from 'chevrotain';
import { tagIn } from '../../src/core/model/names.js';
import type { ParsedLine, Statement } from '../../src/core/model/statements.js';
import { withPlainSpaces } from '../../src/core/model/wording.js';
import { definePythonLiteral, NestingError, PYTHON_MODE, PYTHON_TOKENS } from '../python-literal.js';
import type { Form, Precedence, Prefix, Rules, SharedRules } from './form.js';
import { END_MODE, END_TOKENS, Rest, Spaces } from './tokens.js';

const ALL_FORMS = 'line';
const PLAIN_FORMS = 'plain_line';
const MOST_TRAILING_FIELDS = 30;
const MOST_TRAILED_CHARS = 4000;
const UNKNOWN: Statement = { kind: 'unknown' };
const EMPTY_MESSAGE: Statement = { kind: 'noise', reason: 'empty_message' };
const BARE_PREFIX: Statement = { kind: 'noise', reason: 'job_prefix' };

/** Reads one line into one statement. It keeps nothing from line to line, and no line is an error. */
export class Grammar {
  private readonly lexer: Lexer;
  private readonly parser: LineParser;
  private readonly formsByHead: Map<TokenType, Form>;

  /** `validate` runs Chevrotain's own checks of the definition, which take longer than a command should. */
  constructor(
    prefixes: readonly Prefix[],
    readonly forms: readonly Form[],
    validate: boolean = false,
  ) {
    const heads = (...tiers: Precedence[]): TokenType[] => [
      Spaces,
      ...prefixes.map((prefix) => prefix.token),
      ...tiers.flatMap((tier) => forms.filter((form) => form.precedence === tier).map((form) => form.head)),
      Rest,
    ];
    const modes: Record<string, TokenType[]> = {
      [ALL_FORMS]: heads('structured', 'first', 'normal', 'last'),
      [PLAIN_FORMS]: heads('first', 'normal', 'last'),
      [END_MODE]: END_TOKENS,
      [PYTHON_MODE]: PYTHON_TOKENS,
      ...Object.fromEntries(forms.flatMap((form) => Object.entries(form.modes))),
    };
    this.lexer = new Lexer(
      { modes, defaultMode: ALL_FORMS },
      {
        positionTracking: 'onlyOffset',
        ensureOptimizations: true,
        recoveryEnabled: false,
        skipValidations: !validate,
      },
    );
    this.parser = new LineParser([...new Set(Object.values(modes).flat())], prefixes, forms, validate);
    this.formsByHead = new Map(forms.map((form) => [form.head, form]));
  }

  /** Text that was copied from a web page may have no-break spaces for its spaces. A value that has one keeps it. */
  parse(text: string): ParsedLine {
    const line = this.parseAsWritten(text);
    const isUnsure = line.statement === UNKNOWN || line.loose === true;
    return isUnsure && text.includes('\u00a0') ? this.parseAsWritten(withPlainSpaces(text)) : line;
  }

  private parseAsWritten(text: string): ParsedLine {
    const line = this.parseWhole(text);
    const { trailer } = this.parser;
    return trailer === undefined || text.length > MOST_TRAILED_CHARS
      ? line
      : this.parseTrailed(text, trailer);
  }

  /** The form that takes a line; null for an unknown line. */
  formOf(text: string): Form | null {
    return this.parse(text).statement === UNKNOWN ? null : this.parser.form;
  }

  /** The form whose head starts a line, and the offset at which it could go no further. */
  attempt(text: string): { form: Form; offset: number; expected: string } | null {
    const { tokens, errors } = this.lexer.tokenize(text);
    const form = tokens
      .map((each) => this.formsByHead.get(each.tokenType))
      .find((each) => each !== undefined);
    const last = tokens.at(-1);
    if (form === undefined || last === undefined) return null;
    if (last.tokenType === Rest) return { form, offset: last.startOffset, expected: 'the end of the line' };
    const labels = (form.modes[last.tokenType.PUSH_MODE ?? ''] ?? []).flatMap((type) => type.LABEL ?? []);
    return { form, offset: errors[0]?.offset ?? text.length, expected: labels.join(' or ') || form.syntax };
  }

  private parseWhole(text: string): ParsedLine {
    const line = this.read(text, ALL_FORMS);
    if (line.statement !== UNKNOWN || this.parser.form?.precedence !== 'structured') return line;
    return this.read(text, PLAIN_FORMS);
  }

  /** A message may end in `key=value` itself, so the logger's fields are given back one by one until a form fits. */
  private parseTrailed(text: string, trailer: RegExp): ParsedLine {
    const ends: number[] = [];
    for (let end = text.length; ends.length < MOST_TRAILING_FIELDS; ends.unshift(end)) {
      end = text.slice(0, end).search(trailer);
      if (end === -1) break;
    }
    for (const end of ends) {
      const line = this.parseWhole(text.slice(0, end));
      if (line.statement !== UNKNOWN && line.body !== '')
        return { ...line, tag: line.tag ?? tagIn(text.slice(end)) ?? null };
    }
    return this.parseWhole(text);
  }

  private read(text: string, mode: string): ParsedLine {
    const line: ParsedLine = {
      statement: UNKNOWN,
      body: text,
      job: null,
      level: null,
      time: null,
      tag: null,
    };
    const statement = this.parser.read(this.lexer.tokenize(text, mode), line);
    if (statement === null || hasImpossibleName(statement)) return line;
    line.statement = statement;
    if (this.parser.form?.isLoose?.(statement) === true) line.loose = true;
    if (this.parser.form?.tagsLine === true) line.tag = submissionOf(statement) ?? line.tag;
    return line;
  }
}

/** The form says that the slot is an id, so it may be spelled in any way, such as `llama3:8b`. */
function submissionOf(statement: Statement): string | undefined {
  const fields: Partial<Record<string, unknown>> = statement.kind === 'custom' ? statement.fields : statement;
  const id = fields.submission_id;
  return typeof id === 'string' || typeof id === 'number'
    ? /^[\p{L}\p{N}_].{0,250}/u.exec(String(id))?.[0]
    : undefined;
}

/** Such a name is a piece of a table's row or of JSON, and must not become a submission. */
function hasImpossibleName(statement: Statement): boolean {
  const { submission_id, job, service } = statement as Partial<Record<string, unknown>>;
  const name = submission_id ?? job ?? service;
  return typeof name === 'string' && /["',;{}<>|]/.test(name);
}

/** line: prefix* (form | anything)? */
class LineParser extends EmbeddedActionsParser {
  /** The form that was tried last. */
  form: Form | null = null;
  /** What the logger of the last line prints after its messages. */
  trailer: RegExp | undefined;
  private readonly statement: () => Statement | null | undefined;
  private readonly prefixByToken: Map<TokenType, Prefix>;

  constructor(
    vocabulary: TokenType[],
    prefixes: readonly Prefix[],
    forms: readonly Form[],
    validate: boolean,
  ) {
    super(vocabulary, { maxLookahead: 1, skipValidations: !validate });
    this.prefixByToken = new Map(prefixes.map((prefix) => [prefix.token, prefix]));
    // Chevrotain keeps its rule language protected, for grammars that live in one class.
    const $ = this as unknown as Rules;
    const shared: SharedRules = { pythonLiteral: definePythonLiteral($) };

    const alternatives = forms.map((form): IOrAlt<Statement | null> => {
      const rule = this.RULE(`form_${form.name}`, () => form.rule($, shared));
      return {
        ALT: () => {
          this.form = form;
          return this.SUBRULE(rule);
        },
      };
    });
    // Unknown lines are ordinary, and an OR that fails costs a hundred times one that matches.
    alternatives.push({
      ALT: () => {
        this.CONSUME(Rest);
        return null;
      },
    });
    this.statement = this.RULE('statement', () => this.OR(alternatives));
    this.performSelfAnalysis();
  }

  /** Fills in the line's prefixes and body, and returns its statement if the whole line makes one. */
  read({ tokens, errors }: ILexingResult, line: ParsedLine): Statement | null {
    let prefixCount = 0;
    this.trailer = undefined;
    for (const { tokenType, image } of tokens) {
      const prefix = this.prefixByToken.get(tokenType);
      if (prefix === undefined) break;
      prefix.read(image, line);
      this.trailer ??= prefix.trailer;
      prefixCount++;
    }
    const first = tokens[prefixCount];
    this.form = null;
    if (first?.startOffset !== 0) line.body = line.body.slice(first?.startOffset ?? line.body.length);
    if (first === undefined) return line.job === null ? EMPTY_MESSAGE : BARE_PREFIX;

    this.input = prefixCount === 0 ? tokens : tokens.slice(prefixCount);
    try {
      const statement = this.statement();
      // A rule that fails gives undefined, but one that leaves text over still gives its value.
      return errors.length === 0 && this.LA(1).tokenType === EOF ? (statement ?? null) : null;
    } catch (error) {
      if (error instanceof NestingError) return null;
      throw error;
    }
  }
}
