import { MINUTE } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import type { Notifier } from './notifier.js';
import { postJson, type Target } from './post.js';

/** As Prometheus does: an alert that is not sent again within this time resolves. */
const LEASE_MS = 4 * MINUTE;

export function alertmanager({ name, url }: Target, clock: Clock): Notifier {
  const target = { name, url: url.replace(/(?:\/api\/v2\/alerts)?\/?$/, '/api/v2/alerts') };
  return {
    name,
    tracksAlerts: true,
    send(
      { labels, state, summary, cause, owner, submission, lines, resolution, fired_at, url: link },
      stop,
    ): Promise<void> {
      const now = clock.now();
      const annotations = {
        summary,
        description: lines.map(({ text }) => text).join('\n'),
        submission,
        cause,
        owner,
        resolution,
      };
      const alert = {
        labels: { ...labels, service: 'stagewatch' },
        annotations: Object.fromEntries(Object.entries(annotations).filter(([, value]) => value)),
        // A log's clock may be ahead of ours, and an alert must not end before it starts.
        startsAt: new Date(Math.min(Date.parse(fired_at), now)),
        endsAt: new Date(state === 'firing' ? now + LEASE_MS : now),
        generatorURL: link ?? undefined,
      };
      return postJson(target, JSON.stringify([alert]), {}, stop);
    },
  };
}
