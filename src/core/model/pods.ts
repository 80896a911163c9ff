import { digestOf } from './digest.js';
import type { PodIdentity } from './events.js';
import type { JsonObject } from './json.js';
import type { Origin } from './lines.js';
import { asTag, jobOfContainer, jobOfPod, keyOfResource, looksLikeSubmission } from './names.js';
import { isPredictor, serviceOfPod, SERVICE_LABEL, SIDECARS } from './predictors.js';

/** A container, as the Kubernetes API or a collector's record describes it. */
export interface Pod extends PodIdentity {
  uid?: string | undefined;
  restarts?: string | undefined;
  node?: string | undefined;
  /** Its pod's spec shows that it is a sidecar, whatever it is called. */
  isSidecar?: boolean | undefined;
  labels?: Record<string, string> | undefined;
  annotations?: Record<string, string> | undefined;
}

export interface PodNaming {
  /** The label or annotation whose value names a pod's submission. */
  submissionLabel: string;
  /** Metadata fields, and the label or annotation that supplies each. */
  metadataLabels: Record<string, string>;
}

export const DEFAULT_POD_NAMING: PodNaming = {
  submissionLabel: 'submission-id',
  metadataLabels: {
    developer_uid: 'developer-uid',
    model_repo: 'model-repo',
    model_size: 'model-size',
    gpu: 'gpu',
  },
};

export function originOfPod(
  pod: Pod,
  { submissionLabel, metadataLabels }: PodNaming = DEFAULT_POD_NAMING,
): Origin {
  const { namespace, name, container, labels = {}, annotations = {} } = pod;
  const valueOf = (key: string): string | undefined => valueIn(annotations, key) ?? valueIn(labels, key);
  const metadata: JsonObject = {};
  for (const [field, key] of Object.entries(metadataLabels)) {
    const value = valueOf(key);
    if (value !== undefined) metadata[field] = value;
  }
  // A pod's own name may be cut short, and its job's is not.
  const jobName = valueIn(labels, 'batch.kubernetes.io/job-name') ?? valueIn(labels, 'job-name');
  const job = jobOfPod(jobName ?? '') ?? jobOfPod(name) ?? jobOfContainer(name, container) ?? undefined;
  const labelled = ['transformer', 'explainer'].includes(labels.component ?? '')
    ? undefined
    : asTag(valueIn(labels, SERVICE_LABEL));
  const serves = job === undefined && (labelled !== undefined || isPredictor(pod));
  const isSidecar = pod.isSidecar === true || SIDECARS.has(container ?? '');
  const served = labelled === undefined ? '' : keyOfResource(labelled);
  return {
    pod: { namespace, name, container },
    job,
    node: pod.node,
    role: isSidecar && (serves || job !== undefined) ? 'sidecar' : serves ? 'predictor' : undefined,
    service: serves ? (labelled ?? serviceOfPod(name) ?? undefined) : undefined,
    submission: asTag(valueOf(submissionLabel)?.trim()) ?? (looksLikeSubmission(served) ? served : undefined),
    metadata: Object.keys(metadata).length === 0 ? undefined : metadata,
  };
}

/** Filebeat and Google write a key's dots as `_`, and Loki all its punctuation. */
function valueIn(pairs: Record<string, string>, key: string): string | undefined {
  return [key, key.replaceAll('.', '_'), key.replace(/\W/g, '_')]
    .map((spelling) => pairs[spelling])
    .find((value) => typeof value === 'string' && value !== '');
}

export function containerName({ namespace, name, container }: PodIdentity): string {
  return `${namespace ?? ''}/${name}/${container ?? ''}`;
}

const MOST_NAME_CHARS = 200;

/** A name for the stream of one writer. It becomes part of ids, which have a limit on their length. */
export function streamName(parts: string[]): string {
  const name = parts.join(':') || 'unnamed';
  return name.length <= MOST_NAME_CHARS && /^[\w.:/-]+$/.test(name) ? name : digestOf(name, 32);
}
