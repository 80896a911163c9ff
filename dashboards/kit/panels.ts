import type { TopLevelSpec } from 'vega-lite';
import type { Panel } from './dashboard.js';
import { type View, viewReference } from './data-views.js';
import { idOf, NO_QUERY, savedObject, type Site, tagReference, titleOf } from './site.js';

// The panels that are not Lens.

/** Kibana warns of a schema that is newer than its library, and 8.19 began with Vega-Lite 5. */
const VEGA_LITE = 'https://vega.github.io/schema/vega-lite/v5.json';
/** Readable on Kibana's light and dark themes alike. */
export const INK = '#737b8a';

function visualization(id: string, title: string, type: string, params: (site: Site) => object): Panel {
  const data = { aggs: [], searchSource: { query: NO_QUERY, filter: [] } };
  return (site) => ({
    type: 'visualization',
    panelIndex: id,
    title,
    references: [],
    embeddableConfig: {
      hidePanelTitles: title === '',
      enhancements: {},
      savedVis: { title: '', description: '', type, uiState: {}, params: params(site), data },
    },
  });
}

export function markdown(id: string, text: (site: Site) => string): Panel {
  return visualization(id, '', 'markdown', (site) => ({
    markdown: text(site),
    fontSize: 12,
    openLinksInNewTab: false,
  }));
}

/** Kibana's form of a Vega data source, under the dashboard's filters. `property` is where the answer has its rows. */
export interface Search {
  index: string;
  body: object;
  property: string;
  followsTimePicker: boolean;
}

export function vegaLite(
  id: string,
  title: string,
  search: (site: Site) => Search,
  spec: Omit<Extract<TopLevelSpec, { layer: unknown }>, 'data'>,
): Panel {
  return visualization(id, title, 'vega', (site) => {
    const { index, body, property, followsTimePicker } = search(site);
    const url = { '%context%': true, ...(followsTimePicker && { '%timefield%': '@timestamp' }), index, body };
    // Vega warns of an empty scale whenever nothing matches.
    const config = { view: { stroke: null }, kibana: { hideWarnings: true } };
    return {
      spec: JSON.stringify(
        { $schema: VEGA_LITE, data: { url, format: { property } }, config, ...spec },
        null,
        2,
      ),
    };
  });
}

export interface Listing {
  id: string;
  title: string;
  view: View;
  columns: string[];
  sort: [field: string, order: 'asc' | 'desc'][];
}

/** Single documents, through a saved search that also opens in Discover. */
export function listing({ id, title, view, columns, sort }: Listing): Panel {
  return (site) => {
    const indexRefName = 'kibanaSavedObjectMeta.searchSourceJSON.index';
    const attributes = {
      title: titleOf(site, title),
      description: '',
      columns,
      sort,
      grid: {},
      hideChart: false,
      isTextBasedQuery: false,
      timeRestore: false,
      kibanaSavedObjectMeta: {
        searchSourceJSON: JSON.stringify({ query: NO_QUERY, filter: [], indexRefName }),
      },
    };
    const references = [viewReference(site, view, indexRefName), tagReference(site)];
    const search = savedObject('search', idOf(site, `search-${id}`), attributes, references);
    const panelRefName = `panel_${id}`;
    return {
      type: 'search',
      panelIndex: id,
      panelRefName,
      title,
      references: [{ type: 'search', id: search.id, name: panelRefName }],
      embeddableConfig: { enhancements: {} },
      needs: search,
    };
  };
}
