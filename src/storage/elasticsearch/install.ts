import { DIMENSION_NAMES } from '../../core/model/dimensions.js';
import { StagewatchError } from '../../core/model/errors.js';
import { emptyRecord } from '../../core/timeline/submission-record.js';
import type { Clock } from '../../runtime/clock.js';
import { latestFormat } from '../migrations/migration.js';
import { toStored } from '../stored-names.js';
import { copyDocuments } from './copy.js';
import type { Indices } from './indices.js';
import {
  addAliases,
  createIndex,
  installTemplates,
  namesInUse,
  readFormat,
  saveFormat,
  staleTemplates,
  type Target,
  updateMappings,
} from './set-up.js';
import { ElasticsearchWriter, type SubmissionDocument } from './writer.js';

export function lostTimelines({ submissionRecords }: Indices): string {
  return `The index ${submissionRecords}, which holds the timelines, is missing. Restore it from a snapshot. Or stop the writers and run \`stagewatch reprocess\`, which rebuilds it from the stored events.`;
}

/** Sets up new indices, or puts back what was deleted. Several writers may race. */
export async function install(target: Target, clock: Clock): Promise<void> {
  const { client, indices } = target;
  if ((await readFormat(target)) !== null) return repair(target, clock);
  await installTemplates(target);
  // Events get an index too, because Kibana takes its fields from live indices.
  await Promise.all(
    indices.templates.map(([pattern]) => createIndex(client, pattern.replace('*', 'undated'))),
  );
  await addAliases(client, indices.aliases);
  await saveFormat(target, { format: latestFormat(target), dimensions: DIMENSION_NAMES });
}

async function repair(target: Target, clock: Clock): Promise<void> {
  const { client, indices, tell } = target;
  if (((await staleTemplates(target)) ?? []).length > 0) {
    await installTemplates(target);
    await updateMappings(target);
  }
  const inUse = await namesInUse(client, indices);
  // To write on would make timelines that hold only their newest lines, and look whole.
  if (![...inUse.indices, ...inUse.aliases].includes(indices.submissionRecords))
    throw new StagewatchError('unavailable', lostTimelines(indices));

  const missing = indices.aliases.filter(({ alias }) => !inUse.aliases.includes(alias));
  if (missing.some(({ index }) => index === indices.facts)) {
    tell(
      `The index ${indices.facts} is gone, or some of its aliases are. Filling it again from the timelines.`,
    );
    await createIndex(client, indices.facts);
    await new ElasticsearchWriter(client, indices, clock).rewriteFacts();
  }
  if (missing.some(({ index }) => index === indices.records)) {
    tell(
      `The index ${indices.records} is gone, or some of its aliases are. Making it again. Only a snapshot brings back deleted alerts, silences and probes.`,
    );
    await createIndex(client, indices.records);
  }
  // Last, so that a repair that is cut short is made again.
  if (missing.length > 0) await addAliases(client, missing);
}

/** Each submission gets an empty record with the version of its facts, which would refuse what a lower one wrote. */
export async function restartSubmissionRecords(target: Target, clock: Clock): Promise<void> {
  const { client, indices } = target;
  const _index = indices.submissionRecords;
  if ((await readFormat(target)) === null || (await client.indices.exists({ index: _index }))) return;
  await createIndex(client, _index);
  await copyDocuments<SubmissionFact>(client, indices.ofFact('submission'), ({ source, version }) => {
    const { key } = source.stagewatch.record;
    const dossier = toStored({ ...emptyRecord(key), version });
    const document: SubmissionDocument = { key, active: clock.now(), running: false, dossier };
    return [{ create: { _index, _id: key } }, document];
  });
}

interface SubmissionFact {
  stagewatch: { record: { key: string } };
}
