import { createParser, type EventSourceParser, type ParseError } from 'eventsource-parser';
import { tryParseJson } from '../../core/model/json.js';
import type { FailureClass } from '../../core/model/measurements.js';
import type { Reply } from '../probes.js';
import { type Dialect, errorIn, NO_COUNTS } from './protocols.js';

/** Reads the body of one successful response, however it is cut into chunks: a JSON document, or a stream of them. */
export class ReplyReader {
  /** Once it is set, nothing that follows can make the reply healthy. */
  failure: Reply['failure'] = null;
  private readonly decoder = new TextDecoder();
  private events: EventSourceParser | null;
  private readonly choices = new Set<number>();
  private readonly counts: Pick<Reply, 'input_tokens' | 'output_tokens'> = { ...NO_COUNTS };
  private text = '';
  private hasBegun = false;
  private isDone = false;
  private hasEnded = false;

  constructor(
    private readonly dialect: Dialect,
    mayBeStream: boolean,
    private readonly onText: () => void,
  ) {
    this.events = mayBeStream
      ? createParser({
          onEvent: ({ event, data }) => this.takeEvent(event, data),
          onError: (stray) => this.takeStrayLine(stray),
        })
      : null;
  }

  push(bytes: Uint8Array): void {
    const text = this.decoder.decode(bytes, { stream: true });
    // A server that was asked for a stream may answer with one document, most often an error.
    if (!this.hasBegun && /^\s*[{[]/.test(text)) this.events = null;
    this.hasBegun ||= text.trim() !== '';
    if (this.events === null) this.text += text;
    else this.events.feed(text);
  }

  end(): Omit<Reply, 'status'> {
    this.hasEnded = true;
    if (this.events === null) this.take(this.text);
    else {
      this.events.feed('\n\n');
      if (this.dialect.hasEndMarker === true && !this.isDone)
        this.fail('cut', 'the stream ended without [DONE]');
    }
    if (this.choices.size === 0) this.fail('malformed', `the reply has no ${this.dialect.expects}`);
    return { failure: this.failure, ...this.counts, choices: this.choices.size };
  }

  private takeEvent(event: string | undefined, data: string): void {
    if (event === 'error') this.failWithError(errorIn(tryParseJson(data)) ?? data);
    else if (data.trim() === '[DONE]') this.isDone = true;
    else if (data.trim() !== '' && event !== 'ping') this.take(data);
    else if (this.hasEnded) this.failAsCut();
  }

  /** Some servers report an error in a non-standard field, or outside any event. */
  private takeStrayLine({ field = '', value = '', line = '' }: ParseError): void {
    const error = errorIn(tryParseJson(line));
    if (/^error$/i.test(field)) this.takeEvent('error', value);
    else if (error !== null) this.failWithError(error);
    else if (this.hasEnded) this.failAsCut();
    else if (line.trim() !== '' && !/^[\w-]+:/.test(line))
      this.fail('malformed', `the stream has a line that is no event: ${line}`);
  }

  private take(text: string): void {
    const document = tryParseJson(text);
    if (document === undefined) {
      if (this.hasEnded && this.events !== null) this.failAsCut();
      else this.fail('malformed', `the reply is not JSON: ${text.trim() || 'it is empty'}`);
      return;
    }
    const error = errorIn(document);
    if (error !== null) this.failWithError(error);
    const { texts, input_tokens, output_tokens } = this.dialect.read(document);
    for (const [index, piece] of texts ?? []) {
      this.choices.add(index);
      if (piece !== '' && this.events !== null) this.onText();
    }
    this.counts.input_tokens = input_tokens ?? this.counts.input_tokens;
    this.counts.output_tokens = output_tokens ?? this.counts.output_tokens;
  }

  private failAsCut(): void {
    this.fail('cut', 'the stream ended within an event');
  }

  private failWithError(error: string): void {
    this.fail('error_in_reply', `an error inside the reply: ${error}`);
  }

  private fail(kind: FailureClass, reason: string): void {
    this.failure ??= { class: kind, reason };
  }
}
