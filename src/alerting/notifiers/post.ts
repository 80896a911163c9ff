import { codeOf, messageOf } from '../../core/model/errors.js';
import { MINUTE, SECOND } from '../../core/model/units.js';
import { VERSION } from '../../core/model/version.js';
import { basicAuthorization, credentialsFor } from '../../runtime/credentials.js';
import { DeliveryError } from './notifier.js';

const TIMEOUT_MS = 10 * SECOND;
const LONGEST_RETRY_AFTER_MS = 5 * MINUTE;
/** These statuses mean a busy receiver or wrong credentials, so the same alert may be accepted later. */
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
  // Node 20 lets a timeout be garbage-collected if only `AbortSignal.any` holds it. The `catch` below keeps this one.
  const deadline = AbortSignal.timeout(TIMEOUT_MS);

  let response: Response;
  try {
    response = await fetch(address, {
      method: 'POST',
      body,
      redirect: 'manual',
      signal: AbortSignal.any([stop, deadline]),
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
    const why = deadline.aborted ? 'it did not answer in time' : (codeOf(cause) ?? messageOf(cause));
    throw new DeliveryError(`Cannot reach the notifier ${name} at ${host}: ${why}.`, false);
  }
  if (response.ok) return;
  const { status } = response;
  const retryAfterMs =
    Math.min(Number(response.headers.get('retry-after')) * SECOND, LONGEST_RETRY_AFTER_MS) || null;
  throw new DeliveryError(
    `The notifier ${name} at ${host} answered ${status}.`,
    status < 500 && !NOT_REFUSALS.includes(status),
    retryAfterMs,
  );
}
