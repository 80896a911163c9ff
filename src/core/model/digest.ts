import { createHash } from 'node:crypto';

/** The start of a SHA-256, in hex. Stored ids are made of these. */
export function digestOf(content: string | Buffer, length: number): string {
  return createHash('sha256').update(content).digest('hex').slice(0, length);
}
