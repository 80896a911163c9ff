import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, estypes } from '@elastic/elasticsearch';
import { StagewatchError } from '../../core/model/errors.js';
import { type Batch, batchWith } from '../../core/model/observations.js';
import type { Refusal } from '../store.js';
import { fixFor, statusOf } from './connection.js';
import { documentId } from './indices.js';

export interface Operation {
  id: string;
  /** Its one or two lines of NDJSON. */
  lines: string;
  /** What it was made from, and is offered again if it is refused. */
  source: Partial<Batch>;
}

export function operation(
  source: Partial<Batch>,
  action: estypes.BulkOperationContainer,
  document?: object,
): Operation {
  const target = action.index ?? action.create ?? action.update ?? action.delete ?? {};
  const id = target._id ?? '';
  const _id = documentId(id);
  const line = JSON.stringify(_id === id ? action : { [Object.keys(action).join()]: { ...target, _id } });
  return { id, source, lines: document === undefined ? line : `${line}\n${JSON.stringify(document)}` };
}

export interface Settled {
  /** Ids of which the store has another version. */
  conflicts: Set<string>;
  refusals: Refusal[];
}

const REQUEST_CHARS = 4 * 1024 * 1024;
const RETRY_DELAYS_MS = [100, 400, 1500, 4000];
/** Types of error that say nothing against the record. */
const ABOUT_STORE = /index|validation/;

/** Sends operations and settles each one: the client's own bulk helper drops failed items silently. */
export async function sendBulk(client: Client, operations: Operation[]): Promise<Settled> {
  const settled: Settled = { conflicts: new Set(), refusals: [] };
  let request: Operation[] = [];
  let chars = 0;
  for (const [index, each] of operations.entries()) {
    request.push(each);
    if ((chars += each.lines.length) < REQUEST_CHARS && index < operations.length - 1) continue;
    await sendUntilSettled(client, request, settled, 0);
    [request, chars] = [[], 0];
  }
  return settled;
}

async function sendUntilSettled(
  client: Client,
  operations: Operation[],
  settled: Settled,
  attempt: number,
): Promise<void> {
  const refuse = ({ id, source }: Operation, reason: string): number =>
    settled.refusals.push({ id, reason, batch: batchWith(source) });
  let items: Pick<estypes.BulkResponseItem, 'status' | 'error'>[];
  try {
    items = await send(client, operations);
  } catch (error) {
    const [only] = operations;
    if (statusOf(error) === 429) items = operations.map(() => ({ status: 429 }));
    else if (statusOf(error) !== 413 || only === undefined) throw error;
    else {
      const half = Math.floor(operations.length / 2);
      if (half === 0) refuse(only, 'it is larger than the server accepts');
      else
        for (const part of [operations.slice(0, half), operations.slice(half)])
          await sendUntilSettled(client, part, settled, attempt);
      return;
    }
  }

  const again: Operation[] = [];
  let trouble = '';
  for (const [index, each] of operations.entries()) {
    const { status, error } = items[index] ?? { status: 500 };
    const reason = `${status} ${reasonOf(error)}`.trim();
    const isAboutStore = ABOUT_STORE.test(error?.type ?? '') || fixFor(reason) !== null;
    const isEvent = (each.source.events ?? each.source.amendments ?? each.source.corrections) !== undefined;
    if (status < 300 || (status === 404 && !isAboutStore)) continue;
    if (status === 409) settled.conflicts.add(each.id);
    else if (isEvent && isRetired(status, error)) refuse(each, reason);
    else if (status === 400 && !isAboutStore) refuse(each, reason);
    else {
      again.push(each);
      trouble = reason;
    }
  }
  if (again.length === 0) return;

  const delayMs = RETRY_DELAYS_MS[attempt];
  const fix = fixFor(trouble);
  if (delayMs === undefined || fix !== null) {
    throw new StagewatchError(
      'unavailable',
      `Elasticsearch keeps refusing writes (${trouble}). ${fix ?? 'Check its health, disk and our privileges.'}`,
    );
  }
  await sleep(delayMs);
  await sendUntilSettled(client, again, settled, attempt + 1);
}

/** Life cycles block or close old months for good, and a late line for one must not hold up the rest. A full disk's block is a 429. */
function isRetired(status: number, error: estypes.ErrorCause | undefined): boolean {
  const isBlocked = status === 403 && /^index \[.*\] blocked by/.test(error?.reason ?? '');
  return isBlocked || error?.type === 'index_closed_exception';
}

function reasonOf(error: estypes.ErrorCause | undefined): string {
  // The server's own reason for this one is the single word "closed".
  if (error?.type === 'index_closed_exception') return `index [${String(error.index)}] is closed`;
  return error?.reason ?? error?.type ?? '';
}

async function send(client: Client, operations: Operation[]): Promise<estypes.BulkResponseItem[]> {
  const response = await client.transport.request<estypes.BulkResponse>({
    method: 'POST',
    path: '/_bulk',
    querystring: { filter_path: 'items.*.status,items.*.error' },
    bulkBody: bodyOf(operations),
  });
  return response.items.flatMap((item) => Object.values(item));
}

/** Encoded one by one: the client would join them, and one character past Latin-1 then widens them all. */
function bodyOf(operations: Operation[]): Buffer {
  const body = Buffer.alloc(
    operations.reduce((bytes, { lines }) => bytes + Buffer.byteLength(lines) + 1, 0),
    '\n',
  );
  let at = 0;
  for (const { lines } of operations) at += body.write(lines, at) + 1;
  return body;
}
