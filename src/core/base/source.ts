import type { Stamp } from './time';

/** When and where a file was made, from a line in it or the bundle around it. */
export interface Origin {
  time?: Stamp;
  host?: string;
  bootId?: string;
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
  | { by: 'container'; name: string };
