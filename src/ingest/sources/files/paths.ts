import { existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { codeOf, StagewatchError } from '../../../core/model/errors.js';
import { unreadable } from '../../../runtime/text-files.js';

export const STANDARD_INPUT = '-';

export interface FoundFile {
  path: string;
  stats: Stats;
  /** Found in a folder or by a pattern, and not asked for by name. */
  isIncidental: boolean;
}

/** The files at paths and patterns, folders included to any depth, in order of name. Hidden ones count only if named. */
export function findFiles(paths: string[], onFault: (error: StagewatchError) => void): FoundFile[] {
  const found = new Map<string, FoundFile>();
  const folders = new Set<string>();
  const visit = (path: string, isIncidental: boolean): void => {
    try {
      const stats = statSync(path);
      if (!stats.isDirectory()) {
        if (stats.isFile() || !isIncidental) found.set(path, { path, stats, isIncidental });
        return;
      }
      // Links can lead in a circle.
      const real = realpathSync(path);
      if (folders.has(real)) return;
      folders.add(real);
      for (const name of readdirSync(path).sort()) if (!name.startsWith('.')) visit(join(path, name), true);
    } catch (error) {
      // Rotation can take a file away between the listing and the look at it.
      if (!isIncidental || codeOf(error) !== 'ENOENT') onFault(unreadable(path, error));
    }
  };
  for (const path of paths) {
    if (existsSync(path) || !isDynamicPattern(path)) {
      visit(path, false);
      continue;
    }
    const matches = globSync(path, {
      absolute: isAbsolute(path),
      onlyFiles: false,
      expandDirectories: false,
    });
    if (matches.length === 0)
      onFault(new StagewatchError('bad_input', `No file matches ${path}. Check the pattern.`));
    for (const match of matches.sort()) visit(match, true);
  }
  return [...found.values()];
}

/** Identifies a file even after a rename. A later file may reuse the number once this one is deleted. */
export function inodeOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}

/** Differs once the file has been written to. */
export function shapeOf(stats: Stats): string {
  return `${inodeOf(stats)}:${stats.size}:${stats.mtimeMs}`;
}
