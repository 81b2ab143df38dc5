// A text's start can mislead. What the reader of dumps made of all of it says whether it is a log.
import { isLostFile, reasonFrom } from '../../base/problem';
import { say } from '../../base/sentence';
import { splitDumps, wholeDump } from '../../dump/dumps';
import type { Log } from '../../logs/log-reader';
import type { FileContent } from './file-reader';
import type { ReadFile } from './read-file';

const NOT_RECOGNIZED = say('not-recognized')`It holds no entries, log lines or context.`;

/** Events and deleted entries serve as a log, and so may a text in which nothing else was found. */
export function mayBeLog({ reading, pieces, log, journal }: FileContent): boolean {
  if (log ?? journal) return false;
  if (reading) return wholeDump(reading).notSnapshot !== undefined;
  return pieces.every(({ kind }) => kind === 'origin');
}

function saysSomething(log: Log): boolean {
  return log.mentions.length + log.rows.table.size + log.owners.size + log.tableFull.length > 0;
}

/** `asLog` is the same file, read as a log. A pasted session can be both. */
export function afterSecondLook(file: ReadFile, asLog: FileContent | undefined): ReadFile {
  const { reading, pieces = [], problems = [] } = file.content ?? {};
  const log = asLog?.log;
  if (log && saysSomething(log)) {
    const holdsDump = reading !== undefined && splitDumps(reading).dumps.length > 0;
    const context = reading ? pieces : [];
    return {
      ...file,
      content: { ...asLog, reading: holdsDump ? reading : undefined, pieces: context },
    };
  }
  // What is left is a time or a host name, which is of no use without its table.
  if (reading ?? (pieces.length > 0 && !problems.some(isLostFile))) return file;
  return {
    ...file,
    content: undefined,
    isEmpty: file.content?.isEmpty,
    refusal: problems.map(reasonFrom).at(0),
    unused: NOT_RECOGNIZED,
  };
}
