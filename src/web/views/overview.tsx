import type { VNode } from 'preact';
import type { Alert } from '../../core/model/alerts.js';
import type { Report } from '../../core/model/fleet.js';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { counted } from '../../core/model/wording.js';
import type { DeployTimes } from '../../query/insight-schemas.js';
import { calendarAxis, secondsAxis } from '../charts/axes.js';
import { Chart } from '../charts/plot.js';
import { duration, nameOf, NONE } from '../format.js';
import { AlertList } from '../parts/alert-list.js';
import { Period } from '../parts/fields.js';
import { Card, Empty, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { linkTo, type Route, submissionLink } from '../route.js';
import { type Answer, useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { reportFigures, ServicesUp, Troubles } from './report.js';
import { Running } from './running.js';
import { SubmissionList } from './submission-list.js';

const MOST_ALERTS = 3;
const SEVERITIES: Alert['severity'][] = ['critical', 'warning', 'info'];
const MOST_COUNTED = 200;

function countOf(listing: Listing<unknown> | undefined): string {
  return listing === undefined ? NONE : `${listing.items.length}${listing.next === null ? '' : '+'}`;
}

export function Overview({ parameters }: Route): VNode {
  const running = useApi<Listing<Submission>>(
    'submissions',
    { outcome: 'running', limit: MOST_COUNTED },
    { on: 'submissions' },
  );

  const period = { since: parameters.since, until: parameters.until };
  const report = useApi<Report>('report', period, { everyMs: 5 * SECOND, isCostly: true });
  const times = useApi<DeployTimes>('deploy-times', period, { everyMs: 15 * SECOND, isCostly: true });

  return (
    <div class="stack">
      <Heading
        title="Overview"
        tools={
          <>
            {report.value && <Figures figures={reportFigures(report.value)} />}
            <Period />
          </>
        }
      />
      <Loaded answer={report}>{(known) => <Troubles {...known} />}</Loaded>
      <div class={`grid lead${running.value?.items.length === 0 ? ' idle' : ''}`}>
        <Running answer={running} />
        <Firing />
        {times.value && <DeployChart times={times.value} />}
      </div>
      <SubmissionList parameters={parameters} />
      <ServicesUp services={report.value?.not_torn_down ?? []} />
    </div>
  );
}

function useFiring(silenced: 'true' | 'false'): Answer<Listing<Alert>> {
  return useApi('alerts', { state: 'firing', silenced, limit: MOST_COUNTED }, { on: 'alerts' });
}

/** The gravest come first, so that a few slow stages do not push a failure out of sight. */
function Firing(): VNode {
  const answer = useFiring('false');
  const silenced = useFiring('true').value;
  const hasSilenced = Boolean(silenced?.items.length);
  const alerts = (answer.value?.items ?? []).toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  const all = alerts.length > MOST_ALERTS ? `All ${countOf(answer.value)}` : 'All alerts';
  return (
    <Card
      title="Alerts firing"
      tools={
        <>
          {hasSilenced && (
            <a href={linkTo('alerts', null, { state: 'silenced' })}>{countOf(silenced)} silenced</a>
          )}
          <a href={linkTo('alerts')}>{all}</a>
        </>
      }
    >
      <Loaded answer={answer}>
        {() =>
          alerts.length === 0 ? (
            <Empty>{hasSilenced ? 'Only silenced alerts are firing.' : 'No alert is firing.'}</Empty>
          ) : (
            <AlertList alerts={alerts.slice(0, MOST_ALERTS)} brief />
          )
        }
      </Loaded>
    </Card>
  );
}

function DeployChart({ times: { deployed, p50_s, submissions } }: { times: DeployTimes }): VNode | null {
  const points = deployed.flatMap((each) =>
    each.time === null
      ? []
      : {
          x: Date.parse(each.time),
          y: each.time_to_deploy_s,
          title: nameOf(each),
          link: submissionLink(each.key),
        },
  );
  if (points.length < 2) return null;
  const x = calendarAxis(points.map((point) => point.x));
  return (
    <Card title="Time to deploy" note={`of the newest ${submissions}; click a dot for its timeline`}>
      <Chart
        summary={`The times to deploy of ${counted(points.length, 'submission')}, whose median is ${duration(p50_s)}`}
        series={[
          { label: 'Deployed in', shape: 'dots', colour: 'work', points },
          {
            label: `Median, ${duration(p50_s)}`,
            shape: 'guide',
            colour: 'text',
            points: [x.min, x.max].map((time = 0) => ({ x: time, y: p50_s })),
          },
        ]}
        x={x}
        y={secondsAxis(Math.max(...points.map(({ y }) => y)))}
      />
    </Card>
  );
}
