// npm also runs this before each `npx stagewatch` in a checkout, where building again would pull the files from under a running service.
import { existsSync } from 'node:fs';

if (process.env.npm_command !== 'exec' || !existsSync('dist/main.js')) {
  await import('./build.js');
  await import('./build-library.js');
}
