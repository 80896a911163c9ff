import { FleetTotals } from '../core/fleet/totals.js';
import { compareText } from '../core/model/collections.js';
import type { FailureCount, ListedProfile, Report, Totals } from '../core/model/fleet.js';
import { isoTime } from '../core/model/time.js';
import { MINUTE } from '../core/model/units.js';
import type { Filter, Store } from '../storage/store.js';
import { findIncidents } from './incidents.js';
import { withVersions } from './model-versions.js';
import { summariesOf } from './summaries.js';

// Each answer is worked out here from every submission's summary, so it is exact and the same on both stores.

export async function countFailures(store: Store, query: Filter): Promise<FailureCount[]> {
  const { stage, ...filter } = await withVersions(store, query);
  const totals = new FleetTotals();
  for await (const summary of summariesOf(store, { ...filter, result: 'failed' }))
    if (stage === undefined || summary.stages[summary.failure?.at ?? -1]?.[0] === stage) totals.add(summary);
  return totals.failures();
}

export async function makeReport(store: Store, query: Filter, now: number): Promise<Report> {
  const filter = await withVersions(store, query);
  const { since, until } = filter;
  const current = await totalsOf(store, filter);
  const length = since === undefined ? 0 : (until ?? nearestMinuteAfter(since, now)) - since;
  const before =
    since === undefined || length <= 0 ? null : { ...filter, since: since - length, until: since };
  return {
    ...withPeriod(current, filter),
    previous: before && withPeriod(await totalsOf(store, before), before),
    failures: current.failures(),
    incidents: await findIncidents(store, query),
    not_torn_down: await servicesUp(store, { ...filter, since: undefined }),
  };
}

/** So that "the last 7 days" is compared with exactly 7 days. */
function nearestMinuteAfter(since: number, now: number): number {
  return since + Math.round((now - since) / MINUTE) * MINUTE;
}

export async function totalsOf(store: Store, filter: Filter): Promise<FleetTotals> {
  const totals = new FleetTotals();
  for await (const summary of summariesOf(store, filter)) totals.add(summary);
  return totals;
}

function withPeriod(totals: FleetTotals, { since, until }: Filter): Totals {
  return { since: isoTime(since ?? null), until: isoTime(until ?? null), ...totals.figures() };
}

async function servicesUp(store: Store, filter: Filter): Promise<Report['not_torn_down']> {
  const services: Report['not_torn_down'] = [];
  for await (const { key, status, gpu, service } of summariesOf(store, { ...filter, service: 'up' }))
    services.push({ submission: key, since: service?.since ?? null, status, gpu });
  // Those without a time go last.
  return services.sort(
    (a, b) => compareText(a.since ?? '~', b.since ?? '~') || compareText(a.submission, b.submission),
  );
}

/** The fastest first. */
export async function listProfiles(store: Store, query: Filter): Promise<ListedProfile[]> {
  const found: ListedProfile[] = [];
  for await (const { key, id, model, model_size, gpu, profiles } of summariesOf(
    store,
    await withVersions(store, query),
  ))
    found.push(...profiles.map((profile) => ({ key, id, model, model_size, gpu, ...profile })));
  return found.sort((a, b) => (b.throughput_3p7s ?? -1) - (a.throughput_3p7s ?? -1));
}
