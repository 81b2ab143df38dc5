import type { Stamp } from './time';

/** When and where a file was made, from a line in it or the bundle around it. */
export interface Origin {
  time?: Stamp;
  host?: string;
  bootId?: string;
  /** The first two numbers of the kernel's release. */
  kernel?: [major: number, minor: number];
  namespace?: Namespace;
  /** Within one boot, it tells namespaces apart that nothing names. */
  netnsInode?: number;
}

/** How a dump is known to be less than the whole table. */
export type Shortfall =
  /** It lost its first or its last row. */
  | { kind: 'cut' }
  /** It has fewer rows than conntrack counted. */
  | { kind: 'filtered' }
  /** Its collector kept only the end of it. */
  | { kind: 'tail' }
  | { kind: 'clipped'; column: number };

/** A member of an archive, as the host keeps it in memory. */
export interface HeldContent {
  /** Each is packed by itself. */
  blocks: Uint8Array[];
  /** Unpacked. */
  size: number;
  /** The archive ended in the middle of it. */
  isCut?: boolean;
}

/** An input, described as plain data. It has one of `path`, `bytes` and `text`, or none for standard input. */
export interface Source {
  /** What results call it. */
  name: string;
  path?: string;
  bytes?: Uint8Array;
  text?: string;
  /** For a member of an archive. Its `path` leads into the archive, and is not on disk. */
  held?: HeldContent;
  /** The number of the first line, for a selection. */
  firstLine?: number;
  origin?: Origin & { partial?: Shortfall };
  /** Changes whenever `text` or `bytes` do. With it, they need not be hashed to be recognised. */
  revision?: string;
  /** Another file that is read as the rest of this one. */
  sequel?: Source;
}

/** The network namespace that a command ran in, where that is not the node's own. */
export type Namespace =
  | { by: 'name'; name: string }
  | { by: 'process'; pid: number }
  /** A container or a pod. It may share the node's network. */
  | { by: 'container'; name: string }
  /** The command does not say which, as in `nsenter -t $PID -n`. `name` is what was typed. */
  | { by: 'other'; name: string };

export const namespaceName = (namespace: Namespace): string =>
  namespace.by === 'process' ? `pid-${namespace.pid}` : namespace.name;

/** Undefined is the node's own. */
export function sameNamespace(a: Namespace | undefined, b: Namespace | undefined): boolean {
  return a && b ? a.by === b.by && namespaceName(a) === namespaceName(b) : a === b;
}

/** Where a command is known to have run. `node` is the node's own network namespace. */
export type RanIn = Namespace | 'node';

export const namespaceIn = (ranIn: RanIn | undefined): Namespace | undefined =>
  ranIn === 'node' ? undefined : ranIn;
