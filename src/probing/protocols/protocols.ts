import { isJsonObject, type Json, type JsonObject, numberOrNull } from '../../core/model/json.js';
import { filledTemplate } from '../body-template.js';
import type { Target } from '../probes.js';

/** What one reply, or one event of a stream, holds. */
export interface Content {
  /** The text of each choice, by its index. Null if the reply has no text field. */
  texts: Map<number, string> | null;
  input_tokens: number | null;
  output_tokens: number | null;
}

export interface Dialect {
  body: (prompt: string) => object;
  read: (document: Json) => Content;
  /** For messages: what a healthy reply has. */
  expects: string;
  /** Whether a stream must end with `[DONE]`. */
  hasEndMarker?: true;
}

export const NO_COUNTS = { input_tokens: null, output_tokens: null };

export function dialectOf(target: Target): Dialect {
  const { template, reply_path: path } = target;
  const dialect = DIALECTS[target.protocol](target);
  return {
    ...dialect,
    ...(template !== null && { body: (prompt) => filledTemplate(target, prompt) as object }),
    ...(path !== null && {
      expects: path,
      read: (document) => ({ ...dialect.read(document), texts: textsOf(valueAt(document, path)) }),
    }),
  };
}

const DIALECTS: Record<Target['protocol'], (target: Target) => Dialect> = {
  openai: (target) => openAi(target, (prompt) => ({ prompt })),
  'openai-chat': (target) => openAi(target, (content) => ({ messages: [{ role: 'user', content }] })),

  'kserve-v1': (target) => ({
    body: (prompt) => ({ instances: [prompt], parameters: parametersOf(target) }),
    read: (document) => ({ ...NO_COUNTS, texts: textsOf(valueAt(document, 'predictions')) }),
    expects: 'predictions',
  }),

  'kserve-v2': (target) => {
    // Its parameters cannot be lists.
    const parameters = { ...parametersOf(target), stop: target.generation.stop[0] };
    const generates = /\/generate(?:_stream)?\/?$/.test(new URL(target.url).pathname);
    return {
      body: (text_input) =>
        generates
          ? { text_input, parameters: { ...parameters, stream: target.stream } }
          : {
              inputs: [{ name: 'text_input', shape: [1], datatype: 'BYTES', data: [text_input] }],
              parameters,
            },
      read: (document) => ({
        ...NO_COUNTS,
        texts: textsOf(valueAt(document, 'text_output') ?? valueAt(document, 'outputs.0.data')),
      }),
      expects: generates ? 'text_output' : 'outputs',
    };
  },

  flywheel: (target) => ({
    body: (text) => ({
      text,
      ...parametersOf(target),
      n: undefined,
      num_samples: target.generation.n,
      max_input_tokens: target.generation.max_input_tokens ?? undefined,
    }),
    read: (document) => {
      const responses = objectsAt(document, 'responses');
      const counts = responses.map((response) => numberOrNull(response.generated_tokens) ?? NaN);
      return {
        texts: textsOf(responses.flatMap(({ text }) => (typeof text === 'string' ? text : []))),
        input_tokens: numberOrNull(valueAt(document, 'prompt_tokens')),
        output_tokens: counts.length === 0 ? null : numberOrNull(counts.reduce((a, b) => a + b)),
      };
    },
    expects: 'responses',
  }),

  custom: () => ({
    body: (prompt) => ({ prompt }),
    read: (document) => ({ ...usageIn(document), texts: new Map([[0, JSON.stringify(document)]]) }),
    expects: 'JSON',
  }),
};

function parametersOf({ generation: { max_tokens, n, stop, ignore_eos, sampling } }: Target): JsonObject {
  return {
    max_tokens,
    ...sampling,
    ...(n > 1 && { n }),
    ...(stop.length > 0 && { stop }),
    ...(ignore_eos && { ignore_eos }),
  };
}

function openAi(target: Target, input: (prompt: string) => object): Dialect {
  const streaming = target.stream && { stream: true, stream_options: { include_usage: true } };
  return {
    body: (prompt) => ({
      model: target.generation.model ?? undefined,
      ...input(prompt),
      ...parametersOf(target),
      ...streaming,
    }),
    read: (document) => {
      const texts = objectsAt(document, 'choices').flatMap((choice, at): [number, string][] => {
        const said = choice.text ?? choice.delta ?? choice.message;
        if (typeof said !== 'string' && !isJsonObject(said)) return [];
        const parts = isJsonObject(said) ? [said.content, said.reasoning_content, said.reasoning] : [said];
        const text = parts.filter((part) => typeof part === 'string').join('');
        return [[numberOrNull(choice.index) ?? at, text]];
      });
      return { ...usageIn(document), texts: texts.length === 0 ? null : new Map(texts) };
    },
    expects: 'choices',
    hasEndMarker: true,
  };
}

function usageIn(document: Json): Omit<Content, 'texts'> {
  return {
    input_tokens: numberOrNull(valueAt(document, 'usage.prompt_tokens')),
    output_tokens: numberOrNull(valueAt(document, 'usage.completion_tokens')),
  };
}

/** The error that a reply reports, in any of the formats that servers use. Null if it reports none. */
export function errorIn(document: Json | undefined): string | null {
  if (!isJsonObject(document)) return null;
  const parts = [document.choices, document.responses, document.predictions].flat().filter(isJsonObject);
  for (const { error, object, finish_reason: reason, message } of [document, ...parts]) {
    if (object === 'error') return textOf(message ?? 'error');
    if (error && (typeof error !== 'object' || Object.keys(error).length > 0))
      return textOf(valueAt(error, 'message') ?? error);
    if (reason === 'error' || reason === 'abort') return `finish_reason is ${reason}`;
  }
  return null;
}

function valueAt(document: Json, path: string): Json {
  return path
    .split(/[.[\]]+/)
    .filter((step) => step !== '')
    .reduce<Json>(
      (value, step) =>
        typeof value === 'object' && value !== null && Object.hasOwn(value, step)
          ? ((value as JsonObject)[step] ?? null)
          : null,
      document,
    );
}

function objectsAt(document: Json, path: string): JsonObject[] {
  const list = valueAt(document, path);
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

/** An empty text is a reply, as after a stop word. An empty list is none. */
function textsOf(value: Json): Content['texts'] {
  const texts = [value].flat().flatMap((each) => (each === null ? [] : textOf(each)));
  return texts.length === 0 ? null : new Map(texts.entries());
}

function textOf(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
