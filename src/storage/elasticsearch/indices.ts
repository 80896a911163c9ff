import type { estypes } from '@elastic/elasticsearch';
import { byName, type Dimension, DIMENSIONS, dimensionsFrom } from '../../core/model/dimensions.js';
import { digestOf } from '../../core/model/digest.js';
import type { EventRef } from '../../core/model/events.js';
import { FACT_KINDS, type FactKind, LEVEL_FIGURES } from '../../core/model/facts.js';
import { RECORD_KINDS, type RecordKind, TRAITS } from '../../core/model/records.js';

type Properties = Record<string, estypes.MappingProperty>;

/** The field that holds a dimension in a stage's document. */
export function fieldOf(name: Dimension): string {
  return `${DIMENSIONS[name].of === 'submission' ? 'submission' : 'stagewatch'}.${name}`;
}

const FACT_ALIASES: Record<FactKind, string> = {
  submission: 'submissions',
  run: 'runs',
  stage: 'stages',
  step: 'steps',
  progress: 'progress',
  stress_check: 'checks',
  stress_request: 'requests',
  profile_level: 'levels',
  status: 'statuses',
  request_failure: 'failures',
};

const MOST_ID_BYTES = 512;

/** One longer `_id` would make the server refuse the whole request that holds it. */
export function documentId(id: string): string {
  return Buffer.byteLength(id) <= MOST_ID_BYTES ? id : digestOf(id, 64);
}

/** Records of all kinds share an index, and their ids are unique only within a kind. */
export function recordId(kind: RecordKind, id: string): string {
  return `${kind}/${id}`;
}

/**
 * The names of our indices. Only events are partitioned, by a time that never changes.
 * Every index costs shards, so all facts share one and all records another. Each kind is read through an alias.
 */
export class Indices {
  readonly meta: string;
  readonly submissionRecords: string;
  readonly facts: string;
  readonly records: string;
  readonly allEvents: string;

  constructor(readonly prefix: string) {
    this.meta = `${prefix}-meta`;
    this.submissionRecords = `${prefix}-dossiers`;
    this.facts = `${prefix}-facts`;
    this.records = `${prefix}-records`;
    this.allEvents = `${prefix}-events-*`;
  }

  ofEvent([, observedAt]: EventRef): string {
    return `${this.prefix}-events-${observedAt?.slice(0, 7).replace('-', '.') ?? 'undated'}`;
  }

  ofFact(kind: FactKind): string {
    return `${this.prefix}-${FACT_ALIASES[kind]}`;
  }

  ofRecord(kind: RecordKind): string {
    return `${this.prefix}-${kind}s`;
  }

  get aliases(): { alias: string; index: string; filter: estypes.QueryDslQueryContainer }[] {
    const only = (kind: string): estypes.QueryDslQueryContainer => ({ term: { 'event.action': kind } });
    return [
      ...FACT_KINDS.map((kind) => ({ alias: this.ofFact(kind), index: this.facts, filter: only(kind) })),
      ...RECORD_KINDS.map((kind) => ({
        alias: this.ofRecord(kind),
        index: this.records,
        filter: only(kind),
      })),
    ];
  }

  /** Each template's index pattern and mapping. */
  get templates(): [pattern: string, properties: Properties][] {
    return [
      [this.meta, {}],
      [this.submissionRecords, { key: keyword, active: long, running: boolean, dossier: stored }],
      [this.allEvents, EVENT],
      [this.facts, factMapping(...FACT_KINDS)],
      [this.records, RECORD],
    ];
  }

  /** The fields that documents have under each name that is searched. */
  get fields(): Map<string, Properties> {
    return new Map([
      [this.allEvents, EVENT],
      ...FACT_KINDS.map((kind) => [this.ofFact(kind), factMapping(kind)] as const),
      ...RECORD_KINDS.map((kind) => [this.ofRecord(kind), RECORD] as const),
    ]);
  }
}

