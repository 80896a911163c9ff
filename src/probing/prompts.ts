import { randomInt, randomUUID } from 'node:crypto';
import { type JsonObject, textOrNull } from '../core/model/json.js';
import { sum } from '../core/stats/percentiles.js';
import type { Prompting } from './probes.js';

/** Short and common, so that a tokenizer for English gives each one token. */
const WORDS =
  'the of and to in is it you that he was for on are as with his they at be this from have or by one had not but what all were when we there can an your which said if do will each how up out them then she many some so her him see time no make than been its who now my over did down only way find use may long day sun sea old new far red'.split(
    ' ',
  );
const BODIES = 32;
const MARK_TOKENS = 8;
const CHARS_PER_TOKEN = 4;

/** Gives prompts without end. A synthetic one opens with a random word, so that no prefix cache has seen it. */
export function promptsOf({ input_tokens, formatter, texts }: Prompting): () => string {
  if (texts !== null) {
    let turn = 0;
    return () => formatted(formatter, '', texts[turn++ % texts.length] ?? '');
  }
  const length = Math.max(1, input_tokens - MARK_TOKENS - tokensIn(formatted(formatter, '', '')));
  const hasMemory = textOrNull(formatter?.memory_template)?.includes('{memory}') === true;
  const memory = hasMemory ? Math.floor(length / 4) : 0;
  // Making a text takes as long as sending it, so texts are reused. Only the first word has to be new.
  const bodies = Array.from({ length: BODIES }, () =>
    formatted(formatter, words(memory), words(length - memory)),
  );
  return () => `${randomUUID().slice(-12)} ${bodies[randomInt(BODIES)] ?? ''}`;
}

export function estimatedTokens({ input_tokens, formatter, texts }: Prompting): number {
  if (texts === null) return input_tokens;
  return Math.round(sum(texts, (text) => tokensIn(formatted(formatter, '', text))) / texts.length);
}

function tokensIn(text: string): number {
  return Math.round(text.length / CHARS_PER_TOKEN);
}

function words(count: number): string {
  return Array.from({ length: count }, () => WORDS[Math.floor(Math.random() * WORDS.length)]).join(' ');
}

/** A conversation of one turn each, in a submission's own templates. */
function formatted(formatter: JsonObject | null, memory: string, message: string): string {
  if (formatter === null) return message;
  const part = (template: string, fallback: string, said: string = ''): string => {
    const values: Record<string, string> = { memory, message: said, bot_name: 'Bot', user_name: 'User' };
    return (textOrNull(formatter[`${template}_template`]) ?? fallback).replace(
      /\{(memory|prompt|message|bot_name|user_name)\}/g,
      (_, name: string) => values[name] ?? '',
    );
  };
  const turn = part('user', '{message}', message);
  return [
    part('memory', ''),
    part('prompt', ''),
    part('bot', '', 'Hello.'),
    turn.includes(message) ? turn : turn + message,
    part('response', ''),
  ].join('');
}
