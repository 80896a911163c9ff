import { createReadStream, existsSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { PodIdentity } from '../../core/model/events.js';
import { SECOND } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import type { Log } from '../../runtime/log.js';
import { token } from '../../runtime/providers.js';
import type { SettingPlaces } from '../../runtime/setting-types.js';
import type { StorageSettings } from '../../storage/settings.js';
import { createEngine, podNaming } from '../engine.js';
import type { IngestSettings } from '../settings.js';
import { FileSource } from './files/file-source.js';
import { STANDARD_INPUT } from './files/paths.js';
import { PipeSource } from './files/pipe-source.js';
import type { Source } from './source.js';

export interface Followed {
  sources: Source[];
  /** In words, for the greeting. */
  descriptions: string[];
  /** Whether a pod is in the namespace that is followed, and no longer exists. */
  isPodGone?: (pod: PodIdentity, stream: string) => Promise<boolean>;
}

export const FOLLOWED = token<Followed>('sources');

/** What the service follows. */
export async function createSources(
  paths: string[],
  settings: IngestSettings & StorageSettings & SettingPlaces,
  indexSince: number | undefined,
  log: Log,
  clock: Clock,
): Promise<Followed> {
  const isPipe = (path: string): boolean =>
    path === STANDARD_INPUT || (existsSync(path) && statSync(path).isFIFO());
  const files = paths.filter((path) => !isPipe(path));
  const inWords = (path: string): string => (path === STANDARD_INPUT ? 'standard input' : path);
  const sources: Source[] = paths.filter(isPipe).map((path) => {
    const open = (): Readable => (path === STANDARD_INPUT ? process.stdin : createReadStream(path));
    return new PipeSource(inWords(path), open, log, clock);
  });
  if (files.length > 0) sources.push(new FileSource(files, log, clock));
  const descriptions = paths.map(inWords);

  if (settings.from_index !== undefined) {
    const { configuredIndex } = await import('./search-index/configured-index.js');
    const { IndexSource } = await import('./search-index/index-source.js');
    const [index, lateMs] = [configuredIndex(settings.from_index, settings), settings.from_late_s * SECOND];
    sources.push(
      new IndexSource({ index, engine: createEngine(settings), since: indexSince, lateMs, log, clock }),
    );
    descriptions.push(index.description);
  }

  const { namespace, selector } = settings;
  if ((namespace ?? selector) === undefined) return { sources, descriptions };
  const { PodSource } = await import('./kubernetes/pod-source.js');
  const pods = new PodSource(
    {
      namespace,
      selector,
      ...podNaming(settings),
      followsPredictors: settings.follow_predictors,
      maxStreams: settings.max_streams,
      pendingLimitMs: settings.pending_limit_s * SECOND,
    },
    log,
    clock,
  );
  await pods.check();
  const { Cluster } = await import('./kubernetes/cluster.js');
  const { isPodGone } = await import('./kubernetes/lost-pods.js');
  return {
    sources: [...sources, pods],
    descriptions: [...descriptions, pods.description],
    isPodGone: (pod, stream) => isPodGone(new Cluster(namespace, clock), pod, stream),
  };
}
