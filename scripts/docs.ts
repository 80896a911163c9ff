// Rewrites the generated tables in the docs. With --check, fails if any is out of date.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { builtInForms } from '../grammars/index.js';
import { USER_KINDS } from '../grammars/user-forms.js';
import { RULES } from '../src/alerting/rules/index.js';
import { settingsSchema } from '../src/app/settings/schema.js';
import { CAUSES, SYMPTOMS } from '../src/core/causes/table.js';
import { firstLine } from '../src/core/model/wording.js';
import { formatted, markdownTable, writeDoc } from './markdown.js';

const code = (text: string): string => `\`${text}\``;

const forms = builtInForms.map(({ syntax, examples }) => [
  [...new Set(Object.values(examples).map(({ kind }) => code(kind)))].join(', '),
  code(syntax),
]);

const userKinds = Object.entries(USER_KINDS).map(([kind, fields]) => [
  code(kind),
  Object.entries<string | string[]>(fields)
    .map(
      ([name, type]) =>
        `${code(name)} (${Array.isArray(type) ? type.join(', ') : type.replace('?', ', optional')})`,
    )
    .join(', '),
]);

const defaults: Record<string, unknown> = settingsSchema.parse({});
const settings = Object.entries<z.ZodType>(settingsSchema.shape).map(([name, { description = '' }]) => {
  const value = defaults[name];
  return [
    code(name),
    value === undefined || name === 'alert_rules'
      ? ''
      : code(typeof value === 'string' ? value : JSON.stringify(value)),
    description,
  ];
});

const rules = RULES.map(({ name, severity, docs, thresholds }) => [
  code(name),
  severity,
  docs.fires,
  docs.resolves,
  Object.entries(z.object(thresholds).parse({}))
    .map(([key, value]) => code(`${key}: ${String(value)}`))
    .join(', '),
]);

const causes = [
  ...CAUSES.map(({ cause, owner, advice, examples: [example = ''] }) => [
    code(cause),
    owner,
    code(firstLine(example, 80)),
    advice ?? '',
  ]),
  ...Object.values(SYMPTOMS).map(({ cause, owner, advice }) => [code(cause), owner, '', advice ?? '']),
];

const TABLES: Record<string, Record<string, string[][]>> = {
  'docs/log-forms.md': { forms: [['Kind', 'Line'], ...forms], kinds: [['Kind', 'Fields'], ...userKinds] },
  'docs/alerts.md': { rules: [['Rule', 'Severity', 'Fires when', 'Resolves when', 'Thresholds'], ...rules] },
  'docs/causes.md': { causes: [['Cause', 'Owner', 'Example', 'Advice'], ...causes] },
  'docs/settings.md': { settings: [['Setting', 'Default', 'Meaning'], ...settings] },
};

for (const [path, tables] of Object.entries(TABLES)) {
  const before = readFileSync(path, 'utf8');
  const filled = before.replace(
    /(<!-- generated: (\w+) -->)[^]*?(?=<!-- end -->)/g,
    (_, opening: string, name: string) => `${opening}\n\n${markdownTable(tables[name] ?? [])}\n\n`,
  );
  if (!process.argv.includes('--check')) await writeDoc(path, filled);
  else if ((await formatted(path, filled)) !== before)
    throw new Error(`${path} is out of date. Run \`npm run docs\`.`);
}
