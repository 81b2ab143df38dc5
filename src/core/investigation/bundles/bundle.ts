import type { Problem } from '../../base/problem';
import type { Origin, Source } from '../../base/source';
import type { FileSystem, FolderFile } from '../inputs/file-system';
import type { FileRole } from '../request';

/** The files under one folder. Their paths are within that folder. */
export interface Folder {
  name: string;
  files: readonly FolderFile[];
  fileSystem: FileSystem;
  /** The network namespace to take, instead of the host's own. */
  namespace?: string;
}

/** A file that is worth reading. With no role, its content decides. */
export interface Pick {
  file: FolderFile;
  role?: FileRole;
  origin?: Source['origin'];
}

export interface Picks {
  picks: Pick[];
  problems: Problem[];
  /** Known when all of the files were taken on one node at one moment. */
  origin?: Origin;
}

/** How a collector lays out its files. It narrows tens of thousands of them to a few. */
export interface Layout {
  /** Matches a path that only this collector makes. The first group is the bundle's folder. */
  root: RegExp;
  /** Whether `pick` can have a use for the file at this path. No others are kept of an archive. */
  wants(within: string): boolean;
  pick(bundle: Folder): Promise<Picks>;
}

const NAMESPACE_PATHS = [
  /(?:^|\/)sos_commands\/[^/]+\/namespaces\/([^/]+)\//,
  /(?:^|\/)ip_netns_exec_([^/]+?)_(?:conntrack|ip6?tables|nft|ip|ss|netstat|sysctl|cat)[_.-]/,
  /(?:^|\/)ip_netns_([^/]+)\//,
];

/** The network namespace that a collector ran a command in. Undefined for the host's own. */
export function namespaceOf(within: string): string | undefined {
  for (const pattern of NAMESPACE_PATHS) {
    const match = pattern.exec(within);
    if (match) return match[1];
  }
  return undefined;
}

/** Best first. Content decides what a file is, but a name says where to look first. */
const PROMISING_NAMES = [
  /conntrack|(?:^|[-_.])(?:ct|dump|capture|before|after)(?![a-z])/i,
  /tables|nft|(?:^|[-_.])(?:rules?|routes?|addr|ip|ss|date|hostname|ovn|ovs|log)(?![a-z])/i,
];

/** For a folder that may be too large to look at whole. Otherwise the higher in it, the earlier. */
export function promisingFirst<File>(
  files: readonly File[],
  pathOf: (file: File) => string,
): File[] {
  const ranked = files.map((file) => {
    const names = pathOf(file).split('/');
    const rank = PROMISING_NAMES.findIndex((pattern) => pattern.test(names[names.length - 1]));
    return { file, rank: rank < 0 ? PROMISING_NAMES.length : rank, depth: names.length };
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.depth - b.depth).map(({ file }) => file);
}

/** The files that match, in the order of the patterns. */
export function matching(files: readonly FolderFile[], patterns: readonly RegExp[]): FolderFile[] {
  const found = patterns.flatMap((pattern) => files.filter(({ within }) => pattern.test(within)));
  return [...new Set(found)];
}

/** Collectors link one file under several names. */
export function withoutRepeats(files: readonly FolderFile[]): FolderFile[] {
  const byTarget = new Map<string, FolderFile>();
  for (const file of files) {
    const target = file.target ?? file.within;
    if (!byTarget.has(target)) byTarget.set(target, file);
  }
  return [...byTarget.values()];
}
