import { tagIn } from '../src/core/model/names.js';
import type { Prefixes } from '../src/core/model/statements.js';
import { parseTimestamp } from '../src/core/model/time.js';
import type { Prefix } from './kit/form.js';
import { DIGITS, guarded, LOWER_CASE, token } from './kit/tokens.js';

const relayedJob: Prefix = {
  token: token('RelayedJob', /[a-z0-9][a-z0-9.-]{0,250}(?:-mkmlizer|-vllmizer|-v\d+-[a-z]+):(?: |(?![^]))/, {
    startsWith: LOWER_CASE + DIGITS,
  }),
  read: (image, into) => {
    into.job = image.slice(0, image.indexOf(':'));
  },
  examples: {
    'acme-otter-v2-mkmlizer: ': { job: 'acme-otter-v2-mkmlizer' },
    'acme-otter-mkmlizer: ': { job: 'acme-otter-mkmlizer' },
    '7b-otter-v2-uploader: ': { job: '7b-otter-v2-uploader' },
  },
};

const worker: Prefix = {
  token: token('Worker', /\[rank\d+\]: ?|\(\w[\w =]{0,60} pid=\d+(?:, ip=[\w.:]{1,45})?\) ?/, {
    startsWith: '[(',
  }),
  read: () => undefined,
  examples: {
    '[rank0]: ': {},
    '(EngineCore pid=12) ': {},
    '(VllmWorker rank=0 pid=9) ': {},
    '(RayWorkerWrapper pid=9, ip=10.0.0.7) ': {},
  },
};

const VERSIONED_ID = String.raw`[A-Za-z0-9][\w.-]{0,200}[_-]v\d+`;

function readTag(image: string, into: Prefixes): void {
  into.tag ??= tagIn(image) ?? null;
}

const submissionTag: Prefix = {
  token: token(
    'SubmissionTag',
    new RegExp(
      String.raw`(?:\[submission(?:_id)?[=:] ?[\w.-]{0,200}\]|submission(?:_id)?=[\w.-]{0,200}|\[${VERSIONED_ID}\]|\[-\]):? `,
    ),
    { startsWith: '[s' },
  ),
  read: readTag,
  examples: {
    '[acme-otter_v2] ': { tag: 'acme-otter_v2' },
    '[submission_id=acme-otter_v2] ': { tag: 'acme-otter_v2' },
    'submission=acme-otter_v2 ': { tag: 'acme-otter_v2' },
    '[submission_id=-] ': {},
  },
};

const STAMP = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d| [+-]\d{4}(?=\]))?`;
const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d{1,9})?`;
const LEVELS = '(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)';
const LEVEL = String.raw`(?:\[ *${LEVELS} *\]|${LEVELS}\b)`;
const GAP = String.raw`(?: +[-|] +|: +| +)`;
const BRACKETED = String.raw`\[[^\[\]]{1,200}\]`;
const NAME = String.raw`[A-Za-z_][\w.-]{0,200}(?::[\w<>.]{1,80}){0,2}`;
const LOGGER = String.raw`(?!run_pipeline:|submission_id:)[a-z_][a-z0-9_.]{0,200}`;
/** After the level, a bare word is a logger's name only if a dot or its separator says so. */
const FIELD_AFTER_LEVEL = [
  `${BRACKETED}(?:${GAP}|(?![^]))`,
  `${NAME} +[-|] +`,
  String.raw`${LOGGER}(?::\d+)?: +(?! *\d+%)`,
  String.raw`(?!torch\.compile )(?:root|__main__|[a-z_]+(?:\.[a-z_]+)+(?::\d+)?) +`,
  String.raw`\d\d-\d\d ${CLOCK} +(?:\w{1,80}\.py:\d+\](?: |(?![^])))?`,
].join('|');
const AFTER_LEVEL = `(?:${GAP}(?:${FIELD_AFTER_LEVEL}){0,4}|:(?:${LOGGER}:)?|(?![^]))`;
const LOGGING = [
  `${CLOCK}:${LEVELS}:`,
  String.raw`\[?(?:${STAMP}|${CLOCK})\]?(?:${GAP}|:)(?:(?:${BRACKETED}|${NAME}|\d{1,7})(?:${GAP}|:)){0,3}?${LEVEL}${AFTER_LEVEL}`,
  `${LEVEL}${AFTER_LEVEL}`,
  String.raw`\[${STAMP}(?: [A-Z_]{2,8}\d+){1,6}\](?: |(?![^]))`,
  String.raw`\[?${STAMP}\]?(?:${GAP}|(?![^]))`,
].join('|');
const OPENS_LOGGING = new RegExp(String.raw`\d\d:\d\d:\d\d|${LEVELS}`);
const STAMP_ANYWHERE = new RegExp(STAMP);
const LEVEL_ANYWHERE = new RegExp(String.raw`\b${LEVELS}\b`);

