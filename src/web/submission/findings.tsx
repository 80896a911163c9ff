import type { VNode } from 'preact';
import type { Alert } from '../../core/model/alerts.js';
import { shownFindings } from '../../core/model/shown-findings.js';
import type { Finding, Timeline } from '../../core/model/timeline.js';
import { moment, visible } from '../format.js';
import { AlertList } from '../parts/alert-list.js';
import { Icon } from '../parts/icon.js';
import { Card } from '../parts/layout.js';
import { linkWith } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';

const ISO_TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/;

function wordsOf({ code, text }: Finding): string {
  return visible(code === 'expected_finish' ? text.replace(ISO_TIME, moment) : text);
}

export function Findings({ timeline }: { timeline: Timeline }): VNode {
  const { submission, failure } = timeline;
  const findings = shownFindings(timeline);
  const alerts =
    useApi<Listing<Alert>>('alerts', { submission: submission.key, limit: 10 }, { on: 'alerts' }).value
      ?.items ?? [];
  return (
    <div class="grid">
      {findings.length > 0 && (
        <Card title="Findings">
          <ul class="items findings">
            {findings.map((finding) => {
              const { stage, nth } = finding;
              return (
                <li>
                  <Icon name={finding.severity} label={finding.severity} />
                  <p>
                    {wordsOf(finding)}{' '}
                    {stage !== undefined && <a href={linkWith({ stage, nth, event: null })}>See its lines</a>}
                  </p>
                </li>
              );
            })}
          </ul>
        </Card>
      )}
      {alerts.length > 0 && (
        <Card title="Alerts">
          <AlertList alerts={alerts} folded={failure !== null} />
        </Card>
      )}
    </div>
  );
}
