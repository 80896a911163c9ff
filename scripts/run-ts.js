// Usage: run-ts.js FILE [ARGUMENT...]. Runs a TypeScript script, which Node 20 cannot do by itself.
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const [file] = process.argv.splice(2, 1);
const outfile = resolve('node_modules/.cache/stagewatch', `${basename(file)}.mjs`);
await build({
  entryPoints: [file],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
await import(pathToFileURL(outfile).href);
