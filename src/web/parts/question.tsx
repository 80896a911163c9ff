import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

interface QuestionProps {
  title: string;
  children: ComponentChildren;
  /** Each is a button's words and what it does. */
  answers: [words: string, act: () => void][];
  onClose: () => void;
}

/** Asks before something that is hard to take back. Cancel has the focus, so a second Enter does no harm. */
export function Question({ title, children, answers, onClose }: QuestionProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form method="dialog">
        <h2 id={id}>{title}</h2>
        <p class="muted">{children}</p>
        <div class="tools">
          <button autofocus>Cancel</button>
          {answers.map(([words, act]) => (
            // The second click of a double click may land here.
            <button onClick={(click) => (click.detail > 1 ? click.preventDefault() : act())}>{words}</button>
          ))}
        </div>
      </form>
    </dialog>
  );
}
