import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { counted } from '../../core/model/wording.js';
import { Field, submitted } from '../parts/fields.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Trouble } from '../parts/loaded.js';
import { go, linkTo, queryOf, submissionLink } from '../route.js';
import { useAction } from '../service/answers.js';
import { ApiError, post, request, timelinePath } from '../service/api.js';

/** The service would close the connection on more, and a browser then hides its answer. */
const MOST_BYTES = 16 * 2 ** 20;

async function send(name: string, log: Blob): Promise<string[]> {
  if (log.size === 0) throw new Error(`${name} is empty.`);
  if (log.size > MOST_BYTES)
    throw new Error(`${name} is over 16 MiB. Gzip it, or read it with "stagewatch ingest".`);
  // Pushes of one name are one log, so each upload has its own.
  const stream = `upload/${name.replace(/\p{Cc}/gu, '').slice(0, 100)}/${crypto.getRandomValues(new Uint32Array(2)).join('')}`;
  return (await post<{ submissions: string[] }>(`logs${queryOf({ stream })}`, log)).submissions;
}

/** A push is answered once it is in the journal. Elasticsearch has it a moment later. */
async function stored(key: string): Promise<void> {
  const isMissing = (error: unknown): boolean => error instanceof ApiError && error.status === 404;
  for (
    let tries = 0;
    tries < 10 && (await request('GET', timelinePath(key)).then(() => false, isMissing));
    tries++
  )
    await new Promise((resolve) => setTimeout(resolve, 300));
}

export function UploadView(): VNode {
  const { run, isBusy, error } = useAction();
  const [found, setFound] = useState<string[] | null>(null);
  const [isOver, setOver] = useState(false);

  const upload = (files: File[]): void =>
    run(async () => {
      setFound(null);
      const keys = new Set<string>();
      for (const file of files) for (const key of await send(file.name, file)) keys.add(key);
      const [only, ...others] = keys;
      if (only !== undefined) await stored(only);
      if (only !== undefined && others.length === 0) go(submissionLink(only));
      else setFound([...keys]);
    });

  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setOver(event.type === 'dragover');
      if (event.type === 'drop') upload([...event.dataTransfer.files]);
    };
    const types = ['dragover', 'dragleave', 'drop'] as const;
    for (const type of types) addEventListener(type, onDrag);
    return () => types.forEach((type) => removeEventListener(type, onDrag));
  }, []);

  return (
    <div class="stack narrow">
      <Heading
        title="Upload"
        note="A pod's log, a console page or an API response. It is stored like any other log, for all who can read this service."
      />
      <form
        class="card upload"
        onSubmit={submitted(({ text = '' }) => upload([new File([text && `${text}\n`], 'The pasted text')]))}
      >
        <label class={`drop${isOver ? ' over' : ''}`}>
          <input
            type="file"
            multiple
            onChange={({ currentTarget }) => {
              const files = [...(currentTarget.files ?? [])];
              currentTarget.value = '';
              if (files.length > 0) upload(files);
            }}
          />
          <strong>Drop files here, or choose them</strong>
          <span class="muted">Plain or gzipped, up to 16 MiB each</span>
        </label>
        <Field label="Or paste the text">
          <textarea name="text" rows={12} required spellcheck={false} wrap="off" />
        </Field>
        <div class="line">
          <button class="primary" aria-disabled={isBusy}>
            Show its timeline
          </button>
          <span role="status">{isBusy && 'Reading…'}</span>
        </div>
        {error !== null && <Trouble>{error}</Trouble>}
      </form>
      <div role="status">{found !== null && <Found keys={found} />}</div>
    </div>
  );
}

function Found({ keys }: { keys: string[] }): VNode {
  return (
    <Card
      title={keys.length === 0 ? 'No line names a submission' : `Found ${counted(keys.length, 'submission')}`}
    >
      {keys.length === 0 ? (
        <Empty>
          The lines are stored, but a timeline needs one that names a job, a service or a status.{' '}
          <a href={linkTo('health')}>Health</a> shows the lines that no form knows.
        </Empty>
      ) : (
        <ul class="items">
          {keys.map((key) => (
            <li>
              <a href={submissionLink(key)}>{key}</a>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