const keyword: estypes.MappingProperty = { type: 'keyword', ignore_above: 1024 };
const boolean: estypes.MappingProperty = { type: 'boolean' };
const prose: estypes.MappingProperty = { type: 'text', norms: false };
const date: estypes.MappingProperty = { type: 'date' };
const long: estypes.MappingProperty = { type: 'long', ignore_malformed: true };
const double: estypes.MappingProperty = { type: 'double' };
/** Free-form data is kept and not indexed, so no log can add a field or make two clash. */
const stored: estypes.MappingProperty = { type: 'object', enabled: false };

function object(properties: Properties): estypes.MappingProperty {
  return { properties };
}

function all(type: estypes.MappingProperty, ...names: string[]): Properties {
  return byName(names, () => type);
}

const EVENT: Properties = {
  '@timestamp': date,
  message: prose,
  event: object({ id: keyword, action: keyword, ingested: date }),
  log: object({ level: keyword }),
  kubernetes: object({
    namespace: keyword,
    pod: object({ name: keyword }),
    container: object({ name: keyword }),
  }),
  submission: object({ key: keyword }),
  stage: object({ name: keyword }),
  stagewatch: object({ sort_time: long, ...all(keyword, 'stream', 'time_source', 'job'), data: stored }),
};

const SUBMISSION = object(all(keyword, ...TRAITS));

const RECORD: Properties = {
  '@timestamp': date,
  message: prose,
  event: object({ id: keyword, action: keyword, ingested: date }),
  submission: SUBMISSION,
  stagewatch: object({ sort_time: long, ...all(keyword, 'name', 'state'), record: stored }),
};

/** The kinds share an index, so a name has the same type in all of them. */
const DETAILS: Record<FactKind, Properties> = {
  submission: {
    ...all(keyword, 'stages', 'cause', 'owner', 'result', 'service'),
    ...all(double, 'download_s', 'quantize_s', 'waiting_s', 'other_s'),
    record: stored,
    fleet: stored,
  },
  run: { row: long, stages: keyword },
  stage: {
    ...all(long, 'row', 'retries'),
    ...all(keyword, 'time_source', 'attribution', 'reason', 'cause', 'owner', ...dimensionsFrom('stage')),
    implied: boolean,
    last_seen: date,
  },
  step: { ...all(long, 'row', 'depth'), ...all(keyword, 'parent', 'node'), last_seen: date },
  progress: { ...all(double, 'done', 'total', 'stalled_s'), ...all(long, 'frames', 'stalls') },
  stress_check: {
    ...all(long, 'requests', 'failed'),
    ...all(double, 'mean_s', 'p50_s', 'p90_s', 'p99_s'),
    ...all(keyword, 'source', 'summary', 'attribution'),
  },
  stress_request: { source: keyword, stands_for: double },
  profile_level: {
    source: keyword,
    ...all(double, 'throughput_3p7s', ...LEVEL_FIGURES),
    ...all(long, 'requests', 'failed'),
    gpu: object({
      ...all(keyword, 'name', 'faults'),
      ...all(long, 'count', 'samples', 'xid_errors'),
      ...all(double, 'utilization_percent', 'memory_used_mib', 'memory_total_mib'),
      ...all(double, 'power_w', 'temperature_c', 'sm_clock_mhz'),
      ...all(boolean, 'throttled', 'power_capped'),
    }),
  },
  status: all(keyword, 'reason', 'time_source'),
  request_failure: { failed: long, ...all(keyword, 'source', 'url', 'time_source') },
};

function factMapping(...kinds: FactKind[]): Properties {
  return {
    '@timestamp': date,
    event: object({
      ...all(keyword, 'id', 'action', 'outcome'),
      ...all(date, 'start', 'end', 'ingested'),
      duration: long,
    }),
    error: object({ type: keyword, message: prose }),
    trace: object({ id: keyword }),
    submission: SUBMISSION,
    run: object({ kind: keyword }),
    stage: object({ name: keyword }),
    stagewatch: object({
      sort_time: long,
      ...all(keyword, 'name', 'outcome', ...dimensionsFrom('time')),
      duration_s: double,
      ...Object.fromEntries(kinds.flatMap((kind) => Object.entries(DETAILS[kind]))),
    }),
  };
}
