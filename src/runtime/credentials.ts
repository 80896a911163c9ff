import { unescape } from 'node:querystring';

export interface Credentials {
  username: string;
  password: string;
}

/** Those that were given, or else those in the address. A stray `%` there is itself, and no error. */
export function credentialsFor(
  address: string | URL,
  given: { username?: string | undefined; password?: string | undefined } = {},
): Credentials | undefined {
  const url = new URL(address);
  const { username = unescape(url.username), password = unescape(url.password) } = given;
  return username + password === '' ? undefined : { username, password };
}

export function basicAuthorization(credentials: Credentials | undefined): Record<string, string> {
  if (credentials === undefined) return {};
  return {
    authorization: `Basic ${Buffer.from(`${credentials.username}:${credentials.password}`).toString('base64')}`,
  };
}
