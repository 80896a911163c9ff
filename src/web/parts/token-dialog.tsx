import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { asking, keepToken } from '../service/tokens.js';
import { useShared } from '../shared.js';
import { Field, submitted } from './fields.js';
import { Trouble } from './loaded.js';

export function TokenDialog(): VNode | null {
  const asked = useShared(asking);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [asked]);
  if (asked === null) return null;

  const { purpose, wasRefused, answer } = asked;
  const onSubmit = submitted(({ token = '', remember }) => {
    keepToken(purpose, token, remember !== undefined);
    answer(true);
  });
  return (
    <dialog ref={dialog} aria-labelledby="token-title" onClose={() => answer(false)}>
      <form onSubmit={onSubmit}>
        <h2 id="token-title">This needs the {purpose} token</h2>
        <p class="muted">
          Whoever runs this service set it as <code>STAGEWATCH_{purpose.toUpperCase()}_TOKEN</code>.
        </p>
        {wasRefused && <Trouble>That token was refused. Reading and writing use different tokens.</Trouble>}
        <Field label="Token">
          <input name="token" type="password" required pattern="\s*[!-~]+\s*" autocomplete="off" />
        </Field>
        <label class="line">
          <input name="remember" type="checkbox" /> Remember it on this device
        </label>
        <div class="tools">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class="primary">Continue</button>
        </div>
      </form>
    </dialog>
  );
}
