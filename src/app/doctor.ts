import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createNotifiers } from '../alerting/notifiers/configured.js';
import { DoubtTally } from '../core/attribution/doubt.js';
import type { Check } from '../core/model/check.js';
import { messageOf } from '../core/model/errors.js';
import type { Observation } from '../core/model/observations.js';
import { SERVICE_LABEL } from '../core/model/predictors.js';
import { counted, listed, spokenBytes } from '../core/model/wording.js';
import { systemClock } from '../runtime/clock.js';
import { isRemote, journalPath, openStorage, openStore, remoteStore } from '../storage/open.js';
import type { Store } from '../storage/store.js';
import type { LoadedSettings } from './settings/load.js';

/** With less than the first, nothing can be stored for long. */
const [LEAST_FREE_BYTES, LOW_FREE_BYTES] = [50e6, 1e9];

const SAMPLED_SUBMISSIONS = 100;

/** Looks at everything that the service depends on, and changes none of it. */
export async function examine(settings: LoadedSettings): Promise<Check[]> {
  const examinations: Record<string, (settings: LoadedSettings) => Promise<Check[]> | Check[]> = {
    cluster,
    store,
    journal,
    disk,
    alerts,
  };
  const results = Object.entries(examinations).map(async ([name, run]): Promise<Check[]> => {
    try {
      return await run(settings);
    } catch (error) {
      return [{ name, state: 'failed', text: messageOf(error) }];
    }
  });
  return (await Promise.all(results)).flat();
}

async function cluster({ namespace, selector }: LoadedSettings): Promise<Check[]> {
  if ((namespace ?? selector) === undefined)
    return [{ name: 'cluster', state: 'ok', text: 'Not checked: give --namespace to follow pods.' }];
  const { Cluster } = await import('../ingest/sources/kubernetes/cluster.js');
  const { checkCluster } = await import('../ingest/sources/kubernetes/permissions.js');
  return checkCluster(new Cluster(namespace, systemClock), selector);
}

async function store(settings: LoadedSettings): Promise<Check[]> {
  const remote = await remoteStore(settings);
  const opened = remote ?? (await openStore(settings, 'existing'));
  try {
    const setUp = (await remote?.checkSetUp()) ?? [];
    const text =
      opened.location === ':memory:'
        ? `There is none yet in ${settings.data_dir}. The first write makes it.`
        : `${opened.location} answers queries.`;
    const answers = await opened.submissions({}, { limit: 1 }).then(
      (): Check => ({ name: 'store', state: 'ok', text }),
      (error: unknown): Check => ({ name: 'store', state: 'failed', text: messageOf(error) }),
    );
    const isWhole = [answers, ...setUp].every(({ state }) => state !== 'failed');
    const seen = isWhole ? await newestObservations(opened) : [];
    return [answers, ...setUp, ...predictors(seen, settings), ...attribution(seen)];
  } finally {
    await opened.close();
  }
}

async function newestObservations(opened: Store): Promise<Observation[]> {
  const newest = await opened.submissions({}, { limit: SAMPLED_SUBMISSIONS });
  const records = await Promise.all(newest.map(({ key }) => opened.submissionRecord(key)));
  return records.flatMap((record) => record?.observations ?? []);
}

function attribution(seen: Observation[]): Check[] {
  const tally = new DoubtTally();
  tally.add(seen);
  return tally.doubts.map(({ stream, text }) => ({
    name: 'doubt',
    state: 'warning',
    text: `In ${stream}, ${text}`,
  }));
}

/** Warns if the newest waits for a service have no lines of their predictors. */
function predictors(seen: Observation[], { follow_predictors }: LoadedSettings): Check[] {
  const stages = seen.flatMap((each) => (each.type === 'run' ? each.stages : []));
  const waits = stages.filter(({ steps }) => steps.some(({ name }) => name === 'ready')).length;
  if (waits === 0 || seen.some((each) => each.type === 'start' && each.work === 'service')) return [];
  const fix = follow_predictors
    ? `Check that they run in the namespace that is followed, with the label ${SERVICE_LABEL}.`
    : "Set follow_predictors, or send the predictors' logs too.";
  const text = `The newest submissions have ${counted(waits, 'wait')} for a service and no line of a predictor, so stagewatch cannot show the steps of a wait, or why it failed. ${fix}`;
  return [{ name: 'predictors', state: 'warning', text }];
}

async function journal(settings: LoadedSettings): Promise<Check[]> {
  if (!existsSync(journalPath(settings))) return [];
  const storage = await openStorage(settings);
  const { outbox, alertJournal } = storage;
  await storage.checkPages();
  const [bytes, refused, undelivered] = [
    outbox?.backlog().bytes ?? 0,
    outbox?.refusedCount() ?? 0,
    alertJournal.undelivered(),
  ];
  await storage.close();
  const share = bytes / (settings.journal_limit_mb * 1e6);
  const waiting = `${spokenBytes(bytes)} wait for the store, ${Math.round(share * 100)}% of journal_limit_mb.`;
  const checks: (Check | false)[] = [
    isRemote(settings) && {
      name: 'backlog',
      state: share >= 1 ? 'failed' : bytes > 0 ? 'warning' : 'ok',
      text:
        bytes === 0
          ? 'Nothing waits for the store.'
          : `${waiting} \`stagewatch serve\` sends them once the store takes writes.`,
    },
    refused > 0 && {
      name: 'refused',
      state: 'failed',
      text: `The store has refused ${counted(refused, 'record')}. See why with \`stagewatch refused\`, mend that, and run \`stagewatch refused replay\`.`,
    },
    undelivered > 0 && {
      name: 'alerts',
      state: 'warning',
      text: `${counted(undelivered, 'notification is', 'notifications are')} undelivered. Try \`stagewatch alerts test\`.`,
    },
  ];
  return checks.filter((check) => check !== false);
}

function disk(settings: LoadedSettings): Check[] {
  let folder = resolve(settings.data_dir);
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    return [
      { name: 'disk', state: 'failed', text: `${folder} cannot be written to. Choose another --data-dir.` },
    ];
  }
  const { bavail, bsize } = statfsSync(folder);
  const free = bavail * bsize;
  const wanted = isRemote(settings) ? settings.journal_limit_mb * 1e6 : LOW_FREE_BYTES;
  const text = `${spokenBytes(free)} are free in ${folder}.`;
  if (free >= Math.max(wanted, LEAST_FREE_BYTES)) return [{ name: 'disk', state: 'ok', text }];
  const fix = isRemote(settings)
    ? 'Free some space, or lower journal_limit_mb.'
    : 'Free some space, or set retention_events_days.';
  return [{ name: 'disk', state: free < LEAST_FREE_BYTES ? 'failed' : 'warning', text: `${text} ${fix}` }];
}

function alerts(settings: LoadedSettings): Check[] {
  const names = createNotifiers(settings, systemClock).map(({ name }) => name);
  return [
    names.length === 0
      ? {
          name: 'notifiers',
          state: 'warning',
          text: 'Alerts are recorded but not sent, because no notifier is set up. Set alert_webhook, alert_slack or alert_alertmanager.',
        }
      : { name: 'notifiers', state: 'ok', text: `Alerts go to ${listed(names)}.` },
  ];
}
