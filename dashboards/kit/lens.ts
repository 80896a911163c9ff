import { type Bucket, type Metric, metricId } from './columns.js';
import type { Panel } from './dashboard.js';
import { type View, viewReference } from './data-views.js';
import { idOf, kql } from './site.js';

/** A question to one data view. */
export interface Question {
  id: string;
  title: string;
  view: View;
  /** KQL. */
  only?: string;
  by: Bucket[];
  show: Metric[];
}

const LAYER = { layerId: 'layer', layerType: 'data' };

function bucketId(position: number): string {
  return `bucket${position}`;
}

function columnsOf({ by, show }: Question): Record<string, Bucket | Metric> {
  return Object.fromEntries<Bucket | Metric>([
    ...by.map((column, at) => [bucketId(at), column] as const),
    ...show.map((column, at) => [metricId(at), column] as const),
  ]);
}

/** Only the clicked value is carried over: the lines there have none of the other fields that people filter by. */
const DRILLDOWN = {
  eventId: 'to-submission',
  triggers: ['FILTER_TRIGGER'],
  action: {
    factoryId: 'DASHBOARD_TO_DASHBOARD_DRILLDOWN',
    name: 'Open this submission',
    config: { useCurrentFilters: false, useCurrentDateRange: false, openInNewTab: false },
  },
};

function lens(question: Question, visualizationType: string, visualization: object): Panel {
  const { id, title, view, only = '', by } = question;
  const columns = columnsOf(question);
  const layer = { columnOrder: Object.keys(columns), columns, incompleteColumns: {} };
  const drilldowns = by.some(({ sourceField }) => sourceField === 'submission.key') ? [DRILLDOWN] : [];
  return (site) => {
    const data = viewReference(site, view, `indexpattern-datasource-layer-${LAYER.layerId}`);
    const targets = drilldowns.map(({ eventId, action }) => ({
      type: 'dashboard' as const,
      id: idOf(site, 'submission'),
      name: `drilldown:${action.factoryId}:${eventId}:dashboardId`,
    }));
    return {
      type: 'lens',
      panelIndex: id,
      title,
      references: [data, ...targets],
      embeddableConfig: {
        // A single figure is named by its label.
        hidePanelTitles: by.length === 0,
        enhancements: { dynamicActions: { events: drilldowns } },
        attributes: {
          title: '',
          type: 'lens',
          visualizationType,
          references: [data],
          state: {
            datasourceStates: { formBased: { layers: { [LAYER.layerId]: layer } } },
            visualization,
            query: kql(only),
            filters: [],
            internalReferences: [],
            adHocDataViews: {},
          },
        },
      },
    };
  };
}

export function figure(id: string, view: View, metric: Metric): Panel {
  const question = { id, title: metric.label, view, by: [], show: [metric] };
  return lens(question, 'lnsMetric', { ...LAYER, metricAccessor: metricId(0) });
}

export function table(question: Question): Panel {
  const columns = Object.keys(columnsOf(question)).map((columnId) => ({ columnId }));
  return lens(question, 'lnsDatatable', { ...LAYER, columns });
}

/** The last bucket is the horizontal axis. One before it splits the series, so its top values hold for the whole chart. */
export function chart(
  seriesType: 'line' | 'bar_stacked' | 'bar_horizontal' | 'bar_horizontal_stacked',
  question: Question,
  scale: 'linear' | 'log' = 'linear',
): Panel {
  const { by, show } = question;
  const layer = {
    ...LAYER,
    seriesType,
    xAccessor: bucketId(by.length - 1),
    accessors: show.map((_, at) => metricId(at)),
    ...(by.length > 1 && { splitAccessor: bucketId(0) }),
  };
  return lens(question, 'lnsXY', {
    preferredSeriesType: seriesType,
    legend: { isVisible: true, position: 'right' },
    valueLabels: 'hide',
    axisTitlesVisibilitySettings: { x: by.at(-1)?.dataType === 'number', yLeft: false, yRight: false },
    // Runs are sparse, and a point with no neighbour would draw no line.
    ...(seriesType === 'line' && { fittingFunction: 'Linear', emphasizeFitting: true }),
    ...(scale === 'log' && { yLeftScale: 'log', yLeftExtent: { mode: 'dataBounds' } }),
    layers: [layer],
  });
}
