import type { Filter, Store } from '../storage/store.js';

const VERSION = /-v\d+$/;

/**
 * A pod's log names the model only once its job has succeeded. So a submission without a model also passes the `model`
 * filter if it is another version of one that passes, or if it failed and has the text in its own name.
 */
export async function withVersions<Own extends Filter>(store: Store, filter: Own): Promise<Own> {
  const { model } = filter;
  if (model === undefined) return filter;
  const [known, unknown, failed] = await Promise.all([
    store.submissionKeys({ model }),
    store.submissionKeys({ hasNoModel: true }),
    store.submissionKeys({ hasNoModel: true, result: 'failed' }),
  ]);
  const stems = new Set(known.map((key) => key.replace(VERSION, '')));
  const dashed = (text: string): string => text.toLowerCase().replace(/[/_.]/g, '-');
  const versions = [
    ...unknown.filter((key) => stems.has(key.replace(VERSION, ''))),
    ...failed.filter((key) => dashed(key).includes(dashed(model))),
  ];
  return { ...filter, versions };
}
