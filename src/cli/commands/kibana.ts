import { loadSettings } from '../../app/settings/load.js';
import { counted, listed } from '../../core/model/wording.js';
import { importFile, installInKibana, type Receipt } from '../../kibana/install.js';
import { printable } from '../../runtime/printable.js';
import type { Flags } from '../flags.js';
import { CHECK_FAILED, print, printBytes, printJson, tell, warn } from '../output.js';

const NOUNS: Record<Receipt['type'], [one: string, many?: string]> = {
  dashboard: ['dashboard'],
  'index-pattern': ['data view'],
  search: ['saved search', 'saved searches'],
  tag: ['tag'],
  rule: ['rule'],
};

export async function install(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const receipts = await installInKibana(settings, flags.rules !== false);
  const inState = (...states: Receipt['state'][]): Receipt[] =>
    receipts.filter(({ state }) => states.includes(state));
  const [installed, refused, skipped] = [
    inState('created', 'updated'),
    inState('refused'),
    inState('skipped'),
  ];
  const nameOf = ({ type, id, title }: Receipt): string => `${NOUNS[type][0]} "${title}" (${id})`;

  const links = installed.flatMap(({ title, url }) => (url === null ? [] : printable(`  ${title}: ${url}`)));
  await (flags.json === true ? printJson(receipts) : print([`Installed ${inWords(installed)}.`, ...links]));
  if (settings.kibana_api_key !== undefined && installed.some(({ type }) => type === 'rule'))
    tell(
      'The rules run on this API key, and stop if it expires or is deleted. Keep it, or install again with one that lasts.',
    );
  for (const receipt of installed)
    if (receipt.note !== null) warn(`The ${nameOf(receipt)} was ${receipt.note}.`);
  for (const receipt of refused)
    tell(`stagewatch: Kibana refused the ${nameOf(receipt)}: ${receipt.note ?? ''}.`);
  if (skipped.length > 0) tell(`stagewatch: It holds back ${inWords(skipped)} until that is mended.`);
  if (installed.length < receipts.length) process.exitCode = CHECK_FAILED;
}

export function exportObjects(flags: Flags): Promise<void> {
  return printBytes(Buffer.from(importFile(loadSettings(flags, process.env))));
}

function inWords(receipts: Receipt[]): string {
  const counts = Object.entries(NOUNS).flatMap(([kind, nouns]) => {
    const count = receipts.filter(({ type }) => type === kind).length;
    return count === 0 ? [] : counted(count, ...nouns);
  });
  return listed(counts) || 'nothing';
}
