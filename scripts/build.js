import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { buildPage } from './build-page.js';

// These are in every command's start-up, and load several times faster as part of the bundle.
const BUNDLED = [
  'chevrotain',
  'zod',
  'yaml',
  'commander',
  'fastest-levenshtein',
  'csv-parse',
  'htmlparser2',
  'stream-json',
];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: {
    main: 'src/cli/main.ts',
    'parse-thread': 'src/cli/parse-thread.ts',
    'writer-thread': 'src/storage/sqlite/writer-thread.ts',
    'sqlite-thread': 'src/storage/sqlite/thread.ts',
    'probe-thread': 'src/probing/probe-thread.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  charset: 'utf8',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  // Bundled CommonJS still calls require for Node's own modules.
  banner: {
    js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
await buildPage();
