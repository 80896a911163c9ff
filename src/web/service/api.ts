import { type Parameters, queryOf } from '../route.js';
import { setClock } from './clock.js';
import { askForToken, tokenFor } from './tokens.js';

export interface Listing<Item> {
  items: Item[];
  next: string | null;
}

export class ApiError extends Error {
  constructor(
    message: string,
    /** Null where there was no answer. */
    readonly status: number | null,
    readonly nearMatches: string[] = [],
  ) {
    super(message);
  }
}

export function isNotFound(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status === 404;
}

interface Refusal {
  message?: string;
  token?: string;
  near_matches?: string[];
}

/** Asks for a token when the service wants one. URLs are relative, so the web UI works under any path. */
export async function request(
  method: 'GET' | 'POST' | 'DELETE',
  path: string,
  options: Pick<RequestInit, 'body' | 'signal'> = {},
): Promise<Response> {
  const purpose = method === 'GET' ? 'read' : 'write';
  for (;;) {
    const token = tokenFor(purpose);
    const headers: HeadersInit = token === null ? {} : { Authorization: `Bearer ${token}` };
    const response = await fetch(`api/v1/${path}`, { ...options, method, headers, cache: 'no-store' }).catch(
      () => {
        throw new ApiError('The service does not answer. Check that it is running and can be reached.', null);
      },
    );
    setClock(response.headers.get('Date'));
    if (response.ok) return response;

    const refusal = (await response.json().catch(() => ({}))) as Refusal;
    if (refusal.token === undefined) {
      const message = refusal.message ?? `The service, or a proxy before it, answered ${response.status}.`;
      throw new ApiError(message, response.status, refusal.near_matches);
    }
    if (!(await askForToken(purpose, token)))
      throw new ApiError(
        `This needs the service's ${purpose} token. Try again to enter it.`,
        response.status,
      );
  }
}

export async function get<Answer>(
  path: string,
  parameters: Parameters,
  signal?: AbortSignal,
): Promise<Answer> {
  return (await request('GET', path + queryOf(parameters), { signal })).json() as Promise<Answer>;
}

export async function post<Answer>(path: string, body: Blob | object): Promise<Answer> {
  const response = await request('POST', path, { body: body instanceof Blob ? body : JSON.stringify(body) });
  return response.json() as Promise<Answer>;
}

export function timelinePath(name: string): string {
  return `submissions/${encodeURIComponent(name)}/timeline`;
}
