import type { Rule } from '../src/kibana/objects.js';
import { allOf, anyOf, type Query } from '../src/storage/elasticsearch/queries.js';
import { indexOf, type View } from './kit/data-views.js';
import { idOf, type Site, titleOf } from './kit/site.js';

/** One alert for each submission with at least `least` matching documents, or that sum of `sumOf`, in the window. */
interface Watch {
  name: string;
  title: string;
  view: View;
  all: Query[];
  minutes: number;
  least: number;
  sumOf?: string;
}

const SLOW_MINUTES = 15;
const DAY_MINUTES = 24 * 60;

const is = (field: string, value: string): Query => ({ term: { [field]: value } });
const range = (field: string, bounds: object): Query => ({ range: { [field]: bounds } });

const WATCHES: Watch[] = [
  {
    name: 'failed-checks',
    title: 'A request failed in a stress check or a probe',
    view: 'request_failure',
    all: [{ terms: { 'stagewatch.source': ['log', 'probe'] } }],
    minutes: 30,
    least: 1,
    sumOf: 'stagewatch.failed',
  },
  {
    name: 'failed-traffic',
    title: 'Requests to a submission keep failing',
    view: 'request_failure',
    all: [is('stagewatch.source', 'traffic')],
    minutes: 5,
    least: 5,
  },
  {
    name: 'slow-deploy-stage',
    title: `A stage of a deployment takes over ${SLOW_MINUTES} minutes`,
    view: 'stage',
    all: [
      is('run.kind', 'deploy'),
      anyOf(
        allOf(is('stagewatch.outcome', 'running'), range('@timestamp', { lt: `now-${SLOW_MINUTES}m` })),
        allOf(
          range('stagewatch.duration_s', { gt: SLOW_MINUTES * 60 }),
          range('event.end', { gt: `now-${SLOW_MINUTES}m` }),
        ),
      ),
    ],
    minutes: DAY_MINUTES,
    least: 1,
  },
  {
    // A query cannot compare a stage with its history, so this one passes on the service's verdict.
    name: 'unusual-stage',
    title: 'A stage is running far beyond its history',
    view: 'alert',
    all: [is('stagewatch.name', 'stage_slow'), is('stagewatch.state', 'firing')],
    minutes: DAY_MINUTES,
    least: 1,
  },
];

export function rulesFor(site: Site, consumer: string): Rule[] {
  return WATCHES.map(({ name, title, view, all, minutes, least, sumOf }) => ({
    id: idOf(site, name),
    body: {
      name: titleOf(site, title),
      rule_type_id: '.es-query',
      consumer,
      enabled: true,
      tags: [site.prefix],
      schedule: { interval: '1m' },
      params: {
        searchType: 'esQuery',
        index: [indexOf(site, view)],
        // By `event.ingested`, imported history and every rewritten fact would alert.
        timeField: '@timestamp',
        esQuery: JSON.stringify({ query: allOf(...all) }),
        size: 10,
        timeWindowSize: minutes,
        timeWindowUnit: 'm',
        thresholdComparator: '>=',
        threshold: [least],
        ...(sumOf === undefined ? { aggType: 'count' } : { aggType: 'sum', aggField: sumOf }),
        groupBy: 'top',
        termField: 'submission.key',
        termSize: 100,
        excludeHitsFromPreviousRun: false,
      },
      actions: [],
    },
  }));
}
