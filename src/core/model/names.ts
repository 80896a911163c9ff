/** Kubernetes allows 253. The rest of a longer name is dropped, since a store cannot index any length. */
const MOST_KEY_CHARS = 800;

/**
 * The submission `acme-otter_9292_v2` is `acme-otter-9292-v2` in Kubernetes. Dashes cannot be turned back
 * into underscores, so the dashed form is the key.
 */
export function submissionKey(id: string): string {
  return id.toLowerCase().replaceAll('_', '-').slice(0, MOST_KEY_CHARS);
}

/** Whether a word is spelled as a submission's id or key, version included. */
export function looksLikeSubmission(word: string): boolean {
  return /^[a-z0-9][\w.-]{0,200}[_-]v\d+$/i.test(word);
}

/** The value of a label or a field, if it could be a submission's id. */
export function asTag(value: string | null | undefined): string | undefined {
  return /^\w[\w.-]{0,250}$/.exec(value ?? '')?.[0];
}

const ID = String.raw`[A-Za-z0-9][\w.-]{0,200}`;
const TAG = new RegExp(
  String.raw`submission(?:_id)?[=:] ?['"]?(${ID})|\[(${ID}[_-]v\d+)\]|(?:^|\s)(${ID}_v\d+)(?=\s)`,
);

/** The submission that a logger's prefix names. */
export function tagIn(prefix: string): string | undefined {
  const match = TAG.exec(prefix);
  const tag = match?.[1] ?? match?.[2] ?? match?.[3];
  return tag === 'None' ? undefined : tag;
}

const ROLES = /(?:-(?:mkmlizer|vllmizer|profiler|predictor))+$/;
const AFTER_VERSION = /(?<=-v\d+)-[a-z]+$/;

/** The key behind the name of a job or an inference service. Older jobs give a key without a version. */
export function keyOfResource(name: string): string {
  const key = submissionKey(name);
  return key.replace(ROLES.test(key) ? ROLES : AFTER_VERSION, '');
}

/** The job that a pod belongs to, where its name shows one. */
export function jobOfPod(podName: string): string | null {
  return /^(.+-(?:mkmlizer|vllmizer))(?:-[a-z0-9]{5})?$/.exec(podName)?.[1] ?? null;
}

/** Whether `name` is `key` itself, or `key` as an older job spells it, without its version. */
export function isNameOf(name: string, key: string): boolean {
  return name === key || (key.startsWith(name) && /^-v\d+$/.test(key.slice(name.length)));
}

/** The keys that something typed by a person could mean, the most literal first. */
export function keysMeantBy(spelling: string): string[] {
  const key = submissionKey(spelling.trim());
  const podOwner = /^(.+?)-(?:mkmlizer|vllmizer|profiler|predictor)(?:-|$)/.exec(key)?.[1];
  return [...new Set([key, podOwner ?? keyOfResource(key)])];
}
