import fs, { type Dirent } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { digits, InputError, say } from '../../core';
import type { FolderFile, Listing, Obstacle } from '../../core';
import { reasonOf } from './failures';

const MOST_ENTRIES = 500_000;
/** Blocking calls cost far less than the thread pool's. A pause after this many lets other work in. */
const FOLDERS_PER_TURN = 100;
/** Copies of /sys and of each process hold most of a sosreport's files, and nothing of use here. */
const PASSED_OVER = [
  /(?:^|\/)(?<!proc\/)sys\/(?:block|bus|class|devices|firmware|fs|kernel|module)\//,
  /(?:^|\/)proc\/\d+\/(?!net\/)[^/]+\//,
  /(?:^|\/)proc\/sys\/net\//,
  /(?:^|\/)(?:\.git|node_modules|__MACOSX)\//,
];
export const LEADS_OUT = say(
  'unread',
)`Not read: it is a link that leads out of the bundle, or nowhere.`;

/** Whether a path leads through a folder that is never looked into. */
export const isPassedOver = (within: string): boolean =>
  PASSED_OVER.some((pattern) => pattern.test(within));

function targetOf(link: string): string | undefined {
  try {
    return fs.realpathSync.native(link);
  } catch {
    return undefined;
  }
}

/** Walks one folder. It never follows a link that leads out of it. */
class Walk {
  private readonly files: FolderFile[] = [];
  private readonly obstacles: Obstacle[] = [];
  private entriesSeen = 0;
  private foldersSeen = 0;

  /** `root` is `folder` with its links resolved. */
  constructor(
    private readonly folder: string,
    private readonly root: string,
    private readonly name: string,
  ) {}

  async listing(): Promise<Listing> {
    await this.visit('', fs.readdirSync(this.root, { withFileTypes: true }));
    const files = this.files.sort((a, b) => (a.within < b.within ? -1 : 1));
    return { files, obstacles: this.obstacles };
  }

  private async visit(parent: string, entries: readonly Dirent[]): Promise<void> {
    this.entriesSeen += entries.length;
    if (this.entriesSeen > MOST_ENTRIES) {
      throw new InputError(
        say('too-many-files')`more than the limit of ${digits(MOST_ENTRIES)} files in one folder.`,
      );
    }
    for (const entry of entries) {
      const within = parent ? `${parent}/${entry.name}` : entry.name;
      if (entry.isFile()) this.add(within);
      else if (entry.isSymbolicLink()) this.follow(within);
      else if (entry.isDirectory()) await this.enter(within);
    }
  }

  private add(within: string, target?: string): void {
    const source = { name: `${this.name}/${within}`, path: path.join(this.folder, within) };
    this.files.push({ within, source, target });
  }

  private async enter(within: string): Promise<void> {
    if (isPassedOver(`${within}/`)) return;
    if (++this.foldersSeen % FOLDERS_PER_TURN === 0) await setImmediate();
    await this.visit(within, this.entriesIn(within));
  }

  /** Bundles keep the node's permissions, so some of their folders cannot be opened. */
  private entriesIn(within: string): Dirent[] {
    try {
      return fs.readdirSync(path.join(this.root, within), { withFileTypes: true });
    } catch (error) {
      this.obstacles.push({ within, kind: 'unreadable', why: reasonOf(error) });
      return [];
    }
  }

  /** A link to a folder within needs no following: the walk reaches that folder anyway. */
  private follow(within: string): void {
    const target = targetOf(path.join(this.root, within));
    if (target === this.root) return;
    if (!target?.startsWith(this.root + path.sep)) {
      this.obstacles.push({ within, kind: 'outside', why: LEADS_OUT });
    } else if (fs.statSync(target).isFile()) {
      this.add(within, path.relative(this.root, target).replaceAll(path.sep, '/'));
    }
  }
}

export async function listFolder(folder: string, name: string): Promise<Listing> {
  try {
    const shownName = name.replace(/(?<=.)[\\/]+$/, '');
    return await new Walk(folder, await fs.promises.realpath(folder), shownName).listing();
  } catch (error) {
    throw new InputError(reasonOf(error), name);
  }
}

export async function isFolder(file: string): Promise<boolean> {
  const stat = await fs.promises.stat(file).catch(() => undefined);
  return stat?.isDirectory() ?? false;
}
