import type { VNode } from 'preact';
import type { Alert } from '../../core/model/alerts.js';
import { counted } from '../../core/model/wording.js';
import { visible } from '../format.js';
import { linkTo, submissionLink } from '../route.js';
import { Icon, type IconName } from './icon.js';
import { Badge, When } from './marks.js';

const ICONS: Record<Alert['severity'], IconName> = { critical: 'error', warning: 'warning', info: 'info' };

const HEALTH_RULES = new Set<Alert['rule']>(['gap', 'backlog', 'unknown_lines', 'no_input']);

interface ListProps {
  alerts: Alert[];
  /** Only what each is about. */
  brief?: boolean;
  /** Their lines are a click away. */
  folded?: boolean;
}

export function AlertList({ alerts, brief = false, folded = false }: ListProps): VNode {
  return (
    <ul class="items">
      {alerts.map((alert) => (
        <li key={alert.id} class={alert.state}>
          <Icon name={ICONS[alert.severity]} label={alert.severity} />
          <div>
            <a class="quiet" href={placeOf(alert)}>
              {visible(alert.summary)}
            </a>
            <Details alert={alert} brief={brief} />
            {!brief &&
              alert.lines.length > 0 &&
              (folded ? (
                <details>
                  <summary>{counted(alert.lines.length, 'line')}</summary>
                  <Evidence alert={alert} />
                </details>
              ) : (
                <Evidence alert={alert} />
              ))}
          </div>
        </li>
      ))}
    </ul>
  );
}

function placeOf({ submission, stage, rule }: Alert): string {
  if (submission !== null) return submissionLink(submission, { stage });
  return HEALTH_RULES.has(rule) ? linkTo('health') : linkTo('alerts', null, { rule });
}

function Details({ alert, brief }: { alert: Alert; brief: boolean }): VNode {
  const { rule, state, submission, fired_at, silenced, historic, resolution } = alert;
  return (
    <p class="about muted">
      {!brief && <Badge tone={state === 'firing' ? 'bad' : 'plain'}>{state}</Badge>}
      {silenced && <Badge>silenced</Badge>}
      <span>
        {rule} · <When time={fired_at} />
        {!brief && historic && ' · from old lines, so nobody was told'}
        {resolution !== null && ` · ${resolution}`}
      </span>
      {!brief && state === 'firing' && !silenced && (
        <a href={linkTo('alerts', null, { silence: rule, of: submission })}>Silence</a>
      )}
    </p>
  );
}

/** The lines that raised an alert. Each leads to its place in the log. */
function Evidence({ alert: { lines, submission } }: { alert: Alert }): VNode {
  return (
    <ol class="evidence">
      {lines.map(({ event, time, text }) => (
        <li>
          <a href={submission === null ? undefined : submissionLink(submission, { event })}>
            {time !== null && <span class="muted">{time.slice(11, 19)} </span>}
            <span>{visible(text)}</span>
          </a>
        </li>
      ))}
    </ol>
  );
}
