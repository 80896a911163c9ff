import { asNdjson, DEFAULT_SPACE, type SavedObject } from '../src/kibana/objects.js';
import { failedRequests } from './failed-requests.js';
import { type Dashboard, objectsOf, type Panel } from './kit/dashboard.js';
import { dataViews } from './kit/data-views.js';
import { markdown } from './kit/panels.js';
import { dashboardLink, type Site, tag } from './kit/site.js';
import { profiles } from './profiles.js';
import { rulesFor } from './rules.js';
import { stageDurations } from './stage-durations.js';
import { submission } from './submission.js';

export { rulesFor, type Site };

const DASHBOARDS = [stageDurations, failedRequests, submission, profiles];

export function savedObjectsFor(site: Site): SavedObject[] {
  const dashboards = DASHBOARDS.flatMap((dashboard) =>
    objectsOf(site, { ...dashboard, rows: [[3, navigation(dashboard)], ...dashboard.rows] }),
  );
  return [tag(site), ...dataViews(site), ...dashboards];
}

function navigation(here: Dashboard): Panel {
  return markdown('navigation', (site) => {
    const links = DASHBOARDS.map(({ name, title }) =>
      name === here.name ? `**${title}**` : `[${title}](${dashboardLink(site, name, 'usual')})`,
    );
    const widen = `Imported logs keep their own dates: [show ten years](<${dashboardLink(site, here.name, 'wide')}>).`;
    return [...links, ...(here === submission ? [] : [widen])].join(' · ');
  });
}

/** The files in this folder, for the default prefix and space, by their paths. */
export function shippedFiles(): Record<string, string> {
  const site: Site = { prefix: 'stagewatch', space: DEFAULT_SPACE, webUrl: null };
  const rules = rulesFor(site, 'stackAlerts').map(
    ({ id, body }) => [`dashboards/${id}.json`, `${JSON.stringify(body, null, 2)}\n`] as const,
  );
  return { 'dashboards/stagewatch.ndjson': asNdjson(savedObjectsFor(site)), ...Object.fromEntries(rules) };
}
