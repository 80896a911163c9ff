import { destination, pino } from 'pino';
import { messageOf } from '../core/model/errors.js';
import type { Log } from '../runtime/log.js';
import { printable, printableJson } from '../runtime/printable.js';
import { ownSecrets, withoutSecrets } from './settings/own-secrets.js';
import type { Settings } from './settings/schema.js';

/** JSON for a collector, and sentences for a person at a terminal. */
export function createLog(settings: Settings): Log {
  const forPerson = {
    write: (line: string): void => {
      const { level: severity, msg, pod } = JSON.parse(line) as { level: string; msg: string; pod?: string };
      process.stderr.write(
        `${printable(`${severity === 'info' ? '' : `${severity}: `}${pod === undefined ? '' : `${pod}: `}${msg}`)}\n`,
      );
    },
  };
  const secrets = ownSecrets(settings);
  const clean = (value: unknown): unknown =>
    typeof value === 'string' ? withoutSecrets(value, secrets) : value;
  return pino(
    {
      level: settings.log_level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: {
        msg: clean,
        // A client's error holds its whole request, credentials included.
        err: (error: unknown) => clean(error instanceof Error ? error.stack : messageOf(error)),
      },
      hooks: { streamWrite: printableJson },
    },
    process.stderr.isTTY ? forPerson : destination({ dest: 2, sync: true }),
  );
}
