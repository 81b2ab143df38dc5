// A file on its way through loading.
import type { Problem } from '../../base/problem';
import type { Sentence } from '../../base/sentence';
import type { Origin, RanIn, Source } from '../../base/source';
import type { Dump } from '../../dump/dumps';
import type { FolderSummary } from '../investigation';
import type { FileRole, Request } from '../request';
import type { Options } from '../settings';
import type { FileContent } from './file-reader';

/** A file that may be worth reading. */
export interface Candidate {
  key: string;
  source: Source;
  /** Which of the request's inputs it is, or lies in. */
  input: number;
  role?: FileRole;
  /** Its input was given as logs or as context, and is not searched for anything else. */
  only?: FileRole;
  /** It was given as the list of live backends. */
  listsBackends?: boolean;
  /** Found in a folder, and not named by the user. */
  found: boolean;
  /** The folders that lead to it, and then its name. They tell nodes and moments apart. */
  trail: string[];
  /** When and where the bundle around it was made. */
  origin?: Origin;
  /** The network namespace that its collector filed it under. */
  ranIn?: RanIn;
  /** Why it will not be read. */
  refusal?: Sentence;
}

/** A candidate after reading. It has content, a refusal, or a reason why it is of no use. */
export interface ReadFile extends Candidate {
  content?: FileContent;
  unused?: Sentence;
  isEmpty?: boolean;
  /** The dumps of its text, once a command has said how to split it. */
  split?: { dumps: Dump[]; problems: Problem[] };
}

/** All that was read for a request. */
export interface Loaded {
  request: Request;
  options: Options;
  files: readonly ReadFile[];
  folders: readonly FolderSummary[];
  /** With the folders themselves. */
  problems: readonly Problem[];
}

export const nameOf = ({ trail }: Candidate): string => trail.at(-1) ?? '';

export const isWanted = (role: FileRole, { only = role }: Candidate): boolean => only === role;
