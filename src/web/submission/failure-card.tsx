import type { VNode } from 'preact';
import { spokenCause } from '../../core/model/causes.js';
import { stagesOf } from '../../core/model/stage-references.js';
import type { Failure, Run } from '../../core/model/timeline.js';
import { OWNER_WORDS, visible } from '../format.js';
import { Icon } from '../parts/icon.js';
import { Badge } from '../parts/marks.js';
import { linkTo, linkWith } from '../route.js';

export function FailureCard({ failure, runs }: { failure: Failure; runs: Run[] }): VNode {
  const { cause, owner, stage, text, event, advice, attribution } = failure;
  const hasStage = stagesOf(runs).some(({ name }) => name === stage);
  return (
    <section class="card failure">
      <header>
        <Icon name="error" />
        <h2>
          {stage} failed: {spokenCause(cause)}
        </h2>
        {owner !== 'unknown' && <Badge>{OWNER_WORDS[owner]}</Badge>}
        {attribution === 'doubtful' && <Badge tone="warn">may be another submission's</Badge>}
      </header>
      <pre tabIndex={0}>{visible(text)}</pre>
      {advice !== null && <p>{advice}</p>}
      <footer>
        {event !== null ? (
          <a href={linkWith({ event, stage: null, nth: null, find: null })}>See the line</a>
        ) : (
          hasStage && <a href={linkWith({ stage, nth: null, event: null })}>See the stage's lines</a>
        )}
        <a href={linkTo('submissions', null, { cause })}>Others with this cause</a>
      </footer>
    </section>
  );
}
