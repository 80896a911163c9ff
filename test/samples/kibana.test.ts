import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import {
  DAMAGE,
  damaged,
  faultsIn,
  layersOf,
  ofType,
  panelsOf,
  parseNdjson,
} from '../kibana/saved-objects.js';

// Files that Kibana itself wrote. They show that the rules which ours are held to are Kibana's own.
if (!process.env.SAMPLES) throw new Error('Set SAMPLES to the folder that holds data/kibana/.');
const FOLDER = join(process.env.SAMPLES, 'data/kibana');
const read = (path) => parseNdjson(readFileSync(path, 'utf8'));
const EXPORTS = readdirSync(FOLDER).map((name) => [name, read(join(FOLDER, name))]);

describe.each(EXPORTS)('%s', (_, objects) => {
  test('passes the checks of panels and layers', () => {
    expect(ofType(objects, 'dashboard').flatMap(panelsOf).flatMap(layersOf)).not.toEqual([]);
    expect(faultsIn(objects)).toEqual([]);
  });

  test.each(DAMAGE)('fails them with %s', (_, damage, words) => {
    expect(faultsIn(damaged(objects, damage)).join('\n')).toContain(words);
  });
});

/** The paths of all keys in the objects, inside JSON texts too, without the ids and field names that some maps are keyed by. */
function vocabularyOf(objects) {
  const paths = new Set();
  const walk = (value, path) => {
    if (typeof value === 'string' && /(?:JSON|fieldFormatMap)$/.test(path))
      return walk(JSON.parse(value), path);
    if (Array.isArray(value)) return value.forEach((item) => walk(item, `${path}[]`));
    paths.add(path);
    if (typeof value !== 'object' || value === null) return;
    const isMap = /(?:\.layers|\.columns|controlGroupInput\.panelsJSON|fieldFormatMap)$/.test(path);
    for (const [key, inner] of Object.entries(value)) walk(inner, `${path}.${isMap ? '*' : key}`);
  };
  for (const object of objects) walk(object, object.type);
  return paths;
}

test('our objects use no key that the real ones lack, but for these, which are from its source', () => {
  const real = vocabularyOf(EXPORTS.flatMap(([, objects]) => objects));
  const ours = vocabularyOf(read('dashboards/stagewatch.ndjson'));
  expect(
    [...ours]
      .filter((path) => !real.has(path))
      .map((path) => path.split('.').slice(-2).join('.'))
      .sort(),
  ).toEqual([
    'attributes.refreshInterval',
    'attributes.timeFrom',
    'attributes.timeTo',
    'params.percentile',
    'refreshInterval.pause',
    'refreshInterval.value',
    'visualization.emphasizeFitting',
    'visualization.yLeftScale',
  ]);
});
