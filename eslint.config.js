import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { importRule } from './scripts/import-rule.js';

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
      // A Nest module is a class for its decorator alone.
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // Nest and the Kubernetes client declare plain data as classes.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}', 'grammars/**/*.ts'],
    plugins: { stagewatch: { rules: { imports: importRule } } },
    rules: { 'stagewatch/imports': 'error' },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/runtime/clock.ts', 'src/index.ts', 'src/web/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'CallExpression[callee.object.name=Date][callee.property.name=now], NewExpression[callee.name=Date][arguments.length=0]',
          message: 'Take the time from a Clock.',
        },
      ],
    },
  },
  {
    files: ['src/web/**/*.{ts,tsx}'],
    rules: {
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
);
