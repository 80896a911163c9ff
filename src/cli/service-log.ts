import { destination, pino } from 'pino';
import type { Log } from '../model/source.js';
import type { Settings } from '../settings/schema.js';
import { tell } from './output.js';

/** JSON for a collector, and sentences for a person at a terminal. */
export function createLog(level: Settings['log_level']): Log {
  const forPerson = {
    write: (line: string): void => {
      const { level: severity, msg, pod } = JSON.parse(line) as { level: string; msg: string; pod?: string };
      tell(`${severity === 'info' ? '' : `${severity}: `}${pod === undefined ? '' : `${pod}: `}${msg}`);
    },
  };
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
  };
  return pino(options, process.stderr.isTTY ? forPerson : destination({ dest: 2, sync: true }));
}
