const MASK = '[masked]';

/** Each pattern's first group is what stays. */
const SECRETS: RegExp[] = [
  /(\b)hf_[A-Za-z0-9]{20,}/g,
  /(\b)(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /(\b)AIza[\w-]{35}/g,
  /(\b)(?:gh[pousr]_[A-Za-z0-9]{30,}|sk-[A-Za-z0-9_-]{32,})/g,
  /(\b(?:Bearer|bearer|Authorization['"]?: ['"]?Basic) +)[\w.~+/-]{8,}=*/g,
  /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g,
  /(Account ID: +)[\w-]+/g,
  /((?:secret_?access_?key|api[_-]?key|password|(?:access|auth|session|hf|hub)_token|X-Amz-Signature)['"]? ?[=:] ?['"]?)(?!None\b|\[masked)[^\s'"&,;]{4,}/gi,
];

/** Nearly every line fails this, and is spared the rest. */
const MAY_HOLD_SECRET =
  /hf_\w|A[KS]IA|AIza|gh[pousr]_|sk-\w|arer|asic|t ID|[Kk]ey['"=:]|ey [=:]|KEY|word|WORD|ken['"=:]|en [=:]|OKEN|ure=|URE=/;

export function maskSecrets(text: string): string {
  if (!MAY_HOLD_SECRET.test(text) && !text.includes('@')) return text;
  return SECRETS.reduce((masked, secret) => masked.replace(secret, `$1${MASK}`), text);
}
