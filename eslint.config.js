import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** From the outside in. A folder may import from its own layer and those after it. */
const LAYERS = [
  ['cli'],
  ['server'],
  ['wiring'],
  ['settings'],
  ['sources', 'stores', 'notifiers', 'inference', 'gpu', 'telemetry', 'kibana'],
  ['usecases'],
  ['read', 'findings', 'alerts', 'probes', 'simulator'],
  ['parse', 'fold', 'timeline'],
  ['stats'],
  ['model'],
];
const FIRST_PURE_LAYER = LAYERS.findIndex((folders) => folders.includes('read'));

function importRule(layer) {
  const outer = LAYERS.slice(0, layer).flat();
  const patterns = outer.map((folder) => ({
    regex: `^(\\.\\./)+(src/)?${folder}/`,
    message: 'Imports point inwards: see docs/architecture.md.',
  }));
  if (!LAYERS[layer].includes('server'))
    patterns.push({ regex: '^@nestjs/', message: 'Nest stays in src/server.' });
  if (LAYERS[layer].includes('cli') || LAYERS[layer].includes('server')) {
    patterns.push({
      regex: '/(stores|sources|notifiers|inference|telemetry)/',
      message: 'Only src/wiring names the concrete adapters.',
    });
  }
  if (layer >= FIRST_PURE_LAYER) {
    patterns.push({
      regex: '^node:(?!crypto$|querystring$|zlib$|util$)',
      message: 'This folder is pure: it does no I/O.',
    });
  }
  return { 'no-restricted-imports': ['error', { patterns }] };
}

export default defineConfig(
  { ignores: ['dist', 'lib', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.{ts,tsx}', 'grammars/**/*.ts', 'dashboards/**/*.ts', 'scripts/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowNumber: true, allowBoolean: true },
      ],
      // Nest and the Kubernetes client declare plain data as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  ...LAYERS.map((folders, layer) => ({
    files: folders.map((folder) => `src/${folder}/**/*.ts`),
    rules: importRule(layer),
  })),
  {
    files: ['src/web/**/*.{ts,tsx}'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: `^(\\.\\./)+(${LAYERS.flat().join('|')})/(?!(wording|names|collections|errors|usual)\\.js$)`,
              allowTypeImports: true,
              message:
                'The page takes only types and pure helpers from the service. It asks the API for the rest.',
            },
          ],
        },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]',
          message: 'Text from logs stays text.',
        },
      ],
    },
  },
  { files: ['grammars/**/*.ts'], rules: importRule(LAYERS.length - 1) },
);
