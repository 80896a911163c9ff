import type { VNode } from 'preact';
import { adjust, route } from '../route.js';
import { useShared } from '../shared.js';

/** The first rows of a long list, and a button for the rest. The choice is kept in the URL as `NAME=all`. */
export function useFew<Row>(name: string, rows: Row[], few: number): { shown: Row[]; toggle: VNode | false } {
  const { [name]: choice, cursor } = useShared(route).parameters;
  const showsAll = choice === 'all';
  return {
    shown: showsAll ? rows : rows.slice(0, few),
    toggle: rows.length > few && (
      <button class="link" onClick={() => adjust({ [name]: showsAll ? null : 'all', cursor })}>
        {showsAll ? 'Show fewer' : `Show all ${rows.length}`}
      </button>
    ),
  };
}
