import { compareText, groupBy } from '../model/collections.js';
import type { ObservationOf } from '../model/observations.js';
import { byTime, isObserved, type MergedFailure } from './merge-failures.js';

// A submission record keeps only its latest failed requests. Earlier ones are summed up in spans, so that counts stay true.

type Failure = ObservationOf<'request_failure'>;
type Span = ObservationOf<'failure_span'>;

/** One failed request, or several in a row. */
export type Failures = Pick<Span, 'first' | 'last' | 'count'>;

const MOST_SPANS_PER_STREAM = 20;
const MOST_SPANS = 200;

/** A line without a time counts from when it arrived. It is 0 where neither is known. */
export function secondsApart(a: Failure, b: Failure): number {
  const msOf = ({ failure, arrived_ms }: Failure): number =>
    Date.parse(failure.time ?? '') || (arrived_ms ?? NaN);
  return (msOf(b) - msOf(a)) / 1000 || 0;
}

/** A stream's ids are in the order of its lines. */
export function includesLine({ first, last }: Failures, id: string): boolean {
  return first.id <= id && id <= last.id;
}

/** Adds lines to spans. One that a span already has is not counted again. Spans part at the longest pauses, as bursts do. */
export function withLines(spans: Span[], lines: Failure[]): Span[] {
  const fresh = lines.filter(({ id }) => !spans.some((span) => includesLine(span, id)));
  const all = [...spans, ...fresh.map((line) => spanOf(line, line, 1))];
  const joined = [...groupBy(all, ({ stream }) => stream).values()]
    .flatMap(joinAtShortPauses)
    .sort((a, b) => byTime(a.last, b.last));
  const oldest = joined.splice(0, joined.length - MOST_SPANS + 1);
  const heir = oldest.at(-1);
  if (heir === undefined) return joined;
  return [oldest.length === 1 ? heir : spanOf(heir.first, heir.last, totalOf(oldest)), ...joined];
}

/** All failed requests, oldest first. Where a stream's span covers the time of a shorter stream's lines, those count as its copies. */
export function countOnce(spans: Span[], lines: MergedFailure[]): Failures[] {
  const single = ({ first }: MergedFailure): Failures => ({ first, last: first, count: 1 });
  if (spans.length === 0) return lines.map(single);

  const totals = new Map<string, number>();
  const add = (stream: string, count: number): unknown =>
    totals.set(stream, (totals.get(stream) ?? 0) + count);
  for (const { stream, count } of spans) add(stream, count);
  const spanned = new Map(totals);
  for (const { streams } of lines) for (const stream of streams) add(stream, 1);
  const outranks = (a: string, b: string): boolean =>
    ((totals.get(a) ?? 0) - (totals.get(b) ?? 0) ||
      (spanned.get(a) ?? 0) - (spanned.get(b) ?? 0) ||
      compareText(a, b)) > 0;
  const isCopy = (some: Failures, streams: Set<string>): boolean =>
    spans.some(
      (span) => !streams.has(span.stream) && outranks(span.stream, some.first.stream) && overlap(span, some),
    );
  const lastSpanned = spans.reduce((id, { last }) => (last.id > id ? last.id : id), '');

  return [
    ...spans
      .filter((span) => !isCopy(span, new Set([span.stream])))
      .sort((a, b) => secondsApart(b.first, a.first) || compareText(a.id, b.id)),
    ...lines
      .filter(({ first: { id } }) => id > lastSpanned || !spans.some((span) => includesLine(span, id)))
      .filter((line) => totals.size === 1 || !isCopy(single(line), line.streams))
      .map(single),
  ];
}

export function totalOf(failures: Failures[]): number {
  return failures.reduce((sum, { count }) => sum + count, 0);
}

function overlap(a: Failures, b: Failures): boolean {
  if (a.first.pod !== null && b.first.pod !== null && a.first.pod !== b.first.pod) return false;
  if (!isObserved(a.first) || !isObserved(b.first)) return true;
  return secondsApart(a.first, b.last) >= 0 && secondsApart(b.first, a.last) >= 0;
}

function joinAtShortPauses(spans: Span[]): Span[] {
  spans.sort((a, b) => compareText(a.id, b.id));
  const starts = spans
    .map((span, at) => ({
      at,
      pause_s: at === 0 ? Infinity : secondsApart((spans[at - 1] ?? span).last, span.first),
    }))
    .sort((a, b) => b.pause_s - a.pause_s)
    .slice(0, MOST_SPANS_PER_STREAM)
    .map(({ at }) => at)
    .sort((a, b) => a - b);
  return starts.flatMap((start, index) => {
    const parts = spans.slice(start, starts[index + 1]);
    const [head, tail] = [parts[0], parts.at(-1)];
    return head && tail && head !== tail ? spanOf(head.first, tail.last, totalOf(parts)) : parts;
  });
}

function spanOf(first: Failure, last: Failure, count: number): Span {
  const { id, stream, key } = first;
  return { type: 'failure_span', id, stream, key, revision: count, first, last, count };
}
