import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ProbeRun } from '../../probing/probes.js';
import { figure, visible } from '../format.js';
import { Heading } from '../parts/layout.js';
import { Loaded, Trouble } from '../parts/loaded.js';
import { State } from '../parts/marks.js';
import { type Route, submissionLink } from '../route.js';
import { useAction, useApi } from '../service/answers.js';
import { request } from '../service/api.js';
import { ProfileCard } from '../submission/profile-card.js';
import { StressCard } from '../submission/stress-card.js';
import { KINDS } from './probe-form.js';

const WATCH_MS = 500;

export function ProbeView({ subject: id = '' }: Route): VNode {
  const path = `probes/${encodeURIComponent(id)}`;
  const [everyMs, setEveryMs] = useState<number | undefined>(undefined);
  const answer = useApi<ProbeRun>(path, {}, { everyMs });
  const run = answer.value;
  const isGoing = run?.state === 'queued' || run?.state === 'running';
  useEffect(() => setEveryMs(isGoing ? WATCH_MS : undefined), [isGoing]);
  const cancelling = useAction();
  const cancel = (): void => cancelling.run(() => request('DELETE', path).then(answer.reload));

  return (
    <div class="stack">
      <Heading
        title={run === undefined ? 'Probe' : KINDS[run.kind]}
        note={run?.url}
        tools={
          <>
            {run?.submission != null && (
              <a class="button" href={submissionLink(run.submission)}>
                Timeline of {run.submission}
              </a>
            )}
            {isGoing && (
              <button aria-disabled={cancelling.isBusy} onClick={cancel}>
                Cancel
              </button>
            )}
          </>
        }
      >
        <span role="status">{run && <State state={run.state} />}</span>
      </Heading>
      {cancelling.error !== null && <Trouble>{cancelling.error}</Trouble>}
      <Loaded answer={answer}>
        {({ state, progress: { done, total }, result, error }) => (
          <div class="stack">
            {isGoing && (
              <label class="line">
                {state === 'queued'
                  ? 'Waiting for earlier probes to finish'
                  : `${figure(done)} of ${figure(total)} requests`}
                <progress value={done} max={total} />
              </label>
            )}
            {error !== null && <Trouble>{visible(error)}</Trouble>}
            {result !== null &&
              ('levels' in result ? <ProfileCard profile={result} isOpen /> : <StressCard check={result} />)}
          </div>
        )}
      </Loaded>
    </div>
  );
}
