import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const FOLDER = 'dist/page';

/** Leaves the web page in dist/page, gzipped, as src/app/web.controller.ts serves it. */
export async function buildPage() {
  const { outputFiles, metafile } = await build({
    entryPoints: ['src/web/main.tsx', 'src/web/styles/page.css', 'src/web/icon.svg'],
    entryNames: '[name]-[hash]',
    outdir: FOLDER,
    loader: { '.svg': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    metafile: true,
    write: false,
    logLevel: 'warning',
  });

  let index = readFileSync('src/web/index.html', 'utf8');
  for (const [path, { entryPoint, inputs }] of Object.entries(metafile.outputs)) {
    const source = entryPoint ?? Object.keys(inputs)[0] ?? '';
    index = index.replace(`"${source.replace('src/web/', '')}"`, `"assets/${basename(path)}"`);
  }

  mkdirSync(FOLDER, { recursive: true });
  for (const { path, contents } of [...outputFiles, { path: 'index.html', contents: index }])
    writeFileSync(`${FOLDER}/${basename(path)}.gz`, gzipSync(contents, { level: 9 }));
}
