import { Client, type ClientOptions, errors, type estypes, Transport } from '@elastic/elasticsearch';
import { messageOf, StagewatchError } from '../../core/model/errors.js';
import { MINUTE, SECOND } from '../../core/model/units.js';
import { credentialsFor } from '../../runtime/credentials.js';

export interface ElasticsearchOptions {
  url: string;
  indexPrefix: string;
  apiKey?: string | undefined;
  username?: string | undefined;
  password?: string | undefined;
  /** PEM text. */
  ca?: string | undefined;
}

const REQUEST_TIMEOUT_MS = 30 * SECOND;
const GREETING_TIMEOUT_MS = 5 * SECOND;
/** No request can wait longer than its connection's limit, whatever it asks for. */
const LONGEST_TIMEOUT_MS = 10 * MINUTE;

/** A delete by query goes on after a gateway has given up on it, so it is not sent again. */
export const LONG_DELETE = { requestTimeout: LONGEST_TIMEOUT_MS, maxRetries: 0 };

const CONNECTIONS = {
  // The client would keep an idle connection for 10 minutes, and load balancers drop one sooner, some without a word.
  keepAliveTimeout: 4 * SECOND,
  keepAliveMaxTimeout: 4 * SECOND,
  connectTimeout: GREETING_TIMEOUT_MS,
  bodyTimeout: REQUEST_TIMEOUT_MS,
};

type TransportOptions = ConstructorParameters<typeof Transport>[0];

/** A request can cross a proxy's closing of its connection, so it is sent again. A person may be waiting, so there is no pause. */
class RetryingTransport extends Transport {
  constructor(options: TransportOptions) {
    super({ ...options, requestTimeout: REQUEST_TIMEOUT_MS, maxRetries: 2, retryBackoff: () => 0 });
  }
}

/** The official client refuses a server without Elastic's product header, and sends media types that only Elastic knows. */
class PlainTransport extends RetryingTransport {
  constructor(options: TransportOptions) {
    const vendoredHeaders = {
      jsonContentType: 'application/json',
      ndjsonContentType: 'application/x-ndjson',
      accept: 'application/json,text/plain',
    };
    super({ ...options, productCheck: undefined, vendoredHeaders });
  }
}

/** The address without its credentials. */
export function locationOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/$/, '');
}

/** A client for whichever of Elasticsearch and OpenSearch answers at the address. */
export async function connect(server: ElasticsearchOptions): Promise<Client> {
  const { url, apiKey, username, password, ca } = server;
  const options: ClientOptions = {
    node: locationOf(url),
    auth: apiKey === undefined ? credentialsFor(url, { username, password }) : { apiKey },
    tls: ca === undefined ? undefined : { ca },
    agent: CONNECTIONS,
    requestTimeout: LONGEST_TIMEOUT_MS,
  };

  const plain = new Client({ ...options, Transport: PlainTransport });
  try {
    const { version } = (await plain.info({}, { requestTimeout: GREETING_TIMEOUT_MS })) as {
      version?: { distribution?: string };
    };
    if (version === undefined) {
      throw new StagewatchError(
        'unavailable',
        `${locationOf(url)} answers, but not as Elasticsearch does. Check --elasticsearch.`,
      );
    }
    if (version.distribution === 'opensearch') return plain;
  } catch (error) {
    await plain.close();
    throw error;
  }
  await plain.close();
  return new Client({ ...options, Transport: RetryingTransport });
}

export function statusOf(error: unknown): number | null {
  return error instanceof errors.ResponseError ? (error.statusCode ?? null) : null;
}

const FIXES: [reason: RegExp, fix: string][] = [
  [/this action would add/, 'Raise cluster.max_shards_per_node, add a data node, or delete old indices.'],
  [
    /pipeline with id .* does not exist/,
    "Create that ingest pipeline, or take it out of the index's settings.",
  ],
];

/** What to do about a refusal that the server's own set-up causes; null for any other. */
export function fixFor(reason: string): string | null {
  return FIXES.find(([pattern]) => pattern.test(reason))?.[1] ?? null;
}

/** The server's error about one index, as one that names it and the fix. */
export function indexError(
  { type, reason, index }: estypes.ErrorCause,
  name = String(index),
): StagewatchError {
  const faults: Record<string, string> = {
    index_closed_exception: `is closed. Open it with POST /${name}/_open.`,
    index_not_found_exception: 'is missing. `stagewatch doctor` says how to get it back.',
  };
  const fault =
    faults[type] ?? `cannot be read (${type}): ${reason ?? 'no reason given'}. Check the server's health.`;
  return new StagewatchError('unavailable', `The index ${name} ${fault}`);
}

/** The client's error, as one that names the cause and the fix. */
export function explained(cause: unknown, location: string): unknown {
  if (!(cause instanceof errors.ElasticsearchClientError)) return cause;
  const status = statusOf(cause);
  const detail = messageOf(cause).slice(0, 300);
  const unavailable = (text: string): StagewatchError => new StagewatchError('unavailable', text, { cause });
  const { error } = (cause instanceof errors.ResponseError ? (cause.body ?? {}) : {}) as {
    error?: estypes.ErrorCause;
  };
  if (error?.type === 'index_closed_exception' || error?.type === 'index_not_found_exception')
    return indexError(error);
  if (status === 401) {
    const fix = 'Set STAGEWATCH_ELASTICSEARCH_API_KEY, or STAGEWATCH_ELASTICSEARCH_USERNAME and _PASSWORD.';
    return unavailable(`Elasticsearch at ${location} refused the credentials (401). ${fix}`);
  }
  if (status === 403 && error?.type !== 'cluster_block_exception')
    return unavailable(
      `Elasticsearch at ${location} denied access (403): ${detail}. Grant the privileges in docs/operating.md.`,
    );
  if (status !== null)
    return unavailable(
      `Elasticsearch at ${location} answered ${status}: ${detail}. ${fixFor(detail) ?? 'Check its health and --elasticsearch.'}`,
    );
  const fix = /certificate|self.signed/i.test(detail)
    ? 'Name its CA with --elasticsearch-ca-file.'
    : 'Check that it is running, and check --elasticsearch.';
  return unavailable(`Cannot reach Elasticsearch at ${location}: ${detail}. ${fix}`);
}
