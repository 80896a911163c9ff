import { examine } from '../../app/doctor.js';
import { loadSettings } from '../../app/settings/load.js';
import type { Check } from '../../core/model/check.js';
import { printable } from '../../runtime/printable.js';
import type { Flags } from '../flags.js';
import { CHECK_FAILED, print, printJson } from '../output.js';
import { screenOf, type Style } from '../terminal/text.js';

const MARKS: Record<Check['state'], [Style, string]> = {
  ok: ['green', '✓'],
  warning: ['yellow', '!'],
  failed: ['red', '✗'],
};

export async function doctor(flags: Flags): Promise<void> {
  const checks = await examine(loadSettings(flags, process.env));
  const { paint } = screenOf(process.stdout);
  const line = ({ name, state, text }: Check): string =>
    `${paint(...MARKS[state])} ${name.padEnd(10)} ${printable(text)}`;
  await (flags.json === true ? printJson(checks) : print(checks.map(line)));
  if (checks.some(({ state }) => state === 'failed')) process.exitCode = CHECK_FAILED;
}
