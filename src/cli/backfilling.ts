import type { LoadedSettings } from '../app/settings/load.js';
import { StagewatchError } from '../core/model/errors.js';
import { isoTime } from '../core/model/time.js';
import { backfill } from '../ingest/backfill.js';
import { ProgressFile } from '../ingest/backfill-progress.js';
import type { Importing, IngestSummary } from '../ingest/import.js';
import type { ReadObserver } from '../ingest/read-inputs.js';
import { configuredIndex } from '../ingest/sources/search-index/configured-index.js';
import { eventsQuery } from '../query/inputs.js';
import { checked } from './asking.js';
import type { Flags } from './flags.js';
import { tell } from './output.js';
import { documentProgress } from './terminal/progress-bar.js';

/** What `ingest --from-index` does with the store. Wrong flags are refused before that is opened. */
export function backfilling(
  pattern: string,
  paths: string[],
  flags: Flags,
  settings: LoadedSettings,
): (importing: Importing, observer: ReadObserver) => Promise<IngestSummary> {
  if (paths.length > 0)
    throw new StagewatchError(
      'bad_input',
      `--from-index takes no paths, but was given ${paths[0] ?? ''}. Quote the pattern, and ingest files by themselves.`,
    );
  const asTyped = { since: flags.since, until: flags.until };
  const period = checked(eventsQuery.pick({ since: true, until: true }), asTyped);
  if ((period.since ?? -Infinity) >= (period.until ?? Infinity))
    throw new StagewatchError('bad_input', '--since must be before --until.');
  const index = configuredIndex(pattern, settings);

  return (importing, observer) => {
    const { store, engine } = importing;
    const request = [
      index.description,
      asTyped,
      store.location,
      settings.index_prefix,
      settings.forms,
      engine.settings,
      engine.naming,
    ];
    return backfill(
      index,
      period,
      new ProgressFile(settings.data_dir, request, observer.onWarning),
      importing,
      {
        ...observer,
        onProgress: documentProgress(process.stderr),
        onResume: (sinceMs) => tell(`Going on from ${isoTime(sinceMs) ?? ''}, where it was interrupted.`),
      },
    ).finally(() => index.close());
  };
}
