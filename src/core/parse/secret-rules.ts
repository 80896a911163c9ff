// The kinds of secret that are known without being told.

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
export const BARE = String.raw`[^\s'"&,;\\]`;
const NO_SECRET = String.raw`(?!(?:None|null|true|false|%s|\*+)(?![\w*])|\[masked|[[{(]|<\||-----BEGIN|\d{1,3}%\|)`;
const QUOTED = String.raw`(?<=")(?:[^"\\\n]|\\[^"\\]|\\\\(?![\\"])){4,2000}|(?<=')[^'"\\\n]{4,2000}`;
/** Up to its own closing quote if it has an opening one, or else to the end of the word. */
const VALUE = `${NO_SECRET}(?:${QUOTED}|${BARE}{4,})`;
/** A generated password may hold `&`, `,` or `;`, so these end it only where another name follows. */
const PASSWORD = String.raw`${NO_SECRET}(?:${QUOTED}|${BARE}(?:${BARE}|[&,;](?=[^\s'"\\])(?![\w.-]{1,60}[=:])){3,500}${BARE}*)`;
/** "Token" also means a unit of text, so the value of a plain `token` is masked only if it looks like a credential. */
const OPAQUE = String.raw`(?=[\w.~+/-]{0,99}[a-z])(?=[\w.~+/-]{0,99}\d|[\w.~+/-]{16})(?!\d+\.\d)[\w.~+/-]{8,}=*`;
/** A word, a quantity, a path, a file or a submission. "Key" and "pass" are common words, and often name one of these. */
const PLAIN = String.raw`(?:[a-z_]{1,15}|\d{1,5}(?:\.\d+)?[a-z%]{0,3}|[/<$]\S{0,300}|[\w./-]{1,300}(?:\.[a-z]{2,12}|[_-]v\d{1,5}))(?!${BARE})`;

/** The names of secrets: each last word, with what must stand before it. */
const SECRET_NAMES: Record<string, string> = {
  'secret|password|passwd|passphrase|key-data|account[_ ]id': '',
  key: '(?:(?:api|access|secret|private|account|storage|subscription|licen[cs]e|signing)[_ -]?|(?:developer|dev|master|admin|app|client|consumer|auth|encryption|hmac|jwt|deploy|service|session)[_-]?)',
  keybase: 'secret',
  'pass|pw':
    '(?:db|database|sql|pg|postgres|redis|mongo|smtp|mail|ftp|ldap|proxy|admin|root|user|default|auth)[_.-]?',
  token: '(?:access|auth|session|security|refresh|bearer|api|hf|hub)[_ -]?',
  pwd: '[_;]',
  sig: '[?&;]',
  signature: '(?:amz-|goog-|[?&])',
  credential: '(?:amz|goog)-',
};
/** Names that are a secret's unless the value is plain. */
const LIKELY_NAMES: Record<string, string> = {
  key: String.raw`[a-z\d](?<!public|pub|object|s3|file|cache|partition|sort|primary|foreign|routing|idempotency|label|topology|submission|model)[_.-]?`,
  pass: `(?:[_.'"?&;-]|(?<![a-z])(?=pass=))`,
  'pw|pat|salt|creds|credentials|cookie': '[_.-]',
};
/** A name may go on, as in `SECRET_KEY_BASE` and `HF_TOKEN_2`. These endings make it a fact about the secret. */
const ABOUT_SECRET =
  'file|path|dir|name|namespace|ref|id|ids|arn|env|var|header|url|uri|type|version|method|algorithm|policy|length|len|size|count|ttl|timeout|expiry|expires|at|in|seconds|days';
/** Before a colon, a name with a version or with dashes is that of a submission or a job. */
const NAME_ENDING = String.raw`(?:(?:(?:_[a-z\d]{1,20}){1,3}(?<!_v\d{1,9}(?=:))|(?:-[a-z\d]{1,20}){1,3}(?!:))(?<![_-](?:${ABOUT_SECRET})))?`;
/** `a=b`, `a: b` and `'a': 'b'`; `--a b` and `'--a', 'b'`; and Kubernetes' `'name': 'A', 'value': 'b'`. */
const LINK = [
  String.raw`${QUOTE}?(?: {0,40}=>? ?|[ ]?:[ \t]{0,40})`,
  String.raw`(?<=--[\w-]{1,60}|aws_[a-z_]{1,30})(?: {1,4}|${QUOTE}, ?)(?!-)`,
  String.raw`${QUOTE},(?:\s|\\n){0,80}${QUOTE}value${QUOTE}: ?`,
].join('|');
const LINK_STARTS = String.raw`\\"' =:`;
/** A slash, which may be escaped inside a JSON string or a URL. */
const SLASH = String.raw`(?:\\{0,7}/|%2F)`;
const REST_OF_PATH = String.raw`(?:[\w@%.:~+=-]|${SLASH}){8,600}`;
/** Cookies run to the end of the line or the string. A value may be quoted, and a list may hold more strings of them. */
const COOKIES = String.raw`[\w.$%-]{1,100}=(?:(?<==)\\{0,7}"\w[^"\\\s]{0,4000}\\{0,7}"|${QUOTE}, ?${QUOTE}(?=[\w.-]{1,100}=)|[^\r\n"'\\]){1,8000}`;

