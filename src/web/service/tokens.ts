import { Shared } from '../shared.js';

export type Purpose = 'read' | 'write';

interface Asking {
  purpose: Purpose;
  wasRefused: boolean;
  answer: (isGiven: boolean) => void;
}

/** What the dialog is asking for. */
export const asking = new Shared<Asking | null>(null);
let answered = Promise.resolve(false);
/** Reads repeat by themselves, and must not bring back a dialog that was closed. */
let isReadDeclined = false;

/** Services behind one host's different paths have different tokens. */
const nameOf = (purpose: Purpose): string => `stagewatch.${purpose}-token:${location.pathname}`;

export function tokenFor(purpose: Purpose): string | null {
  return sessionStorage.getItem(nameOf(purpose)) ?? localStorage.getItem(nameOf(purpose));
}

export function keepToken(purpose: Purpose, token: string, isForGood: boolean): void {
  forgetToken(purpose);
  (isForGood ? localStorage : sessionStorage).setItem(nameOf(purpose), token);
}

export function forgetToken(purpose: Purpose): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(nameOf(purpose));
}

export function allowAsking(): void {
  isReadDeclined = false;
}

/** Whether a request that was refused with `tried` is worth sending again. All that wait share one dialog. */
export function askForToken(purpose: Purpose, tried: string | null): Promise<boolean> {
  const held = tokenFor(purpose);
  if (held !== null && held !== tried) return Promise.resolve(true);
  forgetToken(purpose);
  if (purpose === 'read' && isReadDeclined) return Promise.resolve(false);
  if (asking.value === null) {
    answered = new Promise((resolve) => {
      const answer = (isGiven: boolean): void => {
        if (purpose === 'read') isReadDeclined = !isGiven;
        asking.set(null);
        resolve(isGiven);
      };
      asking.set({ purpose, wasRefused: tried !== null, answer });
    });
  }
  return answered;
}
