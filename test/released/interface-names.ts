import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import ts from 'typescript';

// Prints each name in the interface of a built checkout, one a line. To pin a later release as well:
//   node scripts/run-ts.js test/released/interface-names.ts RELEASE | LC_ALL=C sort -u - test/released/interface.txt -o test/released/interface.txt

const root = resolve(process.argv[2] ?? '.');
const scratch = mkdtempSync(join(tmpdir(), 'stagewatch-interface-'));
const command = join(root, 'bin/stagewatch.js');
const options = { cwd: scratch, env: { PATH: process.env.PATH }, maxBuffer: 2 ** 26, timeout: 60_000 };
const names = new Set();
const add = (name) => names.add(name);

/** The keys of a JSON value, at every depth. */
function addKeys(path, value) {
  if (Array.isArray(value)) value.forEach((item) => addKeys(`${path}[]`, item));
  else if (typeof value === 'object' && value !== null)
    for (const [key, inner] of Object.entries(value)) {
      add(`${path}.${key}`);
      // A submission's metadata has whatever keys its log has.
      if (key !== 'metadata') addKeys(`${path}.${key}`, inner);
    }
}

/** The keys and the enum values of a JSON schema. */
function addSchema(path, schema, document, parents = []) {
  if (typeof schema !== 'object' || parents.includes(schema)) return;
  const visit = (innerPath, inner) => addSchema(innerPath, inner, document, [...parents, schema]);
  const target = schema.$ref?.split('/').reduce((at, step) => (step === '#' ? at : at[step]), document);
  for (const each of [target, schema.anyOf, schema.oneOf, schema.allOf].flat()) visit(path, each);
  for (const value of schema.enum ?? ('const' in schema ? [schema.const] : [])) add(`${path} = ${value}`);
  for (const [key, inner] of Object.entries(schema.properties ?? {})) {
    add(`${path}.${key}`);
    visit(`${path}.${key}`, inner);
  }
  visit(`${path}[]`, schema.items);
  visit(`${path}.*`, schema.additionalProperties);
}

/** Hidden flags and nested settings show in no output, so they come from the source, wherever it defines them. */
async function addCommandsAndSettings() {
  const files = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const from = (name) => {
    const definition = new RegExp(`^export (function|const) ${name}\\b`, 'm');
    const file = files.find((each) => definition.test(readFileSync(join(root, 'src', each), 'utf8')));
    return `export { ${name} } from './src/${file}';`;
  };
  mkdirSync('node_modules/.cache', { recursive: true });
  const folder = mkdtempSync(resolve('node_modules/.cache/interface-'));
  await build({
    stdin: {
      contents: `${from('createProgram')} ${from('settingsSchema')} export { z } from 'zod';`,
      resolveDir: root,
    },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  const { createProgram, settingsSchema, z } = await import(
    pathToFileURL(join(folder, 'stdin.mjs')).href
  ).finally(() => rmSync(folder, { recursive: true }));

  const addCommand = (path, { commands, options: flags, registeredArguments }) => {
    add(path);
    registeredArguments.forEach((_, at) => add(`${path} <argument ${at + 1}>`));
    for (const { short, long, argChoices = [] } of flags) {
      for (const flag of [short, long].filter(Boolean)) add(`${path} ${flag}`);
      for (const choice of argChoices) add(`${path} ${long} = ${choice}`);
    }
    for (const each of commands)
      for (const name of [each.name(), ...each.aliases()]) addCommand(`${path} ${name}`, each);
  };
  addCommand('command stagewatch', createProgram());
  const schema = z.toJSONSchema(settingsSchema, { io: 'input', unrepresentable: 'any' });
  addSchema('setting ', schema, schema);
  addKeys('setting ', settingsSchema.parse({}));
}

/** The package's entry points, and each export with its members and their literal values. */
function addExports() {
  const { exports, bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  addKeys('package ', { exports, bin });
  const entry = join(root, 'src/index.ts');
  const program = ts.createProgram([entry], {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2023.d.ts'],
    types: [],
  });
  const checker = program.getTypeChecker();
  const addType = (path, type, parents) => {
    if (parents.includes(type)) return;
    const visit = (innerPath, inner) => addType(innerPath, inner, [...parents, type]);
    if (type.isStringLiteral()) add(`${path} = ${type.value}`);
    else if (type.isUnion()) type.types.forEach((each) => visit(path, each));
    else if (checker.isArrayLikeType(type)) visit(`${path}[]`, type.getNumberIndexType() ?? type);
    else if (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))
      for (const member of type.getProperties()) {
        const [declaration] = member.declarations ?? [];
        if (declaration && ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) continue;
        add(`${path}.${member.name}`);
        visit(`${path}.${member.name}`, checker.getTypeOfSymbol(member));
      }
  };
  for (const each of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))) {
    const symbol = each.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each;
    const path = `export ${symbol.flags & ts.SymbolFlags.Value ? '' : 'type '}${each.name}`;
    add(path);
    if (symbol.flags & ts.SymbolFlags.Type) addType(path, checker.getDeclaredTypeOfSymbol(symbol), []);
  }
}

