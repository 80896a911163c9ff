import { createHash } from 'node:crypto';
import type { PodIdentity } from './events.js';
import { completed, keyOfResource, looksLikeSubmission, POD_STEM_CHARS, withoutDots } from './names.js';

// How KServe and Knative name the pods that serve a model.

export const SERVICE_LABEL = 'serving.kserve.io/inferenceservice';

const CONTAINERS = new Set(['storage-initializer', 'kserve-container', 'kfserving-container', 'queue-proxy']);
export const SIDECARS: ReadonlySet<string> = new Set([
  'queue-proxy',
  'istio-init',
  'istio-proxy',
  'istio-validation',
  'linkerd-init',
  'linkerd-proxy',
  'agent',
  'modelcar',
  'modelcar-init',
]);

const HASHED = /^.{20}[0-9a-f]{32}-deplo[a-z0-9]{5}$/;
/** What a hashed name keeps of its service's. */
export const HASHED_STEM_CHARS = 20;
const NAME_CHARS = 63;
/** A service is seldom updated, so later revisions are not tried. */
const MOST_REVISIONS = 20;

export function isHashed(podName: string): boolean {
  return HASHED.test(podName);
}

export function isPredictor({ name, container }: PodIdentity): boolean {
  const service = serviceOfPod(name);
  if (service !== null && looksLikeSubmission(keyOfResource(service))) return true;
  return CONTAINERS.has(container ?? '') || isHashed(name);
}

/** The inference service behind a pod, where the pod's name still spells it. */
export function serviceOfPod(podName: string): string | null {
  if (isHashed(podName)) return null;
  return /^(.+)-predictor(?:-|$)/.exec(completed(podName, 'predictor') ?? podName)?.[1] ?? null;
}

/** The service of this submission that would have a pod of this name, however it was cut or hashed. */
export function serviceWithPod(key: string, podName: string): string | undefined {
  const service = withoutDots(key);
  if (!podName.startsWith(service.slice(0, HASHED_STEM_CHARS))) return undefined;
  return [service, `${service}-profiler`].find((each) =>
    deploymentsOf(each).some((deployment) => podName.startsWith(`${deployment}-`.slice(0, POD_STEM_CHARS))),
  );
}

function deploymentsOf(service: string): string[] {
  return [`${service}-predictor`, `${service}-predictor-default`].flatMap((predictor) => [
    predictor,
    ...Array.from({ length: MOST_REVISIONS }, (_, index) =>
      childName(childName(predictor, `-${String(index + 1).padStart(5, '0')}`), '-deployment'),
    ),
  ]);
}

/** Knative fits a long name into 63 characters by putting its MD5 in place of its end. */
function childName(parent: string, suffix: string): string {
  if (parent.length + suffix.length <= NAME_CHARS) return parent + suffix;
  const hash = createHash('md5').update(parent).digest('hex');
  return parent.slice(0, NAME_CHARS - hash.length - suffix.length) + hash + suffix;
}
