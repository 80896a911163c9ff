import type { PodIdentity } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import type { Entry, Line, Origin, Place } from '../model/lines.js';
import { jobOfPod } from '../model/names.js';
import { ApiResponseFinder, type ApiResponse, type ApiResponseState } from '../parse/api-responses.js';
import { entriesOf } from '../parse/entries.js';
import { Envelopes, type EnvelopeState } from '../parse/envelopes.js';
import { Placer, type PlacerState } from '../parse/placer.js';
import { StreamReader, type Reading, type StreamState } from './stream-reader.js';

interface ChannelState {
  origin: Origin;
  placer: PlacerState;
  stream: StreamState | null;
  afterBlank: boolean;
}

export interface DocumentState {
  responses: ApiResponseState;
  envelopes: EnvelopeState;
  channels: [name: string, state: ChannelState][];
}

/** Reads text as people save it: pages, API responses, and the lines of one pod or many, in any wrapping. */
export class DocumentReader {
  private readonly responses: ApiResponseFinder;
  private readonly envelopes: Envelopes;
  private readonly channels: Map<string, Channel>;

  constructor(
    private readonly reading: Reading,
    saved?: DocumentState,
  ) {
    this.envelopes = new Envelopes(reading.grammar, saved?.envelopes);
    this.responses = new ApiResponseFinder(
      {
        onResponse: (response) => this.readResponse(response),
        onText: (text, cut) => this.readText(text, cut),
      },
      saved?.responses,
    );
    this.channels = new Map(
      saved?.channels.map(([name, state]) => [name, new Channel(name, state.origin, reading, state)]),
    );
  }

  /** Valid right after `publish`. */
  get state(): DocumentState {
    const channels = [...this.channels].map(([name, channel]): [string, ChannelState] => [
      name,
      channel.state,
    ]);
    return { responses: this.responses.state, envelopes: this.envelopes.state, channels };
  }

  push(text: string, cut: boolean): void {
    this.responses.push(text, cut);
  }

  /** A growing file has gone quiet: nothing may wait for a next line any longer. */
  idle(name: string, silentMs: number): void {
    for (const channel of this.channels.values()) channel.idle(name, silentMs);
  }

  publish(): void {
    for (const channel of this.channels.values()) channel.publish();
  }

  end(now: number): void {
    this.responses.release();
    for (const line of this.envelopes.end()) this.channelOf(undefined).push(line);
    for (const channel of this.channels.values()) channel.end(now);
  }

  private readText(text: string, cut: boolean): void {
    const line = this.envelopes.unwrap(text, cut);
    if (line !== null) this.channelOf(line.pod).push(line);
  }

  private readResponse(response: ApiResponse): void {
    const channel = new Channel('', {}, this.reading);
    channel.pushResponse(response);
    channel.end(0);
  }

  private channelOf(pod: PodIdentity | undefined): Channel {
    const name = pod === undefined ? '' : `${pod.namespace ?? ''}/${pod.name}/${pod.container ?? ''}`;
    const known = this.channels.get(name);
    if (known !== undefined) return known;
    if (this.channels.size > LIMITS.podsPerFile && pod !== undefined) return this.channelOf(undefined);
    const channel = new Channel(
      name,
      pod === undefined ? {} : { pod, job: jobOfPod(pod.name) ?? undefined },
      this.reading,
    );
    this.channels.set(name, channel);
    return channel;
  }
}

/** The lines of one writer within a document. Each page among them is a stream of its own. */
class Channel {
  private readonly placer: Placer;
  private reader: StreamReader | null;
  private afterBlank: boolean;

  constructor(
    name: string,
    private readonly origin: Origin,
    private readonly reading: Reading,
    saved?: ChannelState,
  ) {
    this.placer = new Placer((entry, place) => this.read(entry, place), name, saved?.placer);
    const stream = saved?.stream ?? null;
    this.reader = stream === null ? null : new StreamReader(stream.fold.stream, origin, reading, stream);
    this.afterBlank = saved?.afterBlank ?? false;
  }

  get state(): ChannelState {
    return {
      origin: this.origin,
      placer: this.placer.state,
      stream: this.reader?.state ?? null,
      afterBlank: this.afterBlank,
    };
  }

  push(line: Line): void {
    const entries = entriesOf(line, this.reading.grammar, this.afterBlank);
    this.afterBlank = entries.length === 0;
    for (const entry of entries) this.placer.push(entry);
  }

  pushResponse({ fields, lines }: ApiResponse): void {
    const text = JSON.stringify(fields);
    this.placer.pushResponseHeader(
      { text, body: text, statement: { kind: 'header', fields }, job: null, time: null },
      fields,
    );
    for (const line of lines) this.push(line);
  }

  idle(name: string, silentMs: number): void {
    this.placer.release(name);
    this.reader?.tick(silentMs);
  }

  publish(): void {
    this.reader?.publish();
  }

  end(now: number): void {
    this.placer.release();
    this.reader?.end({ type: 'end_of_copy', now });
  }

  private read(entry: Entry, { stream, position, opensPage }: Place): void {
    if (this.reader === null || opensPage === true) {
      this.reader?.end({ type: 'end_of_copy', now: 0 });
      this.reader = new StreamReader(stream, this.origin, this.reading);
    }
    this.reader.push(entry, position);
  }
}
