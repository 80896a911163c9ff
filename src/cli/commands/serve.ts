import { runService } from '../../app/server.js';
import { loadSettings } from '../../app/settings/load.js';
import { StagewatchError } from '../../core/model/errors.js';
import { createSources } from '../../ingest/sources/configured.js';
import { eventsQuery } from '../../query/inputs.js';
import type { Flags } from '../flags.js';

export function serve(paths: string[], flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  // A replica may share a writer's settings file, so only flags contradict it.
  if (
    settings.read_only &&
    (paths.length > 0 || (flags.namespace ?? flags.selector ?? flags.fromIndex) !== undefined)
  ) {
    throw new StagewatchError(
      'bad_input',
      'A read-only replica follows nothing. Leave out the paths, --namespace, --selector and --from-index.',
    );
  }
  const { data: since, error } = eventsQuery.shape.since.safeParse(settings.from_since);
  if (error !== undefined)
    throw new StagewatchError(
      'bad_input',
      `${settings.placeOf('from_since')}: ${error.issues[0]?.message ?? ''}.`,
    );
  return runService(settings, (log, clock) => createSources(paths, settings, since, log, clock));
}
