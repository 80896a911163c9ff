import { isJsonObject, tryParseJson, type Json, type JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Line } from '../model/lines.js';
import { fromJsonLogger } from './envelopes.js';
import { maskSecrets } from './secrets.js';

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

const OPENS_DOCUMENT = /^(?:[[{]\s*$|\[?\{.*"logs": ?\[)/;
const CONTINUES_DOCUMENT = /^\s*(?:["[\]{}]|-?\d[\d.e+-]*,?\s*$|true|false|null|$)/;

/** Picks API responses, on one line or on many, out of a file's lines, and passes all else on. */
export class ApiResponseFinder {
  constructor(
    private readonly handlers: Handlers,
    readonly state: ApiResponseState = { held: [], heldChars: 0 },
  ) {}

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
    if (mayClose || this.state.heldChars > LIMITS.jsonDocumentChars) this.release();
  }

  /** Hands on what is held: as responses if it is any, and otherwise as the lines that it was. */
  release(): void {
    const { held } = this.state;
    if (held.length === 0) return;
    Object.assign(this.state, { held: [], heldChars: 0 });
    const json = held.map(([text, cut]) => (cut ? text : `${text}\n`)).join('');
    // Cutting records out by hand leaves a comma behind.
    const document = tryParseJson(json) ?? tryParseJson(json.replace(/,(?=\s*\n\s*[\]}])/g, ''));
    const responses = (Array.isArray(document) ? document : [document]).map(responseOf);
    if (responses.length > 0 && responses.every((response) => response !== null)) {
      responses.forEach(this.handlers.onResponse);
    } else {
      for (const [text, cut] of held) this.handlers.onText(text, cut);
    }
  }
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
  const masked = JSON.parse(JSON.stringify(fields), (_, value: Json) =>
    typeof value === 'string' ? maskSecrets(value) : value,
  ) as JsonObject;
  return { fields: masked, lines };
}
