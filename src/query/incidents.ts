import { setImmediate as yieldTurn } from 'node:timers/promises';
import { HISTORY_MS, HISTORY_RUNS } from '../core/fleet/baseline.js';
import { incidentsOf } from '../core/fleet/incidents.js';
import { Parts } from '../core/fleet/parts.js';
import { type Trouble, troubleIn } from '../core/fleet/trouble.js';
import type { Incident } from '../core/model/fleet.js';
import { type Filter, sortTime, type Store } from '../storage/store.js';
import { withVersions } from './model-versions.js';
import { summariesOf } from './summaries.js';

/**
 * The incidents that overlap the period and touch a submission that passes the filters, newest first.
 * They are always sought in the whole fleet, since a filter would take away the runs to compare with.
 */
export async function findIncidents(store: Store, filter: Filter, stop?: AbortSignal): Promise<Incident[]> {
  const { since = -Infinity, until = Infinity, stage, ...about } = filter;
  const parts = (await partsAround(store, filter, stop)).sorted();
  const found: Trouble[] = [];
  for (const part of parts) {
    stop?.throwIfAborted();
    found.push(...troubleIn(part, parts.length));
    await yieldTurn();
  }
  const isFiltered = Object.values<unknown>(about).some((value) => value !== undefined);
  const keys = isFiltered ? new Set(await store.submissionKeys(await withVersions(store, about))) : null;
  return incidentsOf(found).filter(
    (incident) =>
      Date.parse(incident.start) < until &&
      (incident.end === null || Date.parse(incident.end) >= since) &&
      (stage === undefined || [incident, ...incident.also].some((part) => part.stage === stage)) &&
      (keys === null || incident.submissions.some((key) => keys.has(key))),
  );
}

/** An incident lasts one history at most, and is judged by the history before it. */
async function partsAround(store: Store, { since = -Infinity }: Filter, stop?: AbortSignal): Promise<Parts> {
  const parts = new Parts();
  let earlier = 0;
  for await (const summary of summariesOf(store, {})) {
    stop?.throwIfAborted();
    const time = sortTime(summary.time);
    if (time < since - HISTORY_MS) earlier++;
    if (time < since - 2 * HISTORY_MS && earlier > 2 * HISTORY_RUNS) break;
    parts.add(summary);
  }
  return parts;
}
