// The lint rule that holds imports to the layout in docs/architecture.md, and forbids circles.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import typescript from 'typescript';

const FEATURES = ['ingest', 'query', 'alerting', 'probing', 'health', 'telemetry', 'kibana', 'simulator'];
/** From the inside out. A folder may import from the layers before its own. */
const LAYERS = [
  ['core', 'grammars'],
  ['runtime'],
  ['storage', 'http'],
  [...FEATURES, 'dashboards'],
  ['app'],
  ['cli'],
];
const NEST_FILE = /\.(?:module|controller)\.ts$|^src\/(?:http|app)\//;
const PURE_NODE = /^node:(?:crypto|querystring|zlib|util)$/;

const folderOf = (path) => path.replace(/^src\//, '').split('/')[0];
const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(folderOf(path)));

function resolved(from, specifier) {
  const stem = join(dirname(from), specifier).replace(/\.js$/, '');
  return specifier.startsWith('.') ? [`${stem}.ts`, `${stem}.tsx`].find(existsSync) : undefined;
}

/** Why `from` may not import this; undefined if it may. */
function faultOf(from, specifier, isTypeOnly) {
  const to = resolved(from, specifier);
  const [own, other] = [from, to ?? ''].map(folderOf);
  if (specifier.startsWith('@nestjs/') || (NEST_FILE.test(to ?? '') && own !== 'cli'))
    if (!isTypeOnly && !NEST_FILE.test(from))
      return 'Nest stays in modules and controllers, so that one-shot commands do not load it.';
  if (layerOf(from) === 0 && specifier.startsWith('node:') && !PURE_NODE.test(specifier))
    return 'The core does no I/O.';
  if (to === undefined || own === other) return undefined;
  if (own === 'web')
    return isTypeOnly || to.startsWith('src/core/model/')
      ? undefined
      : 'The web UI takes only types and the model from the service.';
  if (own === 'index.ts') return layerOf(to) === 0 ? undefined : 'The library is the core.';
  if (other === 'web' || layerOf(to) > layerOf(from))
    return `${own} may not import from ${other}: imports point inwards.`;
  if (
    FEATURES.includes(own) &&
    FEATURES.includes(other) &&
    !/^src\/\w+\/(?:index|[\w-]+\.module)\.ts$/.test(to)
  )
    return `Import it from src/${other}/index.ts, that feature's interface.`;
  return undefined;
}

const imports = new Map();

/** A chain of imports from one file to another; undefined if there is none. */
function chain(from, to, seen = new Set()) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  if (!imports.has(from)) {
    const { importedFiles } = typescript.preProcessFile(readFileSync(from, 'utf8'));
    imports.set(
      from,
      importedFiles.flatMap(({ fileName }) => resolved(from, fileName) ?? []),
    );
  }
  for (const next of imports.get(from)) {
    const rest = chain(next, to, seen);
    if (rest !== undefined) return [from, ...rest];
  }
  return undefined;
}

export const importRule = {
  create(context) {
    const from = relative(context.cwd, context.filename);
    const check = (node) => {
      if (typeof node.source?.value !== 'string') return;
      const to = resolved(from, node.source.value);
      const circle = to && chain(to, from);
      const message =
        faultOf(from, node.source.value, (node.importKind ?? node.exportKind) === 'type') ??
        (circle && `This import closes a circle: ${circle.join(' → ')}.`);
      if (message) context.report({ node, message });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};
