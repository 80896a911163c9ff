import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { livePathOf } from './file-names.js';
import { type FoundFile, inodeOf } from './paths.js';

/** The files beside a log's own that it may have been rotated to: those named like it, and the one with this inode. */
export function neighboursOf(path: string, inode: string | null): FoundFile[] {
  // The kubelet's /var/log/containers holds links, and rotation happens where they lead.
  const real = orNothing(() => realpathSync(path)) ?? path;
  const [folder, own] = [dirname(real), basename(real)];
  return (orNothing(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const isRotatedName = livePathOf(name) === own;
    if (name === own || (!isRotatedName && inode === null)) return [];
    const stats = orNothing(() => statSync(join(folder, name)));
    if (stats?.isFile() !== true || (!isRotatedName && inodeOf(stats) !== inode)) return [];
    return [{ path: join(folder, name), stats, isIncidental: true }];
  });
}

/** Files come and go while they are rotated, and the caller records a gap if the one that it needs is not found. */
function orNothing<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
