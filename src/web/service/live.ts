import { createParser } from 'eventsource-parser';
import { useEffect } from 'preact/hooks';
import { SECOND } from '../../core/model/units.js';
import type { Topic } from '../../query/insight-schemas.js';
import { queryOf } from '../route.js';
import { Shared } from '../shared.js';
import { request } from './api.js';

const RETRY_MS = 2000;
/** Three missed heartbeats. */
const SILENCE_MS = 45 * SECOND;

/** The latest topic that the service said has changed. */
export const news = new Shared<Topic | null>(null);
export const connection = new Shared<'connecting' | 'live' | 'offline'>('connecting');

/** Keeps one event stream open. A hidden tab gives its own up, since a browser has only six connections to a host. */
export function useLiveStream(submission: string | undefined): void {
  useEffect(() => {
    let stop = new AbortController();
    const restart = (): void => {
      stop.abort();
      stop = new AbortController();
      if (!document.hidden) void follow(submission, stop.signal);
    };
    restart();
    document.addEventListener('visibilitychange', restart);
    return () => {
      stop.abort();
      document.removeEventListener('visibilitychange', restart);
    };
  }, [submission]);
}

async function follow(submission: string | undefined, stop: AbortSignal): Promise<void> {
  const isStopped = (): boolean => stop.aborted;
  while (!isStopped()) {
    await listen(submission, stop).catch(() => undefined);
    if (isStopped()) return;
    connection.set('offline');
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** EventSource cannot send a token. */
async function listen(submission: string | undefined, stop: AbortSignal): Promise<void> {
  const { body } = await request('GET', `changes${queryOf({ submission })}`, { signal: stop });
  if (body === null) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const parser = createParser({
    onEvent: ({ event, data }) => {
      connection.set('live');
      if (event === 'change') news.set(data as Topic);
    },
  });
  for (;;) {
    const watchdog = setTimeout(() => void reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    parser.feed(value);
  }
}
