import type { ComponentChildren, VNode } from 'preact';
import type { Answer } from '../service/answers.js';
import { Icon } from './icon.js';

export function Trouble({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="trouble" role="alert">
      <Icon name="error" />
      <span>{children}</span>
    </p>
  );
}

/** Shows an answer, or that it is on its way, or why there is none. */
export function Loaded<Value>({
  answer: { value, error, isStale, reload },
  children,
}: {
  answer: Answer<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  return (
    <div class="loaded" aria-busy={isStale}>
      {error !== undefined && (
        <Trouble>
          {error.message} {value !== undefined && 'What you see may be out of date. '}
          <button class="link" onClick={reload}>
            Try again
          </button>
        </Trouble>
      )}
      {value === undefined ? error === undefined && <p class="empty loading">Loading…</p> : children(value)}
    </div>
  );
}
