import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import { HttpException } from '@nestjs/common';
import { StagewatchError } from '../core/model/errors.js';
import type { Settings } from './settings/schema.js';

export type AccessSettings = Pick<
  Settings,
  'host' | 'public_url' | 'read_token' | 'write_token' | 'allow_unauthenticated' | 'read_only'
>;

export interface Asking {
  method: string;
  /** The route's pattern; undefined where none matches. */
  route: string | undefined;
  headers: IncomingHttpHeaders;
}

/** These say nothing of any log. */
const OPEN_ROUTES = /^\/(?:healthz|readyz|openapi\.json|assets\/.*)?$/;

function isLoopback(host: string): boolean {
  const name = host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
  return name === 'localhost' || name === '::1' || (isIPv4(name) && name.startsWith('127.'));
}

export function refuseOpenAddress({
  host,
  read_token,
  write_token,
  allow_unauthenticated,
}: AccessSettings): void {
  if (read_token !== undefined && read_token === write_token) {
    throw new StagewatchError('bad_input', 'read_token and write_token are the same. Give each its own.');
  }
  if (isLoopback(host) || allow_unauthenticated || (read_token ?? write_token) !== undefined) return;
  throw new StagewatchError(
    'bad_input',
    `Anyone who can reach ${host} could read and write logs. Set STAGEWATCH_READ_TOKEN and STAGEWATCH_WRITE_TOKEN, or give --allow-unauthenticated.`,
  );
}

/** Throws unless the request may go on. It runs before a body is read. */
export function checkAccess({ method, route, headers }: Asking, settings: AccessSettings): void {
  checkSite(headers, settings);
  const isRead = method === 'GET' || method === 'HEAD';
  if (isRead && route !== undefined && OPEN_ROUTES.test(route)) return;

  checkToken(isRead, headers, settings);
  if (!isRead && settings.read_only)
    throw new HttpException('This replica is read-only. Send it to a writer.', 405);
}

function checkToken(isRead: boolean, headers: IncomingHttpHeaders, settings: AccessSettings): void {
  const [purpose, token, other] = isRead
    ? ['read', settings.read_token, settings.write_token]
    : ['write', settings.write_token, settings.read_token];
  if (token === undefined) {
    // Whoever guards the reading does not mean writing to be open.
    const isOpen =
      other === undefined || settings.allow_unauthenticated || (isRead && isLoopback(settings.host));
    if (isOpen && (isRead || other === undefined)) return;
    throw new HttpException(`Nobody may ${purpose} here, since the service has no ${purpose}_token.`, 403);
  }
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  const [isRight, isTheOther] = [isSame(given, token), other !== undefined && isSame(given, other)];
  if (!isRight)
    throw new HttpException(
      { message: `This needs the ${purpose} token, as "Authorization: Bearer TOKEN".`, token: purpose },
      isTheOther ? 403 : 401,
    );
}

/** A web page can make a browser call a loopback address, under its own name or ours. */
function checkSite({ host = '', origin }: IncomingHttpHeaders, settings: AccessSettings): void {
  const parsed = (url: string): URL | null => (URL.canParse(url) ? new URL(url) : null);
  const [asked, ours] = [parsed(`http://${host}`), parsed(settings.public_url ?? '')];
  const isOurName =
    asked !== null &&
    asked.username === '' &&
    (isLoopback(asked.hostname) || asked.hostname === ours?.hostname);
  if (isLoopback(settings.host) && !isOurName)
    throw new HttpException('The Host header names another site. Behind a proxy, set public_url.', 403);
  if (origin === undefined || origin === ours?.origin || parsed(origin)?.host === host.toLowerCase()) return;
  throw new HttpException('The Origin header names another site. Behind a proxy, set public_url.', 403);
}

/** Hashed first, so that the time taken says nothing of the length either. */
function isSame(given: string, secret: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(given), hash(secret));
}
