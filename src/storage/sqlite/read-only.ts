import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import Sqlite, { type Database } from 'better-sqlite3';

// `immutable` can only be given in a URI, and the library reads this once, before it opens its first file.
process.env.SQLITE_USE_URI = '1';

/** Whether a store is there, and cannot be changed. */
export function isReadOnly(path: string): boolean {
  try {
    for (const each of [path, dirname(path)]) accessSync(each, constants.W_OK);
    return false;
  } catch {
    return existsSync(path);
  }
}

/** Reading a -wal file needs a -shm file, which only a writer can make. Without a -wal file the store is read as it stands. */
export function openReadOnly(path: string): Database {
  if (!existsSync(`${path}-wal`))
    return new Sqlite(`${pathToFileURL(path).href}?immutable=1`, { readonly: true });
  return new Sqlite(existsSync(`${path}-shm`) ? path : temporaryCopy(path), { readonly: true });
}

export function pathOf({ name }: Database): string {
  return name.startsWith('file:') ? fileURLToPath(name) : name;
}

/** A writable copy, which goes when the process ends. */
export function temporaryCopy(path: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const file of [path, `${path}-wal`].filter(existsSync)) {
    copyFileSync(file, join(folder, basename(file)), constants.COPYFILE_FICLONE);
    chmodSync(join(folder, basename(file)), 0o600);
  }
  return join(folder, basename(path));
}
