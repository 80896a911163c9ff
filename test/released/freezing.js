import { readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';

// Stores as text, and back. The text has placeholders for the folder of the logs and for the index prefix.

const FOLDER = '{{folder}}';
const PREFIX = '{{prefix}}';

export function freezeDatabase(path, file, folder) {
  const database = new Sqlite(path);
  const schema = database.prepare('SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL').all();
  const rowsOf = ({ name }) => {
    const values = database.pragma(`table_info(${name})`).map((column) => `quote(${column.name})`);
    const rows = database.prepare(`SELECT ${values.join()} FROM ${name}`).raw().all();
    return rows.map((row) => `INSERT INTO ${name} VALUES (${row.join(', ')})`);
  };
  const statements = [
    'PRAGMA journal_mode = WAL',
    'BEGIN',
    ...['application_id', 'user_version'].map(
      (name) => `PRAGMA ${name} = ${database.pragma(name, { simple: true })}`,
    ),
    ...schema.filter(({ name }) => name !== 'sqlite_sequence').map(({ sql }) => sql),
    ...schema.filter(({ type, name }) => type === 'table' && name !== 'sqlite_sequence').flatMap(rowsOf),
    'DELETE FROM sqlite_sequence',
    ...rowsOf({ name: 'sqlite_sequence' }),
    'COMMIT',
  ];
  database.close();
  writeFileSync(file, `${statements.join(';\n')};\n`.replaceAll(folder, FOLDER));
}

export function thawDatabase(file, path, folder) {
  new Sqlite(path).exec(readFileSync(file, 'utf8').replaceAll(FOLDER, folder)).close();
}

async function request(url, method = 'GET', body = undefined) {
  const response = await fetch(url, { method, body, headers: { 'content-type': 'application/json' } });
  const answer = await response.json();
  if (!response.ok || answer.errors) throw new Error(`${method} ${url}: ${JSON.stringify(answer)}`);
  return answer;
}

/** One line for each template, index and document. */
export async function freezeIndices(url, prefix, file, folder) {
  await request(`${url}/${prefix}-*/_refresh`, 'POST');
  const { index_templates } = await request(`${url}/_index_template/${prefix}-*`);
  const indices = await request(`${url}/${prefix}-*`);
  const { hits } = await request(`${url}/${prefix}-*/_search?size=10000&version=true`);
  const lines = [
    ...index_templates.map(({ name, index_template }) => ({ template: name, body: index_template })),
    ...Object.entries(indices).map(([index, { mappings }]) => ({ index, body: { mappings } })),
    ...hits.hits.map(({ _index, _id, _version, _source }) => ({ _index, _id, _version, body: _source })),
  ].map((line) => `${JSON.stringify(line)}\n`);
  writeFileSync(file, lines.sort().join('').replaceAll(folder, FOLDER).replaceAll(prefix, PREFIX));
}

export async function thawIndices(file, url, prefix, folder) {
  const text = readFileSync(file, 'utf8').replaceAll(FOLDER, folder).replaceAll(PREFIX, prefix);
  const lines = text.trimEnd().split('\n').map(JSON.parse);
  const put = (path, body) => request(`${url}/${path}`, 'PUT', JSON.stringify(body));
  await Promise.all(lines.map(({ template, body }) => template && put(`_index_template/${template}`, body)));
  await Promise.all(lines.map(({ index, body }) => index && put(index, body)));
  const bulk = lines
    .filter(({ _id }) => _id !== undefined)
    .flatMap(({ _index, _id, _version: version, body }) => [
      { index: { _index, _id, version, version_type: 'external' } },
      body,
    ]);
  await request(
    `${url}/_bulk?refresh=true`,
    'POST',
    bulk.map((line) => `${JSON.stringify(line)}\n`).join(''),
  );
}
