import { isJsonObject, type Json, type JsonObject, tryParseJson } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Line } from '../model/lines.js';
import { maskField, maskSecrets } from '../parse/secrets.js';
import { fromJsonLogger } from './envelopes.js';

/** The platform's answer about one submission: what a page's header holds, and its log with times. */
export interface ApiResponse {
  fields: JsonObject;
  lines: Line[];
}

export interface ApiResponseState {
  held: [text: string, cut: boolean][];
  heldChars: number;
}

interface Handlers {
  onResponse: (response: ApiResponse) => void;
  onText: (text: string, cut: boolean) => void;
}

const MOST_LINES = 200_000;
const MOST_LINES_BEFORE_LOGS = 5000;
const MOST_VALUES = 500_000;
const MOST_DEPTH = 32;

const OPENS_DOCUMENT = /^(?:[[{]\s*$|\[?\{.*"logs": ?\[)/;
const CONTINUES_DOCUMENT = /^\s*(?:["[\]{}]|-?\d[\d.e+-]*,?\s*$|true|false|null|$)/;

/** Picks API responses, on one line or on many, out of a file's lines, and passes all else on. */
export class ApiResponseFinder {
  /** Masked copies of the held lines, kept so that each is masked only once. */
  private masked: ApiResponseState['held'] = [];

  constructor(
    private readonly handlers: Handlers,
    private readonly state: ApiResponseState = { held: [], heldChars: 0 },
  ) {}

  /** The state with its secrets masked, which is safe to store. */
  get saved(): ApiResponseState {
    const { held, heldChars } = this.state;
    for (const [text, cut] of held.slice(this.masked.length)) {
      const before = held[this.masked.length - 1];
      this.masked.push([maskJsonLine(text, before === undefined || before[1] ? '' : before[0]), cut]);
    }
    return { held: this.masked, heldChars };
  }

  push(text: string, cut: boolean): void {
    const { held } = this.state;
    const previous = held.at(-1);
    if (previous !== undefined && !previous[1] && !CONTINUES_DOCUMENT.test(text)) this.release();
    if (this.state.held.length === 0 && !mayOpenDocument(text)) {
      this.handlers.onText(text, cut);
      return;
    }
    this.state.held.push([text, cut]);
    this.state.heldChars += text.length + 1;
    const isOneLine = this.state.held.length === 1 || previous?.[1] === true;
    const mayClose = !cut && (isOneLine ? /[\]}]\s*$/ : /^[\]}]\s*$/).test(text);
    if (mayClose || this.cannotBeResponse()) this.release();
  }

  get heldChars(): number {
    return this.state.heldChars;
  }

  private cannotBeResponse(): boolean {
    const { held, heldChars } = this.state;
    if (held.length === MOST_LINES_BEFORE_LOGS) return !held.some(([text]) => text.includes('"logs"'));
    return heldChars > LIMITS.jsonDocumentChars || held.length > MOST_LINES;
  }

  /** Passes on the held lines: as API responses if they parse as such, and otherwise as plain lines. */
  release(): void {
    const { held } = this.state;
    if (held.length === 0) return;
    Object.assign(this.state, { held: [], heldChars: 0 });
    this.masked = [];
    const document = documentIn(held);
    const responses = (Array.isArray(document) ? document : [document]).map(responseOf);
    if (responses.length > 0 && responses.every((response) => response !== null)) {
      responses.forEach(this.handlers.onResponse);
    } else {
      for (const [text, cut] of held) this.handlers.onText(text, cut);
    }
  }
}

/** Masks one line of indented JSON, and keeps it valid JSON. The line before may hold the secret's name. */
function maskJsonLine(text: string, before: string): string {
  const context = /"name": ?"[\w-]{1,200}",$/.exec(before.slice(-220).trimEnd())?.[0] ?? '';
  return maskSecrets(context + text)
    .slice(context.length)
    .replace(/(?<=[^\\]": ?)\[masked\]/g, '"$&"');
}

function documentIn(held: ApiResponseState['held']): Json | undefined {
  if (held.at(-1)?.[1] === true) return undefined;
  const json = held.map(([text, cut]) => (cut ? text : `${text}\n`)).join('');
  if (!json.includes('"logs"') || !isWithinLimits(json)) return undefined;
  // Cutting records out by hand leaves a comma behind.
  return tryParseJson(json) ?? tryParseJson(json.replace(/,(?=[ \t\r]*\n\s*[\]}])/g, ''));
}

/** Whether JSON is so shallow that walking it fits the stack, and has so few values that it fits the memory. */
function isWithinLimits(json: string): boolean {
  let [depth, values, isInString] = [0, 0, false];
  for (let at = 0; at < json.length && depth <= MOST_DEPTH && values <= MOST_VALUES; at++) {
    const character = json[at];
    if (character === '\\') at++;
    else if (character === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (character === ']' || character === '}') depth--;
    else if (character === ',') values++;
    else if (character === '[' || character === '{') [depth, values] = [depth + 1, values + 1];
  }
  return depth <= MOST_DEPTH && values <= MOST_VALUES;
}

function mayOpenDocument(text: string): boolean {
  return (text.startsWith('{') || text.startsWith('[')) && OPENS_DOCUMENT.test(text);
}

function responseOf(document: Json | undefined): ApiResponse | null {
  if (!isJsonObject(document)) return null;
  const { logs, ...fields } = document;
  if (!Array.isArray(logs)) return null;
  const lines = logs.map((record): Line => {
    if (typeof record === 'string') return { text: record, time: null };
    return fromJsonLogger({ text: JSON.stringify(record), time: null });
  });
  const masked = JSON.parse(JSON.stringify(fields), function (this: JsonObject, key, value: Json) {
    const name = key === 'value' && typeof this.name === 'string' ? this.name : key;
    return typeof value === 'string' ? maskField(name, value) : value;
  }) as JsonObject;
  return { fields: masked, lines };
}
