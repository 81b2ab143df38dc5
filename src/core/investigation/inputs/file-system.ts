import type { Sentence } from '../../base/sentence';
import type { Source } from '../../base/source';
import type { FileContent, ReadAs } from './file-reader';

export interface FolderFile {
  /** Its path within the folder, with `/` between the parts. */
  within: string;
  source: Source;
  /** Where a link leads, as a path within the folder. */
  target?: string;
}

/** What lies in a folder and cannot be read. */
export interface Obstacle {
  within: string;
  /** `outside`: a link that leads out of the folder, or nowhere. Of `unreadable`, `why` is only the reason. */
  kind: 'outside' | 'unreadable' | 'remark';
  why: Sentence;
}

export interface Listing {
  files: FolderFile[];
  obstacles: Obstacle[];
}

export interface ReadJob {
  source: Source;
  as: ReadAs;
}

export interface Refusal {
  refusal: Sentence;
}

/** All that the core asks of the place where files lie. */
export interface FileSystem {
  /** Undefined for what is no folder. */
  list(source: Source): Promise<Listing | undefined>;
  /** In bytes, as stored. */
  sizeOf(source: Source): number;
  /** Changes whenever the content may have. */
  revisionOf(source: Source): string;
  /** Up to this many characters from the start. Empty when the file cannot be read. */
  readStart(source: Source, length?: number): Promise<string>;
  /** Feeds each file to a `fileReader`. One that fails does not stop the others. */
  readAll(jobs: readonly ReadJob[]): Promise<(FileContent | Refusal)[]>;
}
