import { createReadStream, existsSync, statSync } from 'node:fs';
import type { Settings } from '../../app/settings/schema.js';
import type { PodIdentity } from '../../core/model/events.js';
import { FileSource } from './files/file-source.js';
import { STANDARD_INPUT } from './files/paths.js';
import { PipeSource } from './files/pipe-source.js';
import type { Log, Source } from './source.js';

export interface Followed {
  sources: Source[];
  /** In words, for the greeting. */
  descriptions: string[];
  isPodGone?: (pod: PodIdentity, stream: string) => Promise<boolean>;
}

/** What the service follows. */
export async function createSources(paths: string[], settings: Settings, log: Log): Promise<Followed> {
  const isPipe = (path: string): boolean =>
    path === STANDARD_INPUT || (existsSync(path) && statSync(path).isFIFO());
  const files = paths.filter((path) => !isPipe(path));
  const sources: Source[] = paths
    .filter(isPipe)
    .map((path) => new PipeSource(path, path === STANDARD_INPUT ? process.stdin : createReadStream(path)));
  if (files.length > 0) sources.push(new FileSource(files, log));
  const descriptions = paths.map((path) => (path === STANDARD_INPUT ? 'standard input' : path));

  const { namespace, selector } = settings;
  if ((namespace ?? selector) === undefined) return { sources, descriptions };
  const { PodSource } = await import('./kubernetes/pod-source.js');
  const pods = new PodSource(
    {
      namespace,
      selector,
      submissionLabel: settings.submission_label,
      metadataLabels: settings.metadata_labels,
      maxStreams: settings.max_streams,
      pendingLimitMs: settings.pending_limit_s * 1000,
    },
    log,
  );
  await pods.check();
  const { Cluster } = await import('./kubernetes/cluster.js');
  const { isPodGone } = await import('./kubernetes/lost-pods.js');
  return {
    sources: [...sources, pods],
    descriptions: [...descriptions, pods.description],
    isPodGone: (pod, stream) => isPodGone(new Cluster(namespace), pod, stream),
  };
}

export async function demoSources(): Promise<Followed> {
  const { DemoSource } = await import('../../simulator/demo-source.js');
  return { sources: [new DemoSource()], descriptions: ['a simulated pipeline'] };
}
