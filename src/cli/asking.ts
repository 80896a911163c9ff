import type * as z from 'zod';
import { loadSettings } from '../app/settings/load.js';
import { byName } from '../core/model/dimensions.js';
import { StagewatchError } from '../core/model/errors.js';
import { MOST_PER_LISTING } from '../query/inputs.js';
import type { Listing } from '../query/listing.js';
import { Queries } from '../query/queries.js';
import { systemClock } from '../runtime/clock.js';
import { openStore } from '../storage/open.js';
import { demoHint, hasOnlyDemoStore } from './demo-store.js';
import type { Flags } from './flags.js';
import { tell } from './output.js';

// What the commands that query the store share.

export async function withQueries(
  flags: Flags,
  ask: (queries: Queries, location: string) => Promise<void>,
): Promise<void> {
  const settings = loadSettings(flags, process.env);
  if (hasOnlyDemoStore(settings)) tell(demoHint(settings));
  const store = await openStore(settings, 'existing');
  try {
    await ask(new Queries(store, systemClock), store.location);
  } finally {
    await store.close();
  }
}

/** The pages of an answer, up to `--limit` items, or all with `--all`. Flags are checked as the routes' parameters are. */
export async function* listingsOf<Schema extends z.ZodObject, Item>(
  schema: Schema,
  flags: Flags,
  defaultLimit: number,
  ask: (query: z.infer<Schema>) => Promise<Listing<Item>>,
): AsyncGenerator<Item[]> {
  const given = valuesFor(schema, flags);
  let wanted = limitOf(flags, defaultLimit);
  let cursor: string | undefined;
  do {
    const page = await ask(checked(schema, { ...given, limit: Math.min(wanted, MOST_PER_LISTING), cursor }));
    yield page.items;
    wanted -= page.items.length;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined && wanted > 0);
  if (cursor !== undefined && flags.limit === undefined)
    tell(`Only the first ${defaultLimit} are shown. Use --limit or --all for more.`);
}

/** The flags that a query has a parameter for, by the parameters' names. */
export function valuesFor(schema: z.ZodObject, flags: Flags): Flags {
  return byName(
    Object.keys(schema.shape),
    (name) => flags[name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())],
  );
}

/** Refuses wrong values by their flags' names. */
export function checked<Schema extends z.ZodType>(schema: Schema, values: object): z.infer<Schema> {
  const result = schema.safeParse(values);
  if (result.success) return result.data;
  const faults = result.error.issues.map(
    ({ path, message }) => `--${String(path[0]).replaceAll('_', '-')}: ${message}`,
  );
  throw new StagewatchError('bad_input', `${faults.join('; ')}.`);
}

export async function collect<Item>(pages: AsyncIterable<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...page);
  return items;
}

export function limitOf(flags: Flags, defaultLimit: number): number {
  const limit = flags.all === true ? Infinity : Number(flags.limit ?? defaultLimit);
  if (limit >= 1 && Math.floor(limit) === limit) return limit;
  throw new StagewatchError(
    'bad_input',
    '--limit: expected a whole number above 0. For no limit, use --all.',
  );
}
