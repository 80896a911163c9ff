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

const JOB_ROLES = ['mkmlizer', 'vllmizer'];

/** The job that a pod belongs to, where its name shows one. A job's own name gives that name, even if its end was cut. */
export function jobOfPod(podName: string): string | null {
  const whole = /^(.+-(?:mkmlizer|vllmizer))(?:-[a-z0-9]{5})?$/.exec(podName)?.[1];
  const cutRole = podName.length === POD_NAME_CHARS ? /-v\d+-([a-z]+)$/.exec(podName)?.[1] : undefined;
  if (cutRole !== undefined && JOB_ROLES.some((role) => role.startsWith(cutRole))) return podName;
  return whole ?? JOB_ROLES.map((role) => completed(podName, role)).find(Boolean) ?? null;
}

/** The job of a pod whose name was cut before the job's role. Its container is named after that role. */
export function jobOfContainer(podName: string, container: string | null): string | null {
  if (podName.length !== POD_NAME_CHARS || container === null || !JOB_ROLES.includes(container)) return null;
  return `${podName.slice(0, POD_STEM_CHARS).replace(/-$/, '')}-${container}`;
}

/** Kubernetes keeps this much of a pod's name, and adds five random characters. */
export const POD_STEM_CHARS = 58;
export const POD_NAME_CHARS = 63;

/** The name up to the end of `role`, for a pod whose name was cut inside or right after that word. */
export function completed(podName: string, role: string): string | null {
  if (podName.length !== POD_NAME_CHARS) return null;
  const [, owner, begun = ''] = /^(.+)-([a-z]+)$/.exec(podName.slice(0, POD_STEM_CHARS)) ?? [];
  const isSure = begun.length > (role === 'predictor' ? 3 : 2) || /-v\d+(?:-profiler)?$/.test(owner ?? '');
  return owner !== undefined && isSure && role.startsWith(begun) ? `${owner}-${role}` : null;
}

const VERSION = /-v\d+$/;
/** A shorter name was not cut to fit Kubernetes. */
const LEAST_CUT_CHARS = 40;
/** With `-mkmlizer` such a name fills a label. */
const FULL_CHARS = 53;

export function withoutDots(key: string): string {
  return key.replaceAll('.', '-');
}

/** Whether `name` is `key` as a job or a service may spell it: whole, without its version or its dots, or cut short. */
export function isNameOf(name: string, key: string): boolean {
  if (name === key) return true;
  const whole = name.includes('.') ? key : withoutDots(key);
  if (name === whole) return true;
  const version = VERSION.exec(name)?.[0];
  const isWithoutVersion = whole.startsWith(name) && /^-v\d+$/.test(whole.slice(name.length));
  if (isWithoutVersion || name.length >= whole.length) return isWithoutVersion;
  return version === undefined
    ? name.length >= LEAST_CUT_CHARS && whole.startsWith(name)
    : name.length >= FULL_CHARS &&
        whole.endsWith(version) &&
        whole.startsWith(name.slice(0, -version.length));
}

/** Whether a job's name that gives this key may have been cut short. */
export function mayBeCut(key: string): boolean {
  return key.length >= (VERSION.test(key) ? FULL_CHARS : LEAST_CUT_CHARS);
}

/** The keys that something typed by a person could mean, the most literal first. */
export function keysMeantBy(spelling: string): string[] {
  const key = submissionKey(spelling.trim());
  const podOwner = /^(.+?)-(?:mkmlizer|vllmizer|profiler|predictor)(?:-|$)/.exec(key)?.[1];
  return [...new Set([key, podOwner ?? keyOfResource(key)])];
}
