import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';

export class BinaryFileError extends Error {}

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

export function unreadable(path: string, cause: unknown): StagewatchError {
  const code = codeOf(cause) ?? '';
  let why = `${messageOf(cause)}. Check the file.`;
  if (cause instanceof BinaryFileError) why = 'it is not text. Give a log, plain or gzipped.';
  else if (code === 'ENOENT' || code === 'ENOTDIR') why = 'there is no such file or folder. Check the path.';
  else if (code === 'EACCES' || code === 'EPERM')
    why = 'permission denied. Make it readable, or run as a user who can read it.';
  else if (code.startsWith('Z_')) why = `its gzip data is damaged (${messageOf(cause)}). Copy it again.`;
  return new StagewatchError('bad_input', `Cannot read ${path}: ${why}`, { cause });
}
