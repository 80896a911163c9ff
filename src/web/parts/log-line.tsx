import type { ComponentChildren, VNode } from 'preact';
import type { LogEvent } from '../../core/model/events.js';
import { moment, visible } from '../format.js';
import { Icon } from './icon.js';

const MOST_UNFOLDED_LINES = 6;
const MOST_MARKED = 1000;

const FAILURES = new Set<LogEvent['kind']>([
  'traceback',
  'exception',
  'pipeline_error',
  'request_failure',
  'service_timeout',
]);
const WARNINGS = new Set<LogEvent['kind']>(['gap', 'pod_status', 'retry', 'connection_retry', 'signal']);

function toneOf({ kind, data }: LogEvent): 'error' | 'warning' | null {
  const hasFailed =
    (kind === 'job_end' && data.status !== 'succeeded') ||
    (kind === 'stress_response' && data.result !== 'healthy') ||
    (kind === 'stress_summary' && data.figure === 'failed' && data.value !== 0);
  return hasFailed || FAILURES.has(kind) ? 'error' : WARNINGS.has(kind) ? 'warning' : null;
}

/** The text, with what was searched for marked in it. */
function marked(text: string, search: string | undefined): ComponentChildren {
  if (!search) return text;
  const literal = search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text
    .split(new RegExp(`(${literal})`, 'i'))
    .map((part, at) => (at % 2 === 0 ? part : <mark>{part}</mark>));
}

interface LineProps {
  event: LogEvent;
  link: string;
  /** Its pod, where that differs from the line before. */
  source: string | null;
  isSought: boolean;
  /** Why the submission failed, where this event says so. */
  rootError: string | undefined;
  search: string | undefined;
}

export function Line({ event, link, source, isSought, rootError, search }: LineProps): VNode {
  const isCause = rootError !== undefined;
  const { kind, time, time_source, message } = event;
  const tone = isCause ? 'error' : toneOf(event);
  const lines = message.split(/[\r\n]+/).filter((line) => line.trim() !== '');
  const text = visible(lines.join('\n'));
  const isFolded = lines.length > MOST_UNFOLDED_LINES && tone === null && !isSought && !search;
  const observed = time_source === 'observed' ? time : null;
  return (
    <li
      class={`${tone ?? (kind === 'noise' ? 'noise' : '')}${isCause ? ' cause' : ''}`}
      aria-current={isSought}
      tabIndex={isSought ? -1 : undefined}
    >
      {source !== null && <span class="source">{visible(source)}</span>}
      {/* A thousand links would trap the keyboard. */}
      <a
        href={link}
        tabIndex={-1}
        title={`Link to this line${observed === null ? '' : `, of ${moment(observed)}`}`}
      >
        {observed?.slice(11, 19) ?? '#'}
      </a>
      <span>{tone !== null && <Icon name={tone} label={tone} />}</span>
      {isFolded ? (
        <details>
          <summary>
            {visible(lines.at(kind === 'progress' ? -1 : 0) ?? '')}{' '}
            <span class="muted">({lines.length} lines)</span>
          </summary>
          {text}
        </details>
      ) : (
        <span>{marked(text, search ?? rootError?.split('\n')[0]?.slice(0, MOST_MARKED))}</span>
      )}
    </li>
  );
}
