import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

// What make.js and the tests share. Both run from the repository's root.

/** The release stopped at about the first of these times. Whatever opens its stores starts at the second. */
export const STOPPED_AT = Date.parse('2026-02-27T06:03:31Z');
export const REOPENED_AT = Date.parse('2026-02-27T06:12:00Z');

export const FOLLOWED = ['checking.log', 'converting.log'];

/** The variables of a process whose calendar starts at `time`. */
export function environmentAt(time) {
  return {
    NODE_OPTIONS: `--import ${pathToFileURL(resolve('test/released/shifted-clock.js'))}`,
    CLOCK_SHIFT_MS: String(time - Date.now()),
    STAGEWATCH_WRITER_NAME: 'released',
    STAGEWATCH_PUBLIC_URL: 'https://stagewatch.example.com',
  };
}

/** A log's text before the stop, and after it. */
export function halvesOf(frozen, log) {
  return JSON.parse(readFileSync(join(frozen, 'logs.json'), 'utf8'))[log].map((lines) => lines.join(''));
}

export function writeLog(path, text, time) {
  writeFileSync(path, text);
  utimesSync(path, time / 1000, time / 1000);
}

/** What a service holds, in the terms that no later version may change. `all` reads a route's whole listing. */
export async function holdingsOf(all, timelineOf) {
  const submissions = {};
  for (const { key, status, model_size, gpu } of await all('submissions')) {
    const { runs, stress_checks, profiles } = await timelineOf(key);
    submissions[key] = {
      status,
      model_size,
      gpu,
      stages: runs.flatMap((run) => run.stages).map((it) => `${it.name} ${it.outcome} ${it.duration_s}`),
      checks: stress_checks.map((it) => `${it.source}: ${it.failed} of ${it.requests} failed`),
      profiles: profiles.length,
    };
  }
  const events = {};
  for (const { stream } of await all('events')) events[stream] = (events[stream] ?? 0) + 1;
  const listed = async (route, line) => (await all(route)).map(line).sort();
  return {
    submissions,
    events,
    stages: await listed('stages', (it) => `${it.name}: ${it.count} succeeded, ${it.failed} failed`),
    alerts: await listed('alerts', (it) => `${it.rule} ${it.submission}`),
    silences: await listed('silences', (it) => `${it.id} ${it.submission}`),
    probes: await listed('probes', (it) => `${it.id} ${it.state}`),
  };
}
