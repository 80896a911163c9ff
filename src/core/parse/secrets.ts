export const MASK = '[masked]';

/** A kind of secret. The pattern's first group is what stays. */
interface Rule {
  /** A part of the pattern that is cheap to search for. */
  cue: string;
  pattern: RegExp;
}

/** The start of a word. An escape such as `\n` or `%20` may stand before it, though it ends in a letter or digit. */
const WORD_START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[\d;]{0,12}m)`;
/** A quote, which may be escaped inside a JSON string. */
const QUOTE = String.raw`(?:\\{0,7}["'])`;
const BARE = String.raw`[^\s'"&,;\\]`;
const NO_SECRET = String.raw`(?!(?:None|null|true|false|%s|\*+)(?![\w*])|\[masked|[[{(]|<\|)`;
/** Up to its own closing quote if it has an opening one, or else to the end of the word. */
const VALUE = String.raw`${NO_SECRET}(?:(?<=")(?:[^"\\\n]|\\[^"\\]|\\\\(?![\\"])){4,2000}|(?<=')[^'"\\\n]{4,2000}|${BARE}{4,})`;
/** "Token" also means a unit of text, so the value of a plain `token` is masked only if it looks like a credential. */
const OPAQUE = String.raw`(?=[\w.~+/-]{0,99}[a-z])(?=[\w.~+/-]{0,99}\d|[\w.~+/-]{16})(?!\d+\.\d)[\w.~+/-]{8,}=*`;

/** The names of secrets: each last word, with what must stand before it. */
const SECRET_NAMES: Record<string, string> = {
  'secret|password|passwd|passphrase|key-data|account[_ ]id': '',
  key: '(?:api|access|secret|private|account|storage|subscription|licen[cs]e|signing)[_ -]?',
  token: '(?:access|auth|session|security|refresh|bearer|api|hf|hub)[_ -]?',
  pwd: '[_;]',
  sig: '[?&;]',
  signature: '(?:amz-|goog-|[?&])',
  credential: '(?:amz|goog)-',
};
/** `a=b`, `a: b` and `'a': 'b'`; `--a b` and `'--a', 'b'`; and Kubernetes' `'name': 'A', 'value': 'b'`. */
const LINK = [
  String.raw`${QUOTE}?(?: {0,40}=>? ?|[ ]?:[ \t]{0,40})`,
  String.raw`(?<=--[\w-]{1,60}|aws_[a-z_]{1,30})(?: {1,4}|${QUOTE}, ?)(?!-)`,
  String.raw`${QUOTE},(?:\s|\\n){0,80}${QUOTE}value${QUOTE}: ?`,
].join('|');
const LINK_START = String.raw`[\\"' =:]`;

/** A secret that is known by how it starts. */
function opensWith(cue: string, rest: string): Rule {
  return { cue, pattern: new RegExp(`()(?=${cue})${WORD_START}(?:${cue})${rest}`, 'g') };
}

/** A secret that is known by what stands before it. */
function follows(cue: string, between: string, secret: string, flags: string = 'gi'): Rule {
  return { cue, pattern: new RegExp(`((?:${cue})${between})${secret}`, flags) };
}

/** A secret that is known by its name. The last word is searched for first, because that is much faster. */
function named(names: Record<string, string>, value: string): Rule {
  const lastWord = `(?:${Object.keys(names).join('|')})`;
  const whole = Object.entries(names)
    .map(([last, before]) => `${before}(?:${last})`)
    .join('|');
  const source = `(${lastWord}(?=${LINK_START})(?<=${whole})(?:${LINK})(?:b?${QUOTE})?)${value}`;
  return { cue: lastWord + LINK_START, pattern: new RegExp(source, 'gi') };
}

const RULES: Rule[] = [
  follows('PRIVATE KEY-', '----', String.raw`(?:[A-Za-z0-9+/=\s]|\\{1,4}[nr]){20,8000}`, 'g'),
  opensWith('hf_|api_org_', '[A-Za-z0-9]{20,}'),
  opensWith('A[KS]IA', String.raw`[A-Z0-9]{16}\b`),
  opensWith(String.raw`AIza|ya29\.|GOCSPX-`, String.raw`[\w.-]{24,}`),
  opensWith('gh[pousr]_|github_pat_|glpat-|xox[abp]-', String.raw`[\w-]{20,}`),
  opensWith('sk-', String.raw`[\w-]{32,}`),
  opensWith('eyJ', String.raw`[\w-]{8,500}\.eyJ[\w.-]{8,}`),
  follows('bearer', '(?: {1,4}|%20)', String.raw`(?!(?:token|auth)[a-z]*\b(?![\w.-]{2}))[\w.~+/-]{8,}=*`),
  follows(
    'authorization',
    `${QUOTE}?[:=,] ?b?${QUOTE}?(?:basic|token|api-?key) {1,4}`,
    String.raw`[\w.~+/-]{8,}=*`,
  ),
  follows(
    'curl ',
    String.raw`[^\n]{0,300}?(?<= )(?:-u|--user)[ =]${QUOTE}?[^\s:]{0,100}:`,
    `(?!\\[masked)${BARE}+`,
  ),
  follows('Account ID:', String.raw`\s{1,40}`, String.raw`[\w-]+`),
  named(SECRET_NAMES, VALUE),
  named({ token: '(?<!(?:bos|eos|pad|unk|sep|cls|mask|stop)_)', key: '[?&]' }, OPAQUE),
];

const AFTER_SCHEME = String.raw`:(?:\\{0,7}/){2}`;
/** A password, or a token that stands alone in the user's place. */
const SECRET_IN_URL = new RegExp(
  String.raw`(${AFTER_SCHEME}(?:[^\s/:@"']{0,200}:|(?=[\w-]{20,200}@)))(?!\d+\\*/|\[masked)(?:[^\s/"']{1,500}|[^\s@"']{1,100})(?=@)`,
  'g',
);

/** A quick test, made from the rules. Nearly every line fails it, and skips the full patterns. */
const ANY_CUE = new RegExp([...new Set(RULES.map(({ cue }) => cue))].join('|'), 'i');

export function maskSecrets(text: string): string {
  // A cue of one character would slow the search for all the others.
  const rest = text.includes('@') ? text.replace(SECRET_IN_URL, `$1${MASK}`) : text;
  if (!ANY_CUE.test(rest)) return rest;
  return RULES.reduce((masked, { pattern }) => masked.replace(pattern, `$1${MASK}`), rest);
}

/** For a field of a parsed document, whose name may be all that marks its value as a secret. */
export function maskField(name: string, value: string): string {
  const isSecret = maskSecrets(`${name}="${value.slice(0, 100)}"`).startsWith(`${name}="${MASK}"`);
  return isSecret && !maskSecrets(value).startsWith(MASK) ? MASK : maskSecrets(value);
}

/** Joins a line's parts. The first was masked if it was saved, and the second may then open with the rest of a secret. */
export function joinMasked(first: string, second: string): string {
  return first + (first.endsWith(MASK) ? second.replace(new RegExp(`^${BARE}+`), '') : second);
}

/** How much of a text's end `cutBetweenSecrets` looks at, and how much of that it needs to know a secret by. */
export const CUT_WINDOW = 8192;
const CUT_LOOKAHEAD = 2048;
const CUT_STEP = 127;

/** An offset near the text's end at which a cut does not split a secret, so that each half can be masked alone. */
export function cutBetweenSecrets(text: string): number {
  const window = text.slice(-CUT_WINDOW);
  const whole = maskSecrets(window);
  let at = window.length - CUT_LOOKAHEAD;
  const isSafe = (): boolean => maskSecrets(window.slice(0, at)) + maskSecrets(window.slice(at)) === whole;
  while (whole !== window && at > CUT_STEP && !isSafe()) at -= CUT_STEP;
  return text.length - window.length + at;
}
