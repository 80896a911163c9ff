import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { StagewatchError } from '../core/model/errors.js';
import { unreadable } from '../ingest/sources/files/paths.js';

export function textIn(path: string): string {
  try {
    return readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function certificateIn(path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  const pem = textIn(path);
  try {
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new StagewatchError('bad_input', `The CA file ${path} holds no PEM certificate.`, { cause });
  }
}
