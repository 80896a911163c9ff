import { existsSync } from 'node:fs';
import { loadSettings } from '../../app/settings/load.js';
import { StagewatchError } from '../../core/model/errors.js';
import { counted } from '../../core/model/wording.js';
import type { Outbox } from '../../storage/journal.js';
import { isRemote, journalPath, openStorage } from '../../storage/open.js';
import { replayRefused } from '../../storage/replay.js';
import type { Store } from '../../storage/store.js';
import { toStored } from '../../storage/stored-names.js';
import { limitOf } from '../asking.js';
import type { Flags } from '../flags.js';
import { CHECK_FAILED, print, printJson, tell } from '../output.js';
import { table } from '../terminal/table.js';
import { clipped, screenOf } from '../terminal/text.js';

const DEFAULT_LIMIT = 100;

export function listRefused(flags: Flags): Promise<void> {
  return withOutbox(flags, async (outbox) => {
    const total = outbox.refusedCount();
    const rows = outbox.refused(0, Math.min(total, limitOf(flags, DEFAULT_LIMIT)));
    if (flags.json === true)
      await printJson(rows.map(({ id, reason, batch }) => ({ id, reason, record: toStored(batch) })));
    else if (rows.length > 0) {
      await print(
        table(
          rows,
          [
            { title: 'ID', cell: ({ id }) => id },
            { title: 'REASON', cell: ({ reason }) => clipped(reason, 200) },
          ],
          screenOf(process.stdout),
        ),
      );
    }
    tell(
      total === 0
        ? 'The store has refused nothing.'
        : `${counted(total, 'record is', 'records are')} kept. Once the cause is mended, run \`stagewatch refused replay\`.`,
    );
  });
}

export function replay(flags: Flags): Promise<void> {
  return withOutbox(flags, async (outbox, store) => {
    const result = await replayRefused(outbox, store);
    await (flags.json === true
      ? printJson(result)
      : print([`Offered ${counted(result.offered, 'record')} again. Still refused: ${result.refused}.`]));
    if (result.refused > 0) process.exitCode = CHECK_FAILED;
  });
}

export function discard(ids: string[], flags: Flags): Promise<void> {
  return withOutbox(flags, async (outbox) => {
    const rows = outbox.refused(0, outbox.refusedCount()).filter(({ id }) => ids.includes(id));
    const unknown = ids.find((id) => !rows.some((row) => row.id === id));
    if (unknown !== undefined)
      throw new StagewatchError('not_found', `No refused record has the id ${unknown}.`);
    outbox.replaceRefused(
      rows.map(({ seq }) => seq),
      [],
    );
    await print([`Discarded ${counted(rows.length, 'record')}.`]);
  });
}

async function withOutbox(
  flags: Flags,
  work: (outbox: Outbox, store: Store) => Promise<void>,
): Promise<void> {
  const settings = loadSettings(flags, process.env);
  if (!isRemote(settings))
    throw new StagewatchError(
      'bad_input',
      'Only Elasticsearch refuses records. Give the --elasticsearch that the service has.',
    );
  const path = journalPath(settings);
  if (!existsSync(path))
    throw new StagewatchError(
      'bad_input',
      `There is no journal at ${path}. Check --data-dir and --index-prefix.`,
    );
  const storage = await openStorage(settings);
  try {
    if (storage.outbox !== null) await work(storage.outbox, storage.store);
  } finally {
    await storage.close();
  }
}
