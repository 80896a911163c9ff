import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { buildPage } from './build-page.js';

// These are in the start-up of a command or of the service, and load several times faster as part of the bundle.
const BUNDLED = [
  'chevrotain',
  'zod',
  'yaml',
  'commander',
  'fastest-levenshtein',
  'csv-parse',
  'htmlparser2',
  'stream-json',
  '@nestjs/common',
  '@nestjs/core',
  '@nestjs/platform-fastify',
  '@nestjs/swagger',
  '@nestjs/terminus',
  'rxjs',
];
// Nest loads these only for features that we do not use.
const NOT_INSTALLED = [
  'class-validator',
  'class-transformer',
  '@fastify/multipart',
  '@fastify/static',
  '@fastify/view',
  '@mikro-orm/core',
  ...['axios', 'microservices', 'mongoose', 'platform-express', 'sequelize', 'typeorm', 'websockets'].map(
    (name) => `@nestjs/${name}`,
  ),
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
  external: [...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)), ...NOT_INSTALLED],
  // Bundled CommonJS still calls require for Node's own modules.
  banner: {
    js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
await buildPage();
