import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { counted } from '../../core/model/wording.js';
import type { UploadSummary } from '../../ingest/upload-summary.js';
import { figure, visible } from '../format.js';
import { Field, submitted } from '../parts/fields.js';
import { Icon } from '../parts/icon.js';
import { Card, Heading } from '../parts/layout.js';
import { go, linkTo, route, submissionLink } from '../route.js';
import { useInSight } from '../scrolling.js';
import { useAction } from '../service/answers.js';
import { isPending, type Upload, upload, uploads } from '../service/uploads.js';
import { Shared, useShared } from '../shared.js';

const MOST_LINKS = 200;

/** One clean file about one submission leads straight to its timeline. */
async function take(files: File[]): Promise<void> {
  const isAlone = files.length === 1 && !uploads.value.some(isPending);
  const [ended] = await upload(files);
  const { submissions: [only, ...others] = [], warnings = [], refused = [] } = ended?.summary ?? {};
  const isPlain =
    isAlone && uploads.value[0] === ended && others.length + warnings.length + refused.length === 0;
  if (isPlain && only !== undefined && route.value.view === 'upload') go(submissionLink(only));
}

const dragging = new Shared(false);

/** A file may be dropped on any view. Left to the browser, it would replace the page. */
export function useDroppedFiles(): void {
  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      dragging.set(event.type === 'dragover');
      if (event.type !== 'drop') return;
      go(linkTo('upload'));
      void take([...event.dataTransfer.files]);
    };
    const types = ['dragover', 'dragleave', 'drop'] as const;
    for (const type of types) addEventListener(type, onDrag);
    return () => types.forEach((type) => removeEventListener(type, onDrag));
  }, []);
}

export function UploadView(): VNode {
  const { run, isBusy } = useAction();
  const all = useShared(uploads);
  const isOver = useShared(dragging);
  useInSight(() => document.querySelector('.uploads > li'), all.length);

  const found = new Set(all.flatMap(({ summary }) => summary?.submissions ?? []));
  return (
    <div class="stack narrow">
      <Heading
        title="Upload"
        note="A pod's log, a console page or an export. Everyone who can read this service will see it. Uploads send no notifications."
      />
      <form
        class="card upload"
        onSubmit={submitted(({ text = '' }) =>
          run(() => take([new File([text && `${text}\n`], 'The pasted text')])),
        )}
      >
        <label class={`drop${isOver ? ' over' : ''}`}>
          <input
            type="file"
            multiple
            onChange={({ currentTarget }) => {
              void take([...(currentTarget.files ?? [])]);
              currentTarget.value = '';
            }}
          />
          <strong>Drop files here, or choose them</strong>
          <span class="muted">Plain or gzipped, up to 16 MiB each</span>
        </label>
        <Field label="Or paste the text">
          <textarea name="text" rows={8} required spellcheck={false} wrap="off" />
        </Field>
        <div class="line">
          <button class="primary" aria-disabled={isBusy}>
            Show its timeline
          </button>
        </div>
      </form>
      <div role="status">
        {all.length > 0 && (
          <Card title={all.some(isPending) ? 'Reading…' : `Found ${counted(found.size, 'submission')}`}>
            <ul class="items uploads">
              {all.map((each) => (
                <Result {...each} />
              ))}
            </ul>
          </Card>
        )}
      </div>
    </div>
  );
}

function Result({ file, summary, error }: Upload): VNode {
  const isWhole = summary !== undefined && summary.submissions.length > 0 && summary.refused.length === 0;
  const icon =
    error !== undefined ? 'failed' : summary === undefined ? 'running' : isWhole ? 'succeeded' : 'warning';
  return (
    <li>
      <Icon name={icon} label={icon} />
      <div>
        <strong>{visible(file.name)}</strong>
        {error !== undefined && <p class="bad">{visible(error)}</p>}
        {summary !== undefined && <Stored {...summary} />}
      </div>
    </li>
  );
}

function Stored({ events, unknown, submissions, warnings, refused }: UploadSummary): VNode {
  return (
    <>
      <p class="muted">
        {counted(submissions.length, 'submission')} in {counted(events, 'event')}
        {unknown > 0 && (
          <>
            , <a href={linkTo('health')}>{figure(unknown)} of no known form</a>
          </>
        )}
        .
        {submissions.length + warnings.length === 0 &&
          ' No line names a submission. A timeline needs one that names a job, a service or a status.'}
      </p>
      {warnings.map((warning) => (
        <p>{visible(warning)}</p>
      ))}
      {refused[0] !== undefined && (
        <p class="bad">
          The store refused {counted(refused.length, 'record')}: {visible(refused[0].reason)}
        </p>
      )}
      <p class="line">
        {submissions.slice(0, MOST_LINKS).map((key) => (
          <a href={submissionLink(key)}>{key}</a>
        ))}
        {submissions.length > MOST_LINKS && (
          <a href={linkTo('submissions')}>and {figure(submissions.length - MOST_LINKS)} more</a>
        )}
      </p>
    </>
  );
}
