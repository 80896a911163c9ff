import type { LogEvent } from '../model/events.js';
import { quoted } from '../model/limits.js';
import type { Origin } from '../model/lines.js';
import { keyOfResource } from '../model/names.js';
import type { Said } from '../model/statements.js';
import type { Ledger } from './ledger.js';
import { isRunning, setFailure, type Spot } from './state.js';

/** A gap, or a pod's fate, concerns every submission that has something under way in the stream. */
export function applyNotice(
  ledger: Ledger,
  origin: Origin,
  event: LogEvent,
  notice: Said<'gap' | 'pod_status'>,
  spot: Spot | null,
): void {
  const hasFailed = notice.kind === 'pod_status' && notice.state === 'failed';
  const affected = ledger.lastStages.filter(
    ({ run, stage }) => isRunning(stage) || (notice.kind === 'gap' && run.kind === 'deploy' && !run.ended),
  );
  const own = spot?.run.key ?? ledger.owner ?? (origin.job === undefined ? null : keyOfResource(origin.job));
  const keys = new Set([own, ...affected.map(({ run }) => run.key)].flatMap((key) => key ?? []));

  const { id, stream, time, message } = event;
  for (const key of keys) {
    const seen = { kind: notice.kind, text: quoted(message), time };
    ledger.output.observe?.({ type: 'notice', id, stream, key, revision: 0, notice: seen });
  }
  if (keys.size === 1) [event.submission = null] = keys;
  if (notice.kind === 'gap') ledger.state.unbrokenSince = null;
  for (const { run, stage } of hasFailed ? affected : []) {
    setFailure(stage, quoted(message), ledger.now);
    ledger.touch(run);
  }
}
