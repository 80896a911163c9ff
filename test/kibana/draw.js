import { json } from 'node:stream/consumers';
import * as vega5 from 'vega';
import * as lite5 from 'vega-lite';
import * as lite6 from 'vega-lite6';
import * as vega6 from 'vega6';

function* marksIn(node) {
  if (node.marktype !== undefined) yield node;
  for (const item of node.items ?? []) yield* marksIn(item);
}

/** As Kibana does it: the answer goes in place of the address, and the chart is fitted to its panel. */
async function drawWith(vega, lite, { data, config, ...spec }, answer) {
  const warnings = [];
  const note = (...words) => warnings.push(words.join(' '));
  const logger = { level: () => vega.Warn, error: note, warn: note, info() {}, debug() {} };
  const fitted = {
    ...spec,
    data: { values: answer, format: data.format },
    config: { ...config, kibana: undefined },
    autosize: { type: 'fit', contains: 'padding' },
    width: 1300,
    height: 620,
  };
  const view = new vega.View(vega.parse(lite.compile(fitted, { logger }).spec), { renderer: 'none', logger });
  const svg = await view.toSVG();
  const marks = [...marksIn(view.scenegraph().root)];
  const itemsOf = (isWanted) => marks.filter(isWanted).flatMap(({ items }) => items);
  return {
    svg,
    warnings,
    texts: itemsOf(({ marktype }) => marktype === 'text').map(({ text }) => text),
    shapes: itemsOf(({ name }) => /^(?:bars|points)_marks$/.test(name)).map(({ x, y, width, datum }) => ({
      x,
      y,
      width,
      datum: { ...datum, _source: undefined },
    })),
  };
}

const drawn = [];
for (const [name, spec, answer] of await json(process.stdin)) {
  for (const [vega, lite] of [
    [vega5, lite5],
    [vega6, lite6],
  ])
    drawn.push({
      name,
      major: parseInt(lite.version),
      ...(await drawWith(vega, lite, spec, structuredClone(answer))),
    });
}
process.stdout.write(JSON.stringify(drawn));
