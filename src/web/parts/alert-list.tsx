import type { VNode } from 'preact';
import { nthOf, probeOf } from '../../core/model/alert-subjects.js';
import type { Alert } from '../../core/model/alerts.js';
import { counted } from '../../core/model/wording.js';
import { OWNER_WORDS, visible } from '../format.js';
import { linkTo, route, submissionLink } from '../route.js';
import { Icon, type IconName } from './icon.js';
import { Badge, When } from './marks.js';

const ICONS: Record<Alert['severity'], IconName> = { critical: 'error', warning: 'warning', info: 'info' };

const HEALTH_RULES = new Set<Alert['rule']>([
  'gap',
  'backlog',
  'unknown_lines',
  'no_input',
  'source_stopped',
]);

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
            {!brief && alert.candidates.length > 0 && (
              <p class="about line">
                <span class="muted">It may be about</span>
                {alert.candidates.map((key) => (
                  <a href={submissionLink(key, { stage: alert.stage })}>{key}</a>
                ))}
              </p>
            )}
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

function placeOf(alert: Alert): string {
  const { submission, stage, rule, lines } = alert;
  const probe = probeOf(alert);
  if (probe !== null) return linkTo('probes', probe);
  if (submission !== null) return submissionLink(submission, { stage, nth: nthOf(alert) });
  if (rule === 'incident') return linkTo('', null, { incidents: 'all' });
  if (HEALTH_RULES.has(rule)) return linkTo('health');
  return lines[0] === undefined ? linkTo('alerts', null, { rule }) : lineLink(alert, lines[0].event);
}

function lineLink({ submission, candidates }: Alert, event: string): string {
  if (submission !== null) return submissionLink(submission, { event });
  return linkTo('lines', null, { event, undecided: candidates.length > 0 ? 'true' : null });
}

function Details({ alert, brief }: { alert: Alert; brief: boolean }): VNode {
  const { rule, state, submission, fired_at, silenced, historic, resolution, owner } = alert;
  const filters = route.value.view === 'alerts' ? route.value.parameters : {};
  return (
    <p class="about muted">
      {!brief && <Badge tone={state === 'firing' ? 'bad' : 'plain'}>{state}</Badge>}
      {silenced && <Badge>silenced</Badge>}
      {owner !== null && owner !== 'unknown' && <Badge>{OWNER_WORDS[owner]}</Badge>}
      <span>
        {rule} · <When time={fired_at} />
        {!brief && historic && ' · not sent, because its lines are old or imported'}
        {resolution !== null && ` · ${resolution}`}
      </span>
      {!brief && state === 'firing' && !silenced && (
        <a href={linkTo('alerts', null, { ...filters, silence: rule, of: submission })}>Silence</a>
      )}
    </p>
  );
}

/** The lines that raised an alert. Each leads to its place in the log. */
function Evidence({ alert }: { alert: Alert }): VNode {
  return (
    <ol class="evidence">
      {alert.lines.map(({ event, time, text }) => (
        <li>
          <a href={lineLink(alert, event)}>
            {time !== null && <span class="muted">{time.slice(11, 19)} </span>}
            <span>{visible(text)}</span>
          </a>
        </li>
      ))}
    </ol>
  );
}
