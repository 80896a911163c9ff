import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { savedObjectsFor, shippedFiles } from '../../dashboards/index.js';
import { Indices } from '../../src/storage/elasticsearch/indices.js';
import { clausesOf } from './replay.js';
import {
  controlsOf,
  DAMAGE,
  damaged,
  faultsIn,
  follow,
  ofType,
  panelsOf,
  parseNdjson,
  sourceOf,
} from './saved-objects.js';

const SHIPPED = parseNdjson(readFileSync('dashboards/stagewatch.ndjson', 'utf8'));

test('the shipped files are current: `npm run dashboards` writes them', () => {
  const paths = readdirSync('dashboards')
    .filter((name) => name.endsWith('json'))
    .map((name) => `dashboards/${name}`);
  expect(Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]))).toEqual(shippedFiles());
});

test.each(DAMAGE)('the checks find %s', (_, damage, words) => {
  expect(faultsIn(damaged(SHIPPED, damage)).join('\n')).toContain(words);
});

describe.each([
  ['stagewatch', SHIPPED],
  ['ml.prod', savedObjectsFor({ prefix: 'ml.prod', space: 'team_a', webUrl: 'https://watch.invalid' })],
])('for the prefix %s', (prefix, objects) => {
  const dashboards = ofType(objects, 'dashboard');
  const sourcesOf = (dashboard) =>
    panelsOf(dashboard).flatMap((panel) => sourceOf(objects, dashboard, panel) ?? []);
  const mappings = new Indices(prefix).fields;
  const typeOf = (index, field) =>
    field
      .split('.')
      .reduce((mapping, name) => mapping?.properties?.[name], { properties: mappings.get(index) })?.type;

  test('versions are those that Kibana 8.19 and 9.0 both know', () => {
    const versions = objects.map(
      (each) => `${each.type} ${each.coreMigrationVersion} ${each.typeMigrationVersion}`,
    );
    expect(new Set(versions)).toEqual(
      new Set([
        'tag 8.8.0 8.0.0',
        'index-pattern 8.8.0 8.0.0',
        'search 8.8.0 10.5.0',
        'dashboard 8.8.0 10.2.0',
      ]),
    );
  });

  test('panels and layers are well formed, and every reference and link leads to an object in the file', () => {
    expect(faultsIn(objects)).toEqual([]);
    const loose = objects.flatMap((owner) =>
      owner.references.filter(({ name }) => !follow(objects, owner, name)),
    );
    expect(loose).toEqual([]);
    const linked = JSON.stringify(objects).match(/(?<=#\/view\/)[\w.-]+/g);
    expect(new Set(linked)).toEqual(new Set(dashboards.map(({ id }) => id)));
    // Kibana 9 splits a reference's name at the colon.
    expect(dashboards.flatMap(panelsOf).filter(({ panelIndex }) => panelIndex.includes(':'))).toEqual([]);
  });

  test('every field is mapped, with a type that suits its use', () => {
    const NUMBERS = ['long', 'double'];
    const SORTABLE = ['keyword', 'date', ...NUMBERS];
    const suits = ({ operationType, dataType }) =>
      operationType === 'unique_count'
        ? ['keyword']
        : { string: ['keyword'], date: ['date'], number: NUMBERS }[dataType];
    const inKql = (kql = '') => clausesOf(kql).map(({ field }) => [field, SORTABLE]);
    const usesOf = ({ layer, query, columns = [], sort = [] }) => [
      ...inKql(query),
      ...Object.values(layer?.columns ?? {}).flatMap((column) => [
        ...(column.sourceField === '___records___' ? [] : [[column.sourceField, suits(column)]]),
        ...inKql(column.filter?.query),
      ]),
      ...columns.map((field) => [field, ['text', ...SORTABLE]]),
      ...sort.map(([field]) => [field, SORTABLE]),
    ];
    const uses = dashboards
      .flatMap(sourcesOf)
      .flatMap((source) => usesOf(source).map((use) => [source.index, ...use]));
    expect(uses.length).toBeGreaterThan(100);
    expect(uses.filter(([index, field, types]) => !types.includes(typeOf(index, field)))).toEqual([]);
  });

  test("a control's field is in every index of its dashboard", () => {
    for (const dashboard of dashboards) {
      expect(controlsOf(dashboard)).not.toEqual([]);
      for (const [id, { explicitInput }] of controlsOf(dashboard)) {
        const options = follow(objects, dashboard, `controlGroup_${id}:optionsListDataView`).attributes.title;
        const indices = [options, ...sourcesOf(dashboard).flatMap(({ index }) => index.split(','))];
        expect(indices.filter((index) => typeOf(index, explicitInput.fieldName) !== 'keyword')).toEqual([]);
      }
    }
  });

  test('durations are shown as durations, and rates are not', () => {
    const formatsOf = (name) =>
      JSON.parse(
        objects.find(({ attributes }) => attributes.title === `${prefix}-${name}`).attributes.fieldFormatMap,
      );
    expect(formatsOf('stages')).toMatchObject({
      'event.duration': { id: 'duration', params: { inputFormat: 'nanoseconds' } },
      'stagewatch.duration_s': { id: 'duration', params: { inputFormat: 'seconds' } },
      'submission.key': { id: 'url' },
    });
    const levels = Object.keys(formatsOf('levels'));
    expect(levels).toContain('stagewatch.latency_p90');
    expect(levels.filter((field) => /throughput|tokens/.test(field))).toEqual([]);
  });
});
