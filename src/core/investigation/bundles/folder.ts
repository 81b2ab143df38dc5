import { addTo } from '../../base/lists';
import type { Problem } from '../../base/problem';
import { say } from '../../base/sentence';
import { digits } from '../../base/words';
import { lockOwner } from '../../recording/lock';
import type { FolderFile } from '../inputs/file-system';
import {
  namespaceOf,
  promisingFirst,
  withoutRepeats,
  type Folder,
  type Layout,
  type Pick,
  type Picks,
} from './bundle';
import { mustGather } from './must-gather';
import { sosreport } from './sosreport';

const LAYOUTS: readonly Layout[] = [sosreport, mustGather];
/** Each costs a look at its start. A thousand nodes with a dozen files each stay below this. */
const MOST_LOOSE_FILES = 20_000;

/** The picks of one bundle, or of the files that belong to none. */
export interface Collection extends Picks {
  /** The bundle's folder, ending in `/` unless it is the whole folder. */
  root?: string;
}

export function bundleRoots(paths: readonly string[]): Map<string, Layout> {
  const roots = new Map<string, Layout>();
  for (const within of paths) {
    const layout = LAYOUTS.find(({ root }) => root.test(within));
    const root = layout?.root.exec(within)?.[1];
    if (layout && root !== undefined && !roots.has(root)) roots.set(root, layout);
  }
  return roots;
}

/** A must-gather can hold sosreports, so a file belongs to the innermost bundle around it. */
export function rootOf(within: string, roots: ReadonlyMap<string, Layout>): string | undefined {
  for (let end = within.lastIndexOf('/'); end > 0; end = within.lastIndexOf('/', end - 1)) {
    const root = within.slice(0, end + 1);
    if (roots.has(root)) return root;
  }
  return roots.has('') ? '' : undefined;
}

function seenFrom(root: string, file: FolderFile): FolderFile {
  const target = file.target?.startsWith(root) ? file.target.slice(root.length) : file.target;
  return { ...file, within: file.within.slice(root.length), target };
}

const isRecordersLock = (within: string): boolean =>
  lockOwner(within.slice(within.lastIndexOf('/') + 1)) !== undefined;

function looseFiles({ name, namespace }: Folder, files: readonly FolderFile[]): Collection {
  const own = withoutRepeats(files).filter(
    ({ within }) => namespaceOf(within) === namespace && !isRecordersLock(within),
  );
  const kept = new Set(promisingFirst(own, ({ within }) => within).slice(0, MOST_LOOSE_FILES));
  const picks = own.filter((file) => kept.has(file)).map((file): Pick => ({ file }));
  if (own.length === picks.length) return { picks, problems: [] };
  const left = digits(own.length - picks.length);
  const limit = digits(MOST_LOOSE_FILES);
  const capped = say(
    'unreadable-file',
  )`Not read: ${left} files past the limit of ${limit}. Give a smaller folder.`;
  return { picks, problems: [{ file: name, ...capped } satisfies Problem] };
}

/** Finds the bundles in a folder, and lets each choose its files. All other files are candidates. */
export async function collectionsIn(folder: Folder): Promise<Collection[]> {
  const roots = bundleRoots(folder.files.map(({ within }) => within));
  const byRoot = new Map<string | undefined, FolderFile[]>();
  for (const file of folder.files) addTo(byRoot, rootOf(file.within, roots), file);
  const collections = [looseFiles(folder, byRoot.get(undefined) ?? [])];
  for (const [root, layout] of roots) {
    const files = (byRoot.get(root) ?? []).map((file) => seenFrom(root, file));
    collections.push({ ...(await layout.pick({ ...folder, files })), root });
  }
  return collections;
}

/** The network namespaces that have a dump of their own. */
export function namespacesIn(files: readonly FolderFile[]): string[] {
  const dumps = files.filter(({ within }) => /conntrack(?:_-L[^/]*|\.txt)$/.test(within));
  return [...new Set(dumps.flatMap(({ within }) => namespaceOf(within) ?? []))];
}