const logging: Prefix = {
  token: token(
    'Logging',
    guarded((line) => OPENS_LOGGING.test(line), LOGGING),
    { startsWith: `[DIWECF${DIGITS}` },
  ),
  read: (image, into) => {
    into.time ??= parseTimestamp(STAMP_ANYWHERE.exec(image)?.[0] ?? '');
    into.level = LEVEL_ANYWHERE.exec(image)?.[0].toLowerCase().replace(/warn$/, 'warning') ?? into.level;
    readTag(image, into);
  },
  examples: {
    'INFO:root:': { level: 'info' },
    'WARNING: ': { level: 'warning' },
    '09:15:01:INFO:': { level: 'info' },
    '2025-06-02 09:15:01,200 ': { time: 1748855701200 },
    '2025-06-02 09:15:01,200 INFO ': { level: 'info', time: 1748855701200 },
    '2025-06-02 09:15:01,200 - pipeline.stages - WARNING - ': { level: 'warning', time: 1748855701200 },
    '[2025-06-02 09:15:01,200] [INFO] [Thread-7] ': { level: 'info', time: 1748855701200 },
    '2025-06-02T11:15:01.2+02:00 | INFO     | pipeline:run:88 - ': { level: 'info', time: 1748855701200 },
    '2025-06-02 09:15:01 INFO pipeline.stages: ': { level: 'info', time: 1748855701000 },
    '2025-06-02 09:15:01 INFO [acme-otter_v2] ': { level: 'info', time: 1748855701000, tag: 'acme-otter_v2' },
    '2025-06-02 09:15:01.200 1 kserve INFO [model.py:load():88] ': { level: 'info', time: 1748855701200 },
    '[2025-06-02 11:15:01 +0200] [7] [INFO] ': { level: 'info', time: 1748855701000 },
    'ERROR 05-03 00:18:17 [core.py:1136] ': { level: 'error' },
    'ERROR 05-03 00:18:17 core.py:1136] ': { level: 'error' },
    '[2025-06-02 09:15:01 DP0 TP1] ': { time: 1748855701000 },
  },
};

const GLOG_LEVELS: Record<string, string> = { I: 'info', W: 'warning', E: 'error', F: 'fatal' };

/** Its date has no year, so it gives no time. */
const glog: Prefix = {
  token: token('Glog', new RegExp(String.raw`[IWEF]\d{4} ${CLOCK} +\d{1,20} \S{1,200}:\d+\](?: |(?![^]))`), {
    startsWith: 'IWEF',
  }),
  read: (image, into) => {
    into.level = GLOG_LEVELS[image.charAt(0)] ?? null;
  },
  examples: { 'W0602 09:15:01.200000      23 stages.py:88] ': { level: 'warning' } },
};

const structlog: Prefix = {
  token: token(
    'Structlog',
    new RegExp(String.raw`(?:${STAMP} )?\[(?:debug|info|warning|error|critical|exception) *\](?: |(?![^]))`),
    { startsWith: '[12' },
  ),
  read: (image, into) => {
    into.time ??= parseTimestamp(STAMP_ANYWHERE.exec(image)?.[0] ?? '');
    into.level = /\[(\w+)/.exec(image)?.[1] ?? null;
  },
  // The logger's name in brackets, and then pairs whose values are Python's reprs.
  trailer:
    /(?<! ) +(?:\[[a-z_][\w.]*\]|[a-z_][\w.]*=(?:'[^']*'|"[^"]*"|\[[^\]]*\]|\{[^}]*\}|\w*\([^)]*\)|[^\s()]*))$/,
  examples: { '2025-06-02 09:15:01 [info     ] ': { level: 'info', time: 1748855701000 } },
};

/** Rust's `tracing`, as TGI uses it: spans, then the target, then perhaps the file. */
const tracing: Prefix = {
  token: token(
    'Tracing',
    guarded(
      (line) => line.includes('text_generation_'),
      String.raw`(?:${STAMP} +)?${LEVELS} (?:\S[^]{0,600}?: )??text_generation_[\w:]{1,100}:(?: \S{1,200}\.rs:\d+:)?(?: |(?![^]))`,
    ),
    { startsWith: '12DIWE' },
  ),
  read: logging.read,
  examples: {
    '2025-06-02T09:15:01.200000Z  INFO shard-manager: text_generation_launcher: ': {
      level: 'info',
      time: 1748855701200,
    },
    '2025-06-02T09:15:01.200000Z  WARN text_generation_router::server: router/src/server.rs:33: ': {
      level: 'warning',
      time: 1748855701200,
    },
  },
};

export const prefixes: Prefix[] = [relayedJob, worker, submissionTag, glog, structlog, tracing, logging];
