import type { VNode } from 'preact';
import type { Alert } from '../../model/alerts.js';
import type { Finding, Timeline } from '../../model/timeline.js';
import { visible } from '../format.js';
import { AlertList } from '../parts/alert-list.js';
import { Icon } from '../parts/icon.js';
import { Card } from '../parts/layout.js';
import { linkWith } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Page } from '../service/api.js';

export function Findings({ timeline: { submission, findings, runs } }: { timeline: Timeline }): VNode {
  const alerts =
    useApi<Page<Alert>>('alerts', { submission: submission.key, limit: 10 }, { on: 'alerts' }).value?.items ??
    [];
  const names = new Set(runs.flatMap(({ stages }) => stages.map(({ name }) => name)));
  const stageIn = ({ text }: Finding): string | undefined => {
    const first = /^(?:In )?([^\s:,]+)/.exec(text)?.[1];
    return first !== undefined && names.has(first) ? first : undefined;
  };
  return (
    <div class="grid">
      {findings.length > 0 && (
        <Card title="Findings">
          <ul class="items findings">
            {findings.map((finding) => {
              const stage = stageIn(finding);
              return (
                <li>
                  <Icon name={finding.severity} label={finding.severity} />
                  <p>
                    {visible(finding.text)}{' '}
                    {stage !== undefined && (
                      <a href={linkWith({ stage, nth: null, event: null })}>See its lines</a>
                    )}
                  </p>
                </li>
              );
            })}
          </ul>
        </Card>
      )}
      {alerts.length > 0 && (
        <Card title="Alerts">
          <AlertList alerts={alerts} />
        </Card>
      )}
    </div>
  );
}
