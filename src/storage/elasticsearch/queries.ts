import type { estypes } from '@elastic/elasticsearch';
import { UNDECIDED } from '../../core/model/alert-subjects.js';
import { FILTER_DIMENSIONS, UNKNOWN } from '../../core/model/dimensions.js';
import type { RecordFilter } from '../../core/model/records.js';
import { type SearchWord, searchWords } from '../search-words.js';
import type { EventFilter, Filter, StageFilter } from '../store.js';
import { fieldOf } from './indices.js';

export type Query = estypes.QueryDslQueryContainer;

export const SORT_TIME = 'stagewatch.sort_time';
/** Below the limit on the terms of one query. */
const TERMS_PER_QUERY = 50_000;
const MOST_SEARCH_WORDS = 8;

export function allOf(...queries: (Query | false)[]): Query {
  return { bool: { filter: queries.filter((query) => query !== false) } };
}

export function anyOf(...should: Query[]): Query {
  return { bool: { should } };
}

function term(field: string, value: string | undefined): Query | false {
  return value !== undefined && { term: { [field]: value } };
}

function containing(field: string, text: string): Query {
  return { wildcard: { [field]: { value: `*${text.replace(/[\\*?]/g, '\\$&')}*`, case_insensitive: true } } };
}

function inPeriod({ since, until }: Filter): Query | false {
  return (
    (since ?? until) !== undefined && {
      range: { '@timestamp': { gte: since, lt: until, format: 'epoch_millis' } },
    }
  );
}

function ofSubmissions(keys: string[] | undefined): Query | false {
  if (keys === undefined) return false;
  const parts = Array.from({ length: Math.ceil(keys.length / TERMS_PER_QUERY) || 1 }, (_, part) => ({
    terms: { 'submission.key': keys.slice(part * TERMS_PER_QUERY, (part + 1) * TERMS_PER_QUERY) },
  }));
  return anyOf(...parts);
}

/** What is not known is stored as a word, which a search must not find. */
function known(field: string, text: string): Query {
  return { bool: { filter: containing(field, text), must_not: { term: { [field]: UNKNOWN } } } };
}

function found(word: SearchWord): Query {
  return anyOf(
    known('submission.key', word.key),
    known('submission.developer', word.text),
    known('submission.model', word.text),
  );
}

/** `stageField` holds the stage's name, or the names of a submission's stages. */
export function factQuery(filter: StageFilter & Filter, stageField: string, keys?: string[]): Query {
  const { developer, model, versions = [], status, stage, search, outcome, least_s } = filter;
  return allOf(
    inPeriod(filter),
    developer !== undefined && {
      term: { 'submission.developer': { value: developer, case_insensitive: true } },
    },
    model !== undefined && anyOf(known('submission.model', model), allOf(ofSubmissions(versions))),
    term('submission.model', filter.hasNoModel && UNKNOWN),
    ...(['result', 'cause', 'owner', 'service'] as const).map((name) =>
      term(`stagewatch.${name}`, filter[name]),
    ),
    term('submission.status', status),
    term(stageField, stage),
    ...searchWords(search).map(found),
    ofSubmissions(keys),
    term('stagewatch.outcome', outcome),
    least_s !== undefined && { range: { 'stagewatch.duration_s': { gte: least_s } } },
    ...FILTER_DIMENSIONS.map((name) => term(fieldOf(name), filter[name])),
  );
}

export function recordQuery(filter: RecordFilter): Query {
  const { submissions, orUndecided = false, name, state } = filter;
  const own = ofSubmissions(submissions);
  return allOf(
    inPeriod(filter),
    // An alert's candidates are not indexed, but its summary is.
    own && orUndecided ? anyOf(own, { match_phrase: { message: UNDECIDED } }) : own,
    term('stagewatch.name', name),
    term('stagewatch.state', state),
  );
}

/** Finds every event that may match. The index knows words, not text, so `holdsText` checks each one. */
export function eventQuery(filter: EventFilter): Query {
  const { submissions, kind, stage, id, stream, search = '' } = filter;
  const words = search.match(/[a-z0-9]{1,40}/gi) ?? [];
  return allOf(
    inPeriod(filter),
    ofSubmissions(submissions),
    term('event.action', kind),
    term('event.id', id),
    filter.storedAfter !== undefined && {
      range: { 'event.ingested': { gt: filter.storedAfter, format: 'epoch_millis' } },
    },
    term('stagewatch.stream', stream),
    term('stage.name', stage),
    ...words.slice(0, MOST_SEARCH_WORDS).map((word) => containing('message', word.toLowerCase())),
  );
}

export function holdsText(message: string, search: string | undefined): boolean {
  const folded = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  return search === undefined || folded(message).includes(folded(search));
}
