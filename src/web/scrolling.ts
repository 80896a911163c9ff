import { useLayoutEffect } from 'preact/hooks';
import { revisits, route } from './route.js';
import { useShared } from './shared.js';

// A view's parts arrive one by one, so a place on it has to be held while the layout settles.

const SETTLING_MS = 3000;
const OWN_MOVES = ['wheel', 'touchstart', 'pointerdown', 'keydown'];

let held: { release: AbortController; isReturn: boolean } | null = null;

/** Scrolls now, and again whenever the page changes size, until it has settled or the person takes over. */
function hold(scroll: () => void, isReturn: boolean): void {
  // Someone who came back wants the place that they left, not the one that the address names.
  if (held?.isReturn && !held.release.signal.aborted && !isReturn) return;
  held?.release.abort();
  const release = new AbortController();
  held = { release, isReturn };
  const observer = new ResizeObserver(scroll);
  observer.observe(document.body);
  release.signal.addEventListener('abort', () => observer.disconnect());
  for (const type of OWN_MOVES) addEventListener(type, () => release.abort(), { signal: release.signal });
  setTimeout(() => release.abort(), SETTLING_MS);
}

/** Brings an element into sight when `reason` changes, or its link is clicked again. One that is taller than the window shows its top. */
export function useInSight(find: () => Element | null | undefined, reason: unknown): void {
  const visit = useShared(revisits);
  useLayoutEffect(() => {
    if (find() == null) return;
    hold(() => {
      const element = find();
      const isTall = (element?.getBoundingClientRect().height ?? 0) > innerHeight;
      element?.scrollIntoView({ block: isTall ? 'start' : 'nearest' });
    }, false);
  }, [reason, visit]);
}

/** How far down each entry of the browser's history was left. */
const places = new Map<number, number>();
let entry = enter();

/** A new entry has no state, so it gets a number of its own. */
function enter(): number {
  if (history.state === null) history.replaceState(Math.random(), '');
  return history.state as number;
}

history.scrollRestoration = 'manual';
// This runs before the new view is drawn, while the old one's place can still be read.
route.listen(() => {
  if (history.state === entry) return;
  places.set(entry, scrollY);
  held?.release.abort();
  entry = enter();
  const top = places.get(entry);
  if (top !== undefined) hold(() => scrollTo({ top }), true);
});
