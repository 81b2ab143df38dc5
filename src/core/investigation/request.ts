import type { Source } from '../base/source';
import type { Settings } from './settings';

/** What the user says that an input is. With no role, its content decides. */
export type Role = FileRole | 'endpoints';

/** `endpoints` are context, with a reader that takes bare addresses too. */
export type FileRole = 'dump' | 'log' | 'context';

/** A file, a folder or a text. */
export interface Input {
  source: Source;
  role?: Role;
  /** The logs and context that lie with its dumps are not wanted. */
  dumpsOnly?: boolean;
}

/** What the user changed in how the inputs were sorted. Plain data, which a panel stores. */
export interface Corrections {
  /** The keys of files or snapshots to leave out. */
  removed?: string[];
  /** The keys of snapshots to leave out with all their context. A dump's file has its snapshot's key. */
  removedSnapshots?: string[];
  /** By the key of a snapshot, its time as typed. */
  times?: Record<string, string>;
  /** By the key of a snapshot, the name of its node. */
  nodes?: Record<string, string>;
  /** The keys of snapshots, in the order that they must have. */
  order?: string[];
}

/** What to load. It is the same for every command. */
export interface Request {
  inputs: readonly Input[];
  settings: Settings;
  corrections?: Corrections;
  /** Epoch milliseconds. The core has no clock of its own. */
  now: number;
}

/** Stays the same when other inputs come and go, which a short name does not. */
export const keyOfSource = ({ path, name }: Source): string => path ?? name;
