import { readdirSync, realpathSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, StagewatchError } from '../../model/errors.js';
import { BinaryFileError } from './decoding.js';

export const STANDARD_INPUT = '-';

export interface FoundFile {
  path: string;
  stats: Stats;
  /** Found in a folder, and not asked for by name. */
  isIncidental: boolean;
}

/** The files at the paths, folders included to any depth, in order of name. Hidden ones count only if named. */
export function findFiles(paths: string[], onFault: (error: StagewatchError) => void): FoundFile[] {
  const found: FoundFile[] = [];
  const folders = new Set<string>();
  const visit = (path: string, isIncidental: boolean): void => {
    try {
      const stats = statSync(path);
      if (!stats.isDirectory()) {
        if (stats.isFile() || !isIncidental) found.push({ path, stats, isIncidental });
        return;
      }
      // Links can lead in a circle.
      const real = realpathSync(path);
      if (folders.has(real)) return;
      folders.add(real);
      for (const name of readdirSync(path).sort()) if (!name.startsWith('.')) visit(join(path, name), true);
    } catch (error) {
      onFault(unreadable(path, error));
    }
  };
  for (const path of paths) visit(path, false);
  return found;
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
