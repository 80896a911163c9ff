import type { PodIdentity } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { containerName, originOfPod } from '../model/pods.js';
import { joinMasked, maskSecrets } from '../parse/secrets.js';
import { type ApiResponse, ApiResponseFinder, type ApiResponseState } from '../unwrap/api-responses.js';
import { Envelopes, type EnvelopeState } from '../unwrap/envelopes.js';
import { partGluedPages } from '../unwrap/page-boundaries.js';
import type { LogRecord } from '../unwrap/records.js';
import { Channel, type ChannelChanges, type ChannelState } from './channel.js';
import type { Reading } from './stream-reader.js';

export interface DocumentState {
  responses: ApiResponseState;
  envelopes: EnvelopeState;
  channels: [name: string, state: ChannelState][];
  unended: string | null;
}

/** It lists the channels that have changed, with null for one that was dropped. */
export type DocumentChanges = Omit<DocumentState, 'channels'> & {
  channels: [name: string, changes: ChannelChanges | null][];
};

/** Reads text as people save it: pages, API responses, and the lines of one pod or many, in any wrapping. */
export class DocumentReader {
  private readonly responses: ApiResponseFinder;
  private readonly envelopes: Envelopes;
  private readonly channels: Map<string, Channel>;
  private latest: Channel | undefined;
  private latestText = '';
  /** The channels that were dropped since the last save. Null before the first. */
  private dropped: string[] | null = null;
  /** A last line without a newline that no form took. Its rest may still be written. */
  private unended: string | null;

  constructor(
    private readonly reading: Reading,
    saved?: DocumentState,
    /** The writer of the lines that name no pod themselves. */
    private readonly ownPod?: PodIdentity,
    private readonly salt: string = '',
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
      saved?.channels.map(([name, state]) => [name, new Channel(salt + name, state.origin, reading, state)]),
    );
    this.latest = this.channels.get('');
    this.unended = saved?.unended ?? null;
  }

  /** Valid right after `publish`. */
  get state(): DocumentState {
    return {
      responses: this.responses.saved,
      envelopes: this.envelopes.saved,
      channels: [...this.channels].map(([name, channel]) => [name, channel.state]),
      unended: this.unended,
    };
  }

  /** Valid right after `publish`. The first save must be whole. */
  save(isWhole: boolean): DocumentChanges {
    const dropped = isWhole ? [] : (this.dropped ?? []);
    const channels = dropped.map((name): [string, ChannelChanges | null] => [name, null]);
    this.dropped = [];
    for (const [name, channel] of this.channels) {
      if (isWhole || channel.isUnsaved) channels.push([name, channel.save(isWhole)]);
      channel.isUnsaved = false;
    }
    return { ...this.state, channels };
  }

  get writers(): Set<string> {
    return new Set(this.channels.keys());
  }

  get heldChars(): number {
    return this.responses.heldChars;
  }

  push(text: string, cut: boolean): void {
    const { unended } = this;
    this.unended = null;
    this.latestText = unended === null || text.trim() === '' ? text : joinMasked(unended, text);
    this.responses.push(this.latestText, cut);
  }

  /** The latest line had no newline. If its writer was only pausing, the line is read again with its rest. */
  expectRest(): void {
    const text = this.latestText;
    const isFragment =
      text.length < LIMITS.groupChars &&
      !text.includes('\r') &&
      this.heldChars === 0 &&
      this.reading.grammar.parse(text).statement.kind === 'unknown';
    this.unended = isFragment ? maskSecrets(text) : null;
  }

  /** A growing file has gone quiet: nothing may wait for a next line any longer. */
  idle(name: string, silentMs: number): void {
    // Where no time has passed, only the channels with new lines have anything to do.
    for (const channel of silentMs === 0 ? this.unsaved() : this.changeAll()) channel.idle(name, silentMs);
  }

  nextFile(name: string): void {
    this.unended = null;
    this.responses.release();
    for (const channel of this.changeAll()) channel.nextFile(name);
  }

  gap(name: string, reason: string, text: string, isSuspicion: boolean): void {
    this.unended = null;
    this.responses.release();
    if (this.channels.size === 0 && !isSuspicion) this.channelOf({});
    for (const channel of this.changeAll()) channel.gap(name, reason, text, isSuspicion);
  }

  publish(): void {
    for (const channel of this.unsaved()) channel.publish();
  }

  end(now: number): void {
    this.responses.release();
    for (const line of this.envelopes.end()) this.channelOf(line).push(line);
    for (const channel of this.changeAll()) channel.end(now);
  }

  private unsaved(): Channel[] {
    return [...this.channels.values()].filter(({ isUnsaved }) => isUnsaved);
  }

  private changeAll(): Iterable<Channel> {
    for (const channel of this.channels.values()) channel.isUnsaved = true;
    return this.channels.values();
  }

  private readText(text: string, cut: boolean): void {
    if (this.latest?.takesAsRedraw(text) === true) {
      this.latest.isUnsaved = true;
      return;
    }
    const parts = partGluedPages(text);
    if (parts !== null) {
      for (const part of parts) this.readText(part, cut);
      return;
    }
    const line = this.envelopes.unwrap(text, cut);
    if (line === null) return;
    this.latest = this.channelOf(line);
    this.latest.push(line);
  }

  private readResponse(response: ApiResponse): void {
    const channel = new Channel('', {}, this.reading);
    channel.pushResponse(response);
    channel.end(0);
  }

  private channelOf({ pod, writer = '' }: Pick<LogRecord, 'pod' | 'writer'>): Channel {
    const name = pod === undefined ? writer : containerName(pod);
    const known = this.channels.get(name);
    if (known !== undefined) known.isUnsaved = true;
    if (known !== undefined && known === this.latest) return known;
    const own = pod ?? this.ownPod;
    const channel =
      known ??
      new Channel(
        this.salt + name,
        own === undefined ? {} : originOfPod(own, this.reading.naming),
        this.reading,
      );
    // The map's order is that of the latest lines, so its first channel has been quiet longest.
    this.channels.delete(name);
    this.channels.set(name, channel);
    for (const [quietName, quiet] of this.channels.size > LIMITS.podsPerFile ? this.channels : []) {
      quiet.end(0);
      this.channels.delete(quietName);
      this.dropped?.push(quietName);
      break;
    }
    return channel;
  }
}
