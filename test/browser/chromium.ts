import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (executablePath === undefined)
    throw new Error('No chromium is on PATH. Install it, or set CHROMIUM to its path.');
  return chromium.launch({ executablePath, args: QUIET });
}
