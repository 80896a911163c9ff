import type { VNode } from 'preact';
import type { Alert } from '../../model/alerts.js';
import { visible } from '../format.js';
import { linkTo, submissionLink } from '../route.js';
import { Icon, type IconName } from './icon.js';
import { Badge, When } from './marks.js';

const ICONS: Record<Alert['severity'], IconName> = { critical: 'error', warning: 'warning', info: 'info' };

/** With `brief`, only what each is about. */
export function AlertList({ alerts, brief = false }: { alerts: Alert[]; brief?: boolean }): VNode {
  return (
    <ul class="items">
      {alerts.map((alert) => (
        <li key={alert.id}>
          {alert.state === 'firing' ? (
            <Icon name={ICONS[alert.severity]} label={alert.severity} />
          ) : (
            <Icon name="succeeded" />
          )}
          <div>
            <a class="quiet" href={placeOf(alert)}>
              {visible(alert.summary)}
            </a>
            <Details alert={alert} brief={brief} />
            {!brief && <Evidence alert={alert} />}
          </div>
        </li>
      ))}
    </ul>
  );
}

function placeOf({ submission, stage }: Alert): string {
  return submission === null ? linkTo('health') : submissionLink(submission, { stage });
}

function Details({ alert, brief }: { alert: Alert; brief: boolean }): VNode {
  const { rule, state, submission, fired_at, silenced, historic, resolution } = alert;
  return (
    <p class="line muted">
      {!brief && <Badge tone={state === 'firing' ? 'bad' : 'plain'}>{state}</Badge>}
      {silenced && <Badge>silenced</Badge>}
      <span>{rule}</span>
      <When time={fired_at} />
      {!brief && historic && <span>from old lines, so nobody was told</span>}
      {resolution !== null && <span>{resolution}</span>}
      {!brief && state === 'firing' && !silenced && (
        <a href={linkTo('alerts', null, { silence: rule, of: submission })}>Silence</a>
      )}
    </p>
  );
}

/** The lines that raised an alert. Each leads to its place in the log. */
export function Evidence({ alert: { lines, submission } }: { alert: Alert }): VNode | null {
  return lines.length === 0 ? null : (
    <ol class="evidence">
      {lines.map(({ event, time, text }) => (
        <li>
          <a href={submission === null ? linkTo('health') : submissionLink(submission, { event })}>
            {time !== null && <span class="muted">{time.slice(11, 19)} </span>}
            <span>{visible(text)}</span>
          </a>
        </li>
      ))}
    </ol>
  );
}
