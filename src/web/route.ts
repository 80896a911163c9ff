import { Shared } from './shared.js';

export type Parameters = Record<string, string | number | null | undefined>;

/** `#/VIEW/SUBJECT?PARAMETERS` */
export interface Route {
  view: string;
  subject: string | undefined;
  parameters: Partial<Record<string, string>>;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function routeOf(hash: string): Route {
  const [, view = '', subject, query] = /^#\/?([^/?]*)\/?([^?]+)?\??(.*)$/s.exec(hash) ?? [];
  return {
    view,
    subject: subject && decoded(subject),
    parameters: Object.fromEntries(new URLSearchParams(query)),
  };
}

export const route = new Shared(routeOf(location.hash));
addEventListener('hashchange', () => route.set(routeOf(location.hash)));

/** Counts clicks on links to the current address. They change no route, but must lead to their place again. */
export const revisits = new Shared(0);
addEventListener('click', ({ target }) => {
  if (target instanceof Element && target.closest('a')?.href === location.href)
    revisits.set(revisits.value + 1);
});

/** With its question mark, and without what is empty. */
export function queryOf(parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  return given.length === 0
    ? ''
    : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString()}`;
}

export function linkTo(view: string, subject?: string | null, parameters: Parameters = {}): string {
  return `#/${view}${subject == null ? '' : `/${encodeURIComponent(subject)}`}${queryOf(parameters)}`;
}

export function submissionLink(key: string, parameters: Parameters = {}): string {
  return linkTo('submissions', key, parameters);
}

/** This view, with some parameters changed. */
export function linkWith(changes: Parameters): string {
  const { view, subject, parameters } = route.value;
  return linkTo(view, subject, { ...parameters, ...changes });
}

export function go(link: string): void {
  location.hash = link;
}

/** Changes parameters without a step in the browser's history. Any change starts a listing again. */
export function adjust(changes: Parameters): void {
  const link = linkWith({ cursor: null, ...changes });
  history.replaceState(history.state, '', link);
  route.set(routeOf(link));
}
