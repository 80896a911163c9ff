import { createGrammar } from '../../grammars/index.js';
import { ruleSettingsSchema } from '../../src/alerting/rules/index.js';
import { DEFAULT_FOLD_SETTINGS } from '../../src/core/fold/state.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
import { findingsOf } from '../../src/core/timeline/findings/findings.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import {
  emptyRecord,
  groupByKey,
  hasEvidence,
  withObservations,
} from '../../src/core/timeline/submission-record.js';
import { LineSplitter } from '../../src/core/unwrap/line-splitter.js';

export const engine = { grammar: createGrammar(), settings: DEFAULT_FOLD_SETTINGS };
export const policy = { rules: ruleSettingsSchema.parse({}), maxAgeMs: 6 * 3600_000, webUrl: () => null };

/** A text read to its end, as one batch. `now` is the time of reading; by default no time has passed. */
export function batchOf(text, now = 0) {
  const batcher = new Batcher();
  const reader = new DocumentReader({ ...engine, batcher });
  const splitter = new LineSplitter((line, cut) => reader.push(line, cut));
  splitter.push(Buffer.from(text));
  splitter.end();
  reader.end(now);
  return batcher.take();
}

/** The timelines in some batches, by key. */
export function timelinesIn(...batches) {
  const submissionRecords = [...groupByKey(batches.flatMap((batch) => batch.observations))].map(
    ([key, observations]) => withObservations(emptyRecord(key), observations),
  );
  const timelines = submissionRecords.filter(hasEvidence).map(reconcile);
  return new Map(
    timelines.map((timeline) => [timeline.submission.key, { ...timeline, findings: findingsOf(timeline) }]),
  );
}

export function timelineOf(key, ...texts) {
  return timelinesIn(...texts.map((text) => batchOf(text))).get(key);
}

/** Each run as `kind: Stage duration, Stage outcome`. */
export function outline(timeline) {
  const stage = ({ name, outcome, duration_s }) =>
    `${name} ${outcome === 'succeeded' ? duration_s : outcome}`;
  return timeline.runs.map((run) => `${run.kind}: ${run.stages.map(stage).join(', ')}`);
}

export const START = Date.parse('2026-03-02T10:00:00Z');

/** Lines written as `seconds text`, as `kubectl logs --timestamps` would print them. */
export function timed(script, start = START) {
  const stamp = (seconds) => new Date(start + Math.round(seconds * 1000)).toISOString();
  return script.replace(/^ *([\d.]+) /gm, (_, seconds) => `${stamp(Number(seconds))} `);
}

/** The same script without its times. */
export function untimed(script) {
  return script.replace(/^ *[\d.]+ /gm, '');
}
