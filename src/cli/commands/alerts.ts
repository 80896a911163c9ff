import { randomBytes } from 'node:crypto';
import { alertsQuery, listAlerts } from '../../alerting/list-alerts.js';
import { createNotifiers } from '../../alerting/notifiers/configured.js';
import { silenceRequest, Silences } from '../../alerting/silences.js';
import { loadSettings } from '../../app/settings/load.js';
import type { Alert, Silence } from '../../core/model/alerts.js';
import { messageOf, StagewatchError } from '../../core/model/errors.js';
import { systemClock } from '../../runtime/clock.js';
import { publicUrlOf } from '../../runtime/setting-types.js';
import { openStore } from '../../storage/open.js';
import { checked, collect, listingsOf, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { printList } from '../lists.js';
import { print, printJson, reportFault, tell, tellNothingFound } from '../output.js';
import { type Column, table } from '../terminal/table.js';
import { moment, screenOf } from '../terminal/text.js';

const DEFAULT_LIMIT = 1000;

const ALERT_COLUMNS: Column<Alert>[] = [
  { title: 'FIRED (UTC)', cell: ({ fired_at }) => moment(fired_at) },
  { title: 'STATE', cell: ({ state, silenced }) => (silenced === true ? 'silenced' : state) },
  { title: 'RULE', cell: ({ rule }) => rule },
  { title: 'SUMMARY', cell: ({ summary }) => summary },
];

const ALERT_FIELDS: (keyof Alert)[] = [
  'id',
  'fired_at',
  'resolved_at',
  'state',
  'rule',
  'severity',
  'submission',
  'cause',
  'owner',
  'stage',
  'summary',
];

const SILENCE_COLUMNS: Column<Silence>[] = [
  { title: 'ID', cell: ({ id }) => id },
  { title: 'UNTIL (UTC)', cell: ({ ends_at }) => moment(ends_at) },
  { title: 'RULE', cell: ({ rule }) => rule ?? 'any' },
  { title: 'SUBMISSION', cell: ({ submission }) => submission ?? 'any' },
  { title: 'COMMENT', cell: ({ comment }) => comment },
];

export function showAlerts(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const found = await collect(
      listingsOf(alertsQuery, flags, DEFAULT_LIMIT, (query) =>
        listAlerts({ store: queries.store, clock: systemClock }, query),
      ),
    );
    await printList(found, flags, ALERT_COLUMNS, ALERT_FIELDS);
    if (found.length === 0) tellNothingFound('alerts', location);
  });
}

/** Sends one alert to every notifier, and stores nothing. */
export async function testAlert(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const notifiers = createNotifiers(settings, systemClock);
  if (notifiers.length === 0)
    throw new StagewatchError(
      'bad_input',
      'There is no notifier. Give --alert-webhook, or set alert_slack or alert_alertmanager.',
    );
  const [id, now] = [randomBytes(10).toString('hex'), new Date(systemClock.now()).toISOString()];
  const alert: Alert = {
    id,
    rule: 'test',
    state: 'firing',
    severity: 'info',
    submission: null,
    candidates: [],
    stage: null,
    subject: 'test',
    summary: 'This is a test notification from stagewatch. Nothing has failed.',
    cause: null,
    owner: null,
    lines: [],
    url: publicUrlOf(settings),
    fired_at: now,
    last_at: now,
    expires_at: null,
    resolved_at: null,
    resolution: null,
    historic: false,
    labels: { alertname: 'test', alert_id: id, severity: 'info' },
  };
  const results = await Promise.all(
    notifiers.map(async (notifier) => ({
      notifier: notifier.name,
      error: await notifier.send(alert, new AbortController().signal).then(() => null, messageOf),
    })),
  );
  for (const { error } of results) if (error !== null) reportFault(new StagewatchError('unavailable', error));
  await (flags.json === true
    ? printJson(results)
    : print(
        results.flatMap(({ notifier, error }) => (error === null ? `Sent a test alert to ${notifier}.` : [])),
      ));
}

export function silence(flags: Flags): Promise<void> {
  const request = checked(silenceRequest, {
    rule: flags.rule,
    submission: flags.submission,
    for: flags.for,
    comment: flags.comment,
  });
  return withSilences(flags, 'create', (silences) => silences.add(request));
}

export function unsilence(id: string, flags: Flags): Promise<void> {
  return withSilences(flags, 'existing', (silences) => silences.end(id));
}

export function listSilences(flags: Flags): Promise<void> {
  return withSilences(flags, 'existing', (silences) => silences.inForce());
}

async function withSilences(
  flags: Flags,
  which: 'existing' | 'create',
  work: (silences: Silences) => Promise<Silence | Silence[]>,
): Promise<void> {
  const store = await openStore(loadSettings(flags, process.env), which);
  const result = await work(new Silences({ store, clock: systemClock })).finally(() => store.close());
  const rows = [result].flat();
  if (flags.json === true) await printJson(result);
  else if (rows.length > 0) await print(table(rows, SILENCE_COLUMNS, screenOf(process.stdout)));
  else tell('No silence is in force.');
}
