import { once } from 'node:events';
import { type Fault, StagewatchError } from '../core/model/errors.js';
import { counted } from '../core/model/wording.js';
import { printable, printableJson } from '../runtime/printable.js';

export const EXIT_CODES: Record<Fault, number> = {
  not_found: 1,
  bad_input: 2,
  too_large: 2,
  conflict: 2,
  damaged: 2,
  unavailable: 3,
};
export const CHECK_FAILED = 1;

/** Data goes to standard output, and no faster than its reader takes it. */
export async function printBytes(bytes: Uint8Array): Promise<void> {
  if (bytes.length > 0 && !process.stdout.write(bytes)) await once(process.stdout, 'drain');
}

export function print(lines: string[]): Promise<void> {
  return printBytes(Buffer.from(lines.map((line) => `${line}\n`).join('')));
}

export function printJson(value: unknown): Promise<void> {
  return print([printableJson(JSON.stringify(value, null, 2))]);
}

/** Messages go to standard error. */
export function tell(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

/** The one place where errors become exit codes. The command may go on, and the gravest fault decides. */
export function reportFault(error: StagewatchError): void {
  tell(`stagewatch: ${error.message}`);
  process.exitCode = Math.max(Number(process.exitCode ?? 0), EXIT_CODES[error.fault]);
}

export function reportRefusals(
  refused: { id: string; reason: string }[],
  location: string,
  command: string,
): void {
  const [first] = refused;
  if (first === undefined) return;
  const what = `${location} refused ${counted(refused.length, 'record')}, such as ${first.id}: ${first.reason}`;
  reportFault(new StagewatchError('bad_input', `${what}. Mend that, and ${command} again.`));
}

export function warn(message: string): void {
  tell(`stagewatch: warning: ${message}`);
}

/** An empty list is an answer, and no fault. */
export function tellNothingFound(what: string, location: string): void {
  const hint = 'there is no store yet. Run `stagewatch ingest` or `stagewatch serve`, or check --data-dir.';
  tell(`No ${what} found${location === ':memory:' ? `: ${hint}` : ` in ${location}.`}`);
}
