import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isMap, isNode, isScalar, LineCounter, parse, parseDocument } from 'yaml';
import { messageOf, StagewatchError } from '../../core/model/errors.js';
import { isJsonObject } from '../../core/model/json.js';
import { nearMatches } from '../../core/model/near-matches.js';
import { encodingOf } from '../../ingest/sources/files/decoding.js';
import { unreadable } from '../../runtime/text-files.js';
import type { SettingPlaces } from '../../runtime/setting-types.js';
import { isPath, isStructured, type SettingName, type Settings, settingsSchema } from './schema.js';

type Path = readonly PropertyKey[];

/** A setting's value, and how to name the place where it, or a part of it, was written. */
interface Given {
  value: unknown;
  placeOf: (path: Path) => string;
}

export type LoadedSettings = Settings & SettingPlaces;

const NAMES = Object.keys(settingsSchema.shape) as SettingName[];

/** What copying from a web page leaves in a file. The parser's own messages do not name these. */
const SLIPS: [RegExp, string][] = [
  [/^```/m, 'it has a Markdown code fence. Remove the lines that start with ```'],
  [/^[ -]*(?:[\w-]+:)?\u00a0/m, 'it has a no-break space. Type a plain space there'],
];

/** Flags win over variables, which win over the file. All faults are named together. */
export function loadSettings(flags: Record<string, unknown>, environment: NodeJS.ProcessEnv): LoadedSettings {
  const file = typeof flags.config === 'string' ? flags.config : environment.STAGEWATCH_CONFIG;
  const faults: string[] = [];
  const given = new Map([
    ...(file ? fromFile(file, faults) : []),
    ...fromEnvironment(environment, faults),
    ...fromFlags(flags),
  ]);
  const placeOf = (name: PropertyKey, ...path: Path): string =>
    given.get(name as SettingName)?.placeOf(path) ?? String(name);

  const result = settingsSchema.safeParse(
    Object.fromEntries([...given].map(([name, { value }]) => [name, value])),
  );
  // Values are left out of messages, because some are secrets.
  for (const issue of result.error?.issues ?? []) {
    const [name = '', ...path] = issue.path;
    if (issue.code !== 'unrecognized_keys') faults.push(`${placeOf(name, ...path)}: ${issue.message}`);
    else
      for (const key of issue.keys)
        faults.push(
          `${placeOf(name, ...path, key)}: there is no such key${suggestion(key, keysAt(issue.path))}`,
        );
  }
  if (!result.success || faults.length > 0) throw new StagewatchError('bad_input', `${faults.join('; ')}.`);
  return { ...result.data, placeOf };
}

function suggestion(typed: string, names: string[]): string {
  const [near] = nearMatches(typed, names);
  return near === undefined ? '' : ` (did you mean ${near}?)`;
}

/** The keys that the defaults have there. */
function keysAt(path: Path): string[] {
  const at = path.reduce<unknown>(
    (value, step) => (isJsonObject(value) ? value[String(step)] : null),
    settingsSchema.parse({}),
  );
  return isJsonObject(at) ? Object.keys(at) : [];
}

/** `data_dir`, `data-dir` and `dataDir` are one setting. */
function settingName(spelling: string): string {
  return spelling
    .replace(/(?<=[a-z])(?=[A-Z])/g, '_')
    .replaceAll('-', '_')
    .toLowerCase();
}

function isSetting(name: string): name is SettingName {
  return (NAMES as string[]).includes(name);
}

function fromFlags(flags: Record<string, unknown>): [SettingName, Given][] {
  return Object.entries(flags).flatMap(([spelling, value]): [SettingName, Given][] => {
    const name = settingName(spelling);
    return isSetting(name) && value !== undefined
      ? [[name, { value, placeOf: () => `--${name.replaceAll('_', '-')}` }]]
      : [];
  });
}

function fromEnvironment(environment: NodeJS.ProcessEnv, faults: string[]): [SettingName, Given][] {
  return NAMES.flatMap((name): [SettingName, Given][] => {
    const variable = `STAGEWATCH_${name.toUpperCase()}`;
    const text = environment[variable];
    // Kubernetes sets STAGEWATCH_PORT=tcp://... in every pod beside a Service called stagewatch.
    if (!text || (name === 'port' && text.startsWith('tcp://'))) return [];
    try {
      return [
        [
          name,
          {
            value: isStructured(name) ? parse(text) : text,
            placeOf: (path) => variable + trail(path),
          },
        ],
      ];
    } catch {
      faults.push(`${variable}: expected YAML or JSON`);
      return [];
    }
  });
}

function fromFile(file: string, faults: string[]): [SettingName, Given][] {
  const lineCounter = new LineCounter();
  const text = textOf(file);
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number | undefined): string => `${file}:${lineCounter.linePos(offset ?? 0).line}`;
  const [error] = document.errors;
  if (error !== undefined) {
    const [pattern, slip] = SLIPS.find(([each]) => each.test(text)) ?? [];
    const offset = pattern === undefined ? error.pos[0] : text.search(pattern);
    throw new StagewatchError('bad_input', `${at(offset)}: this is not YAML: ${slip ?? messageOf(error)}.`);
  }
  if (document.contents === null || (isScalar(document.contents) && document.contents.value === null))
    return [];
  if (!isMap(document.contents))
    throw new StagewatchError('bad_input', `${file}: expected lines of the form "setting: value".`);

  const values = document.toJS() as Record<string, unknown>;
  return document.contents.items.flatMap(({ key }): [SettingName, Given][] => {
    const spelling = String(key);
    const name = settingName(spelling);
    if (!isSetting(name)) {
      faults.push(`${at(key.range[0])}: there is no setting "${spelling}"${suggestion(name, NAMES)}`);
      return [];
    }
    const placeOf = (path: Path): string => {
      const nodes = path.map((_, depth) => document.getIn([spelling, ...path.slice(0, depth + 1)], true));
      return `${at((nodes.findLast(isNode) ?? key).range?.[0])}: ${name}${trail(path)}`;
    };
    const value = values[spelling];
    const isRelative = isPath(name) && typeof value === 'string' && value !== '';
    return value === null
      ? []
      : [[name, { value: isRelative ? resolve(dirname(file), value) : value, placeOf }]];
  });
}

function trail(path: Path): string {
  return path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
}

function textOf(file: string): string {
  try {
    const bytes = readFileSync(file);
    const encoding = encodingOf(bytes);
    return new TextDecoder(encoding.startsWith('utf-16') ? encoding : 'utf-8')
      .decode(bytes)
      .replace(/\r\n?/g, '\n');
  } catch (error) {
    throw unreadable(file, error);
  }
}
