import { DIMENSIONS, dimensionsFrom } from '../../src/core/model/dimensions.js';
import { MINUTE } from '../../src/core/model/units.js';
import type { Reference, SavedObject } from '../../src/kibana/objects.js';
import { fieldOf } from '../../src/storage/elasticsearch/indices.js';
import { type View, viewReference } from './data-views.js';
import { type DashboardName, idOf, NO_QUERY, savedObject, type Site, tagReference, titleOf } from './site.js';

/** An entry of `panelsJSON`, without its place, and with what it refers to. */
export type Panel = (site: Site) => {
  type: 'lens' | 'visualization' | 'search';
  panelIndex: string;
  panelRefName?: string;
  title: string;
  embeddableConfig: object;
  references: Reference[];
  needs?: SavedObject;
};

/** Its panels share the width equally. */
export type Row = [height: number, ...panels: Panel[]];

/** A control filters every panel, and only a submission's dimensions are in the documents of all of them. */
const DIMENSION_TITLES = dimensionsFrom('submission').map(
  (name) => [fieldOf(name), DIMENSIONS[name].title] as const,
);
export const DIMENSION_CONTROLS = DIMENSION_TITLES.map(([field]) => field);

const CONTROL_TITLES: Record<string, string> = {
  ...Object.fromEntries(DIMENSION_TITLES),
  'submission.key': 'Submission',
  'run.kind': 'Run',
  'stage.name': 'Stage',
  'stagewatch.source': 'Source',
};

export interface Dashboard {
  name: DashboardName;
  title: string;
  description: string;
  since: string;
  /** A control filters every panel, so all their documents must have its field. `view` supplies the options. */
  controls: { view: View; fields: string[]; singleSelect?: true };
  rows: Row[];
}

const GRID_WIDTH = 48;

/** The dashboard, after the saved searches that it shows. */
export function objectsOf(site: Site, dashboard: Dashboard): SavedObject[] {
  const { name, title, description, since, rows } = dashboard;
  const panels = rows.flatMap(([h, ...row], rowAt) => {
    const y = rows.slice(0, rowAt).reduce((above, [height]) => above + height, 0);
    const edge = (at: number): number => Math.round((GRID_WIDTH * at) / row.length);
    return row.map((draw, at) => {
      const panel = draw(site);
      return { ...panel, gridData: { x: edge(at), y, w: edge(at + 1) - edge(at), h, i: panel.panelIndex } };
    });
  });
  const controls = controlsOf(site, dashboard);
  const options = {
    useMargins: true,
    syncColors: true,
    syncCursor: true,
    syncTooltips: false,
    hidePanelTitles: false,
  };
  const attributes = {
    title: titleOf(site, title),
    description,
    version: 1,
    timeRestore: true,
    timeFrom: since,
    timeTo: 'now',
    refreshInterval: { pause: true, value: MINUTE },
    kibanaSavedObjectMeta: { searchSourceJSON: JSON.stringify({ query: NO_QUERY, filter: [] }) },
    optionsJSON: JSON.stringify(options),
    panelsJSON: JSON.stringify(panels.map(({ references, needs, ...panel }) => panel)),
    controlGroupInput: controls.input,
  };
  const ofPanels = panels.flatMap(({ panelIndex, references }) =>
    references.map((reference) => ({ ...reference, name: `${panelIndex}:${reference.name}` })),
  );
  return [
    ...panels.flatMap(({ needs }) => needs ?? []),
    savedObject('dashboard', idOf(site, name), attributes, [
      ...ofPanels,
      ...controls.references,
      tagReference(site),
    ]),
  ];
}

function controlsOf(site: Site, { controls }: Dashboard): { input: object; references: Reference[] } {
  const { view, fields, singleSelect = false } = controls;
  const lists = fields.map((fieldName, order) => {
    const id = `control${order}`;
    const reference = viewReference(site, view, `controlGroup_${id}:optionsListDataView`);
    const explicitInput = {
      dataViewId: reference.id,
      fieldName,
      title: CONTROL_TITLES[fieldName],
      selectedOptions: [],
      singleSelect,
      searchTechnique: 'wildcard',
      sort: { by: '_count', direction: 'desc' },
    };
    return {
      id,
      reference,
      control: { type: 'optionsListControl', order, grow: true, width: 'medium', explicitInput },
    };
  });
  const ignored = {
    ignoreFilters: false,
    ignoreQuery: false,
    ignoreTimerange: false,
    ignoreValidations: false,
  };
  return {
    input: {
      chainingSystem: 'HIERARCHICAL',
      controlStyle: 'oneLine',
      showApplySelections: false,
      ignoreParentSettingsJSON: JSON.stringify(ignored),
      panelsJSON: JSON.stringify(Object.fromEntries(lists.map(({ id, control }) => [id, control]))),
    },
    references: lists.map(({ reference }) => reference),
  };
}
