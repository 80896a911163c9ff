import { token } from '../runtime/providers.js';
import type { AlertJournal, Journal } from './journal.js';
import type { Storage } from './open.js';
import type { Shipper } from './shipper.js';
import type { Store } from './store.js';

export const STORE = token<Store>('store');

/** What a writer's providers may ask for. A replica has only the store. */
export const JOURNALED = {
  store: STORE,
  storage: token<Storage>('storage'),
  local: token<Store>('local store'),
  journal: token<Journal>('journal'),
  alertJournal: token<AlertJournal>('alert journal'),
  /** Null where the journal is the store itself. */
  shipper: token<Shipper | null>('shipper'),
  /** Tells this writer's checkpoints and alerts from those of other writers. */
  writer: token<string>('writer id'),
};
