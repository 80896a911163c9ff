import { codeOf, messageOf } from '../../core/model/errors.js';
import { VERSION } from '../../core/model/version.js';
import { basicAuthorization, credentialsFor } from '../../runtime/credentials.js';
import { DeliveryError } from './notifier.js';

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 300_000;
/** These say that the receiver is busy or that our credentials are wrong, and nothing against the alert. */
const NOT_REFUSALS = [401, 408, 425, 429];

export interface Target {
  name: string;
  url: string;
}

/** Messages name the notifier and its host only, since the rest of its URL may be a secret. */
export async function postJson(
  { name, url }: Target,
  body: string,
  headers: Record<string, string>,
  stop: AbortSignal,
): Promise<void> {
  const address = new URL(url);
  const { host } = address;
  [address.username, address.password] = ['', ''];
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('it did not answer in time')), TIMEOUT_MS);
  const abort = (): void => timeout.abort();
  stop.addEventListener('abort', abort);

  let response: Response;
  try {
    response = await fetch(address, {
      method: 'POST',
      body,
      redirect: 'manual',
      signal: timeout.signal,
      headers: {
        'content-type': 'application/json',
        'user-agent': `stagewatch/${VERSION}`,
        ...basicAuthorization(credentialsFor(url)),
        ...headers,
      },
    });
    await response.body?.cancel();
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    throw new DeliveryError(
      `Cannot reach the notifier ${name} at ${host}: ${codeOf(cause) ?? messageOf(cause)}.`,
      false,
    );
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
  if (response.ok) return;
  const { status } = response;
  const retryAfterMs =
    Math.min(Number(response.headers.get('retry-after')) * 1000, LONGEST_RETRY_AFTER_MS) || null;
  throw new DeliveryError(
    `The notifier ${name} at ${host} answered ${status}.`,
    status < 500 && !NOT_REFUSALS.includes(status),
    retryAfterMs,
  );
}
