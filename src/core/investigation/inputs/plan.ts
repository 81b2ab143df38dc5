// Decides which candidates are read, and by which reader.
import { say, type Sentence } from '../../base/sentence';
import { NO_RECORD } from '../../logs/records';
import { LONGEST_SEARCH, type ReadAs } from './file-reader';
import { nameOf, type Candidate } from './read-file';
import type { Appearance } from './recognize';

const LOG_NAME = /\.log(?:[.-][^/]*)?$|^(?:messages|syslog|secure)(?:[.-][^/]*)?$/;
const DUMP_NAME = /^(?:nf_)?conntrack(?:-list)?(?:\.txt)?$|\.conntrack$/;
const PACKED_NAME = /\.(?:gz|xz|zst|bz2)$/;
const PACKING_RATIO = 4;

/** In folders, this many files that start like no input are looked at, and this much of them searched. */
export const MOST_STRANGERS = 500;
const MOST_SEARCHED = LONGEST_SEARCH + 2 ** 20;
/** Each dump or file of context allows for more, so that a thousand nodes are read whole. */
const STRANGERS_PER_INPUT = 10;
const SEARCHED_PER_INPUT = 2 ** 16;

const NOT_SEARCHED = say(
  'not-recognized',
)`It does not start like a dump, a log or context, and the folder has too much of that kind to search it all.`;
const UNFINISHED = say('unfinished')`It is still being written, or its capture was cut off.`;

export function readerOfRole({ role, listsBackends }: Candidate): ReadAs | undefined {
  if (listsBackends) return 'endpoints';
  return role === 'context' ? 'mixed' : role;
}

/** Chooses readers by content, and keeps a folder that was picked by mistake from taking minutes. */
export class Plan {
  private strangersLeft = MOST_STRANGERS;
  private bytesLeft = MOST_SEARCHED;

  get hasGivenUp(): boolean {
    return this.strangersLeft <= 0;
  }

  /** Or why the file is not read. Its name counts only where its content says nothing. */
  readerOf(candidate: Candidate, appearance: Appearance, size: number): ReadAs | Sentence {
    const name = nameOf(candidate);
    if (candidate.found && name.endsWith('.unfinished')) return UNFINISHED;
    if (appearance === 'log' || appearance === 'journal') return appearance;
    if (appearance === 'entries' || appearance === 'context') {
      this.strangersLeft += STRANGERS_PER_INPUT;
      this.bytesLeft += SEARCHED_PER_INPUT;
      return 'mixed';
    }
    if (candidate.found) this.strangersLeft--;
    if (appearance === 'instruction') return NO_RECORD;
    // Of a file that is no text, or cannot be opened or unpacked, reading gives the reason at once.
    if (appearance === 'binary' || (appearance === 'nothing' && size > 0)) return 'mixed';
    if (size === 0 && DUMP_NAME.test(name)) return 'dump';
    if (LOG_NAME.test(name) && (candidate.found || size === 0)) return 'log';
    return !candidate.found || this.affords(name, size) ? 'mixed' : NOT_SEARCHED;
  }

  private affords(name: string, size: number): boolean {
    const cost = Math.min(PACKED_NAME.test(name) ? size * PACKING_RATIO : size, LONGEST_SEARCH);
    if (cost > this.bytesLeft) return false;
    this.bytesLeft -= cost;
    return true;
  }
}