/** One loopback server stands in for the notifiers, an inference endpoint, Kibana, and a store that is down. */
const notified = new Set();
const mock = createServer(async (request, response) => {
  const body = await text(request);
  const [, role] = request.url.split('/');
  if (['webhook', 'slack', 'alertmanager'].includes(role)) {
    addKeys(`${role} body `, JSON.parse(body));
    for (const name of Object.keys(request.headers))
      if (name.startsWith('webhook-')) add(`${role} header ${name}`);
    notified.add(role);
  }
  response.writeHead(role === 'down' ? 503 : 200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ choices: [{ text: 'a' }], success: true }));
});
await once(mock.listen(0, '127.0.0.1'), 'listening');
const mockUrl = `http://127.0.0.1:${mock.address().port}`;

/** Runs a command with --json. One that prints no JSON adds no names, which the test then misses. */
function run(name, ...args) {
  return new Promise((done) => {
    execFile(process.execPath, [command, ...name.split(' '), ...args, '--json'], options, (_, output) => {
      const documents = output.split(/^(?=[[{])/m).flatMap((part) => (part === '' ? [] : [JSON.parse(part)]));
      for (const document of documents) addKeys(`json ${name} `, document);
      done(documents[0]);
    });
  });
}

async function withService(args, env, use) {
  const child = spawn(process.execPath, [command, 'serve', '--port', '0', ...args], {
    ...options,
    env: { ...options.env, ...env },
  });
  const closed = once(child, 'close');
  let log = '';
  const url = await new Promise((found, fail) => {
    void closed.then(() => fail(new Error(`The service did not start: ${log}`)));
    child.stderr.on('data', (chunk) => {
      const [, address] = /Listening on (\S+\d)/.exec((log += chunk)) ?? [];
      if (address !== undefined) found(address);
    });
  });
  try {
    await use(url);
  } finally {
    child.kill('SIGKILL');
    await closed;
  }
}

async function addMetrics(url) {
  const lines = await (await fetch(`${url}/metrics`)).text();
  for (const [, name, kind] of lines.matchAll(/^# TYPE (\w+) (\w+)/gm)) add(`metric ${name} is a ${kind}`);
  for (const [, name, labels = ''] of lines.matchAll(/^(\w+)(?:\{(.*)\})? /gm)) {
    add(`metric ${name}`);
    for (const [, label] of labels.matchAll(/(\w+)="/g)) add(`metric ${name}{${label}}`);
  }
}

async function addRoutes(url) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  for (const [path, methods] of Object.entries(document.paths))
    for (const [method, { parameters = [], requestBody, responses = {} }] of Object.entries(methods)) {
      const route = `route ${method.toUpperCase()} ${path}`;
      add(route);
      for (const { in: place, name, schema } of parameters) {
        add(`${route} ${place} ${name}`);
        addSchema(`${route} ${place} ${name}`, schema, document);
      }
      for (const [part, body] of Object.entries({ body: requestBody, ...responses }))
        for (const [type, { schema }] of Object.entries(body?.content ?? {})) {
          add(`${route} ${part} ${type}`);
          addSchema(`${route} ${part} `, schema, document);
        }
    }
  for (const path of ['/', '/openapi.json', '/metrics', '/healthz', '/readyz'])
    if ((await fetch(url + path)).ok) add(`route GET ${path}`);
  addKeys('route error ', await (await fetch(`${url}/api/v1/submissions/nothing-like-it`)).json());
}

/** A stage that ends and a stress check that fails, just now, so that an alert fires and each metric has a value. */
async function fireAlert(url) {
  const lines = [
    'Running pipeline stage MKMLizer',
    'Starting job with name acme-wren-v1-mkmlizer',
    'Pipeline stage MKMLizer completed in 0.01s',
    'Running pipeline stage StressChecker',
    'Received no response to inference request from service',
    '1 requests',
    '1 failed requests',
    'Pipeline stage StressChecker completed in 0.04s',
  ];
  const body = lines.map((line, at) => `${new Date(Date.now() - 100 + at * 10).toISOString()} ${line}\n`);
  await fetch(`${url}/api/v1/logs?stream=pipeline`, { method: 'POST', body: body.join('') });
  for (let tries = 0; tries < 300; tries++) {
    const metrics = await (await fetch(`${url}/metrics`)).text();
    if (notified.size === 3 && /_bucket/.test(metrics) && /\{rule=/.test(metrics)) return;
    await sleep(100);
  }
}

const notifiers = {
  STAGEWATCH_ALERT_WEBHOOK: `${mockUrl}/webhook`,
  STAGEWATCH_ALERT_WEBHOOK_SECRET: 'an-invented-secret',
  STAGEWATCH_ALERT_SLACK: `${mockUrl}/slack`,
  STAGEWATCH_ALERT_ALERTMANAGER: `${mockUrl}/alertmanager`,
};

async function addStoredAnswers() {
  await run('ingest', join(root, 'examples'));
  const ids = (await run('submissions')).map(({ key }) => key).sort();
  await Promise.all([
    ...ids.slice(0, 3).map((id) => run('timeline', id)),
    run('compare', ids[0], ids[1]),
    run('events', '--all'),
    run('stages', '--group-by', 'model_size'),
    run('doctor'),
  ]);
  await run('reprocess');
  const silence = await run('alerts silence', '--for', '1h', '--rule', 'stage_failed');
  await run('alerts silences');
  await run('alerts unsilence', silence?.id ?? '');
}

async function addLiveAnswers() {
  await withService(['--data-dir', 'live'], notifiers, async (url) => {
    await Promise.all([addRoutes(url), fireAlert(url)]);
    await Promise.all([addMetrics(url), run('alerts', '--data-dir', 'live')]);
  });
  // The journal's metrics have values only when the store is a server.
  const remote = ['--data-dir', 'remote', '--elasticsearch', `${mockUrl}/down`];
  await withService(remote, {}, addMetrics);
}

async function addOtherAnswers() {
  const endpoint = `${mockUrl}/v1/completions`;
  await run('parse', join(root, 'examples'));
  await run('stress', endpoint, '--data-dir', 'probes');
  await run('profile', endpoint, '--data-dir', 'probes', '--batches', '1', '--samples', '3');
  await run('alerts test', '--data-dir', 'probes', '--alert-webhook', `${mockUrl}/test`);
  await run('kibana install', '--url', `${mockUrl}/kibana`, '--no-rules');
  await run('grammar unknown', join(root, 'package.json'));
  await run('grammar explain', 'Running pipeline stage');
  await run('grammar test');
  await run('grammar forms');
}

try {
  const answers = Promise.all([addStoredAnswers(), addLiveAnswers(), addOtherAnswers()]);
  await Promise.all([answers, addCommandsAndSettings().then(addExports)]);
} finally {
  mock.close().closeAllConnections();
  rmSync(scratch, { recursive: true });
}
console.log([...names].sort().join('\n'));
