import { keysMeantBy } from '../core/model/names.js';

export interface SearchWord {
  /** What to find in a developer's or a model's name. */
  text: string;
  /** What to find in a submission's key. The name of a job or a pod stands for its submission. */
  key: string;
}

/** Each word costs Elasticsearch three wildcard queries. */
const MOST_WORDS = 16;

/** A submission matches a search if it has every one of these. */
export function searchWords(search: string = ''): SearchWord[] {
  const words = search.match(/\S+/g) ?? [];
  return words
    .slice(0, MOST_WORDS)
    .map((text) => ({ text, key: keysMeantBy(text).findLast(Boolean) ?? text }));
}
