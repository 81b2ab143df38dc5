// Decides which candidates are read, and by which reader.
import { say, type Sentence } from '../../base/sentence';
import { NO_RECORD } from '../../logs/records';
import type { Purpose, Request, Role } from '../request';
import type { Candidate } from './collect';
import type { ReadAs } from './file-reader';
import type { Appearance } from './recognize';

const MIB = 2 ** 20;
/** A file in a folder whose start looks like nothing is searched to its end up to this size. */
const LARGEST_UNKNOWN_FILE = 16 * MIB;
const LOG_NAME = /\.log(?:[.-][^/]*)?$|^(?:messages|syslog|secure)(?:[.-][^/]*)?$/;
const DUMP_NAME = /^(?:nf_)?conntrack(?:-list)?(?:\.txt)?$|\.conntrack$/;

const TOO_LARGE_TO_SEARCH = say(
  'not-recognized',
)`It does not start like a dump, a log or context, and is too large to search.`;

const UNFINISHED = say('unfinished')`It is still being written, or its capture was cut off.`;

export const nameOf = ({ trail }: Candidate): string => trail.at(-1) ?? '';

/** The role of the input that a file is, or lies in. */
const roleAsked = ({ input }: Candidate, { inputs }: Request): Role | undefined =>
  inputs[input].role;

/** A folder that was given as logs or as context is not searched for anything else. */
export function isWanted(role: Role, candidate: Candidate, request: Request): boolean {
  if (request.purpose === 'parse') return role === 'dump';
  const asked = roleAsked(candidate, request);
  if (asked === 'endpoints') return role === 'context' || role === asked;
  return asked === undefined || asked === 'dump' || asked === role;
}

export function readerOfRole(role: Role): ReadAs {
  return role === 'context' ? 'mixed' : role;
}

/** For a file with no role. Its name counts only where its content says nothing. */
export function readerByContent(
  candidate: Candidate,
  appearance: Appearance,
  size: number,
  purpose: Purpose,
): ReadAs | Sentence {
  if (candidate.found && nameOf(candidate).endsWith('.unfinished')) return UNFINISHED;
  if (appearance === 'instruction') return NO_RECORD;
  if (appearance === 'log' || appearance === 'journal') return appearance;
  // Of a file that cannot be opened or unpacked, reading gives the reason at once.
  if (appearance === 'nothing' ? size > 0 : appearance !== 'unknown') return 'mixed';
  if (size === 0 && DUMP_NAME.test(nameOf(candidate))) return 'dump';
  const hasLogName = LOG_NAME.test(nameOf(candidate));
  if (hasLogName && (candidate.found || size === 0)) return 'log';
  // A table is empty just after a flush, and the user chose this file to compare.
  if (size === 0 && !candidate.found && purpose === 'compare') return 'dump';
  return candidate.found && size > LARGEST_UNKNOWN_FILE ? TOO_LARGE_TO_SEARCH : 'mixed';
}
