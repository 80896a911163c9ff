import { type Dimension, DIMENSION_NAMES } from '../../core/model/dimensions.js';
import { SECOND } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import { statusOf } from '../elasticsearch/connection.js';
import {
  type FormatRecord,
  installTemplates,
  readFormat,
  saveFormat,
  type Target,
  updateMappings,
} from '../elasticsearch/set-up.js';
import { ElasticsearchWriter } from '../elasticsearch/writer.js';
import { latestFormat } from './migration.js';

/** A writer that upgrades saves the format record several times within this span. If it stops, another takes over. */
const LEASE_MS = 20 * SECOND;

/** One writer upgrades, and the others wait. The record is saved after each step, so a kill repeats one step at most. */
export async function upgradeIndices(target: Target, clock: Clock): Promise<void> {
  for (let seen: number | undefined; ;) {
    const record = await readFormat(target);
    if (record === null) return;
    if (record.format === latestFormat(target) && missingIn(record).length === 0 && !record.upgrading) return;
    if (record.upgrading && record.revision?.if_seq_no !== seen) {
      target.tell(`Waiting for another writer to upgrade ${target.name}.`);
      seen = record.revision?.if_seq_no;
      await clock.sleep(LEASE_MS);
      continue;
    }
    await takeSteps(target, record, clock).catch((error: unknown) => {
      // A conflict means that another writer saved the record first, and has the lease.
      if (statusOf(error) !== 409) throw error;
    });
  }
}

function missingIn({ dimensions }: FormatRecord): Dimension[] {
  return DIMENSION_NAMES.filter((name) => !dimensions.includes(name));
}

async function takeSteps(target: Target, found: FormatRecord, clock: Clock): Promise<void> {
  const { client, indices, migrations, tell, name } = target;
  let record = await saveFormat(target, { ...found, upgrading: true });
  const step = async (
    work: Promise<void> | undefined,
    outcome: Partial<FormatRecord> = {},
  ): Promise<void> => {
    const ended = new AbortController();
    const renew = async (): Promise<void> => {
      while (!ended.signal.aborted) {
        await clock.sleep(LEASE_MS / 4, ended.signal);
        record = await saveFormat(target, record);
      }
    };
    await Promise.all([Promise.resolve(work).finally(() => ended.abort()), renew()]);
    record = await saveFormat(target, { ...record, ...outcome });
  };

  await step(installTemplates(target));
  for (const migration of migrations.filter(({ format }) => format > found.format)) {
    tell(`Upgrading ${name} to format ${migration.format}: ${migration.does}.`);
    await step(migration.elasticsearch?.(client, indices), { format: migration.format });
  }
  await step(updateMappings(target));
  const missing = missingIn(record);
  if (missing.length > 0) {
    tell(`Upgrading ${name}: filling in ${missing.join(', ')}.`);
    await step(new ElasticsearchWriter(client, indices, clock).rewriteFacts(), {
      dimensions: DIMENSION_NAMES,
    });
  }
  await saveFormat(target, { ...record, upgrading: false });
  tell(`Upgraded ${name}.`);
}