/** A secret that is known by how it starts. */
function opensWith(cue: string, rest: string): Rule {
  return { cue, pattern: new RegExp(`()(?=${cue})${WORD_START}(?:${cue})${rest}`, 'g') };
}

/** A secret that is known by what stands before it. */
function follows(cue: string, between: string, secret: string, flags: string = 'gi'): Rule {
  return { cue, pattern: new RegExp(`((?:${cue})${between})(?:${secret})`, flags) };
}

/** A secret that is known by its name. The last word is searched for first, because that is much faster. */
function named(names: Record<string, string>, value: string, ending: string = ''): Rule {
  const lastWord = `(?:${Object.keys(names).join('|')})`;
  const whole = Object.entries(names)
    .map(([last, before]) => `${before}(?:${last})`)
    .join('|');
  const next = `[${LINK_STARTS}${ending && '_-'}]`;
  const source = `(${lastWord}(?=${next})(?<=${whole})${ending}(?:${LINK})(?:b?${QUOTE})?)${value}`;
  return { cue: lastWord + next, pattern: new RegExp(source, 'gi') };
}

export const RULES: Rule[] = [
  follows(
    'BEGIN [A-Z ]{0,20}PRIVATE KEY',
    '(?: BLOCK)?-----',
    String.raw`(?:[\w+/=\s:,.]|-(?!-)|\\{1,4}[nr/]){20,16000}(?=-----END)|(?<=KEY-----)(?:[A-Za-z0-9+/=\s]|\\{1,4}[nr/]){20,16000}`,
    'g',
  ),
  opensWith('hf_|api_org_', '[A-Za-z0-9]{20,}'),
  opensWith('A[KS]IA', String.raw`[A-Z0-9]{16}\b`),
  opensWith(String.raw`AIza|ya29\.|GOCSPX-`, String.raw`[\w.-]{24,}`),
  opensWith('gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|[rs]k_live_', String.raw`[\w-]{20,}`),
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
  follows(
    '(?:docker|podman|registry) login|sshpass',
    String.raw`(?:(?! -p)[^\n;|]){0,200} -p ?${QUOTE}?`,
    `(?!\\[masked)${BARE}+`,
  ),
  follows('Account ID:', String.raw`\s{1,40}`, String.raw`[\w-]+`),
  // A hook's path is its password. An HTTP client's error may print the path without the host.
  follows(String.raw`hooks\.(?:slack|zapier)\.com|webhook\.office\.com`, SLASH, REST_OF_PATH),
  follows('/services', `${SLASH}(?=T[A-Z0-9]{6,14}${SLASH}B)`, REST_OF_PATH, 'g'),
  follows('/webhooks', String.raw`${SLASH}\d{10,24}${SLASH}`, REST_OF_PATH),
  follows(
    'webhook',
    String.raw`(?:[_-]?url)?(?:${LINK})${QUOTE}?https?:${SLASH}{2}[\w.:-]{1,200}${SLASH}`,
    REST_OF_PATH,
  ),
  follows('cookie', String.raw`s?(?:${LINK}|${QUOTE}, ?| )\[?(?:b?${QUOTE})?`, COOKIES),
  follows('cookies', String.raw`(?:${LINK})\{`, String.raw`(?!\[masked)[^{}\n]{4,4000}(?=\})`),
  // vLLM takes several keys, and prints them as a list when it starts.
  follows(
    'api[_-]?key',
    String.raw`s?(?:${LINK})\[ ?${QUOTE}`,
    String.raw`(?!\[masked)[^\]\n]{4,2000}?(?=${QUOTE} ?\])`,
  ),
  named(SECRET_NAMES, PASSWORD, NAME_ENDING),
  named(LIKELY_NAMES, `(?!${PLAIN})${VALUE}`),
  // In a variable, even a plain word is a password. A key of letters alone is known by its mixed case.
  follows('_PASS=|_PW=', `${QUOTE}?`, String.raw`(?![/<$]|\d{1,5}\.\d)${PASSWORD}`, 'g'),
  follows(
    '_KEY=',
    `(?<!(?:PUBLIC|PUB)_KEY=)${QUOTE}?`,
    String.raw`(?=[a-zA-Z]{0,14}[a-z][A-Z])[a-zA-Z]{8,}(?!${BARE})`,
    'g',
  ),
  named(
    { token: '(?<!(?:bos|eos|pad|unk|sep|cls|mask|stop)_)', key: '[?&]', 'auth|cookie': '(?<![a-z])' },
    OPAQUE,
  ),
];

const AFTER_SCHEME = `:${SLASH}{2}`;
/** A password, or a token that stands alone in the user's place. */
export const SECRET_IN_URL = new RegExp(
  String.raw`(${AFTER_SCHEME}(?:[^\s/:@"']{0,200}:|(?=[\w-]{20,200}@)))(?!\d+\\*/|\[masked)(?:[^\s/"']{1,500}|[^\s@"']{1,100})(?=@)`,
  'g',
);
