import { say, type Sentence } from './sentence';

/** Something that looked like input and was not read, or a caveat on a result. */
export interface Problem extends Sentence {
  file: string;
  line?: number;
}

export interface Location {
  file: string;
  line: number;
}

/** The job cannot be done with this input. The message is complete and meant for the user. */
export class InputError extends Error {
  override name = 'InputError';

  /** Readers refuse without knowing their `file`; `inFile` adds it. */
  constructor(
    readonly sentence: Sentence,
    readonly file?: string,
  ) {
    super(file === undefined ? sentence.message : `${file}: ${sentence.message}`);
  }
}

/** The codes of the reasons why a whole and sound file is not read. Nothing of a table is lost. */
export const OF_NO_USE: ReadonlySet<string> = new Set([
  'other-table',
  'failed-command',
  'binary-capture',
  'binary-journal',
]);

/** A problem as the reason why its whole file is of no use. It says "Not read" by itself. */
export function reasonFrom({ code, parts, message }: Problem): Sentence {
  return { code: OF_NO_USE.has(code) ? code : 'unreadable-file', parts, message };
}

/** For a file that may hold evidence, and of which nothing could be read. */
export function unreadableFile(reason: Sentence): Sentence {
  return reason.code === 'unreadable-file' ? reason : say('unreadable-file')`Not read: ${reason}`;
}

/** Evidence may be missing: a file could not be read at all, or only in part, or holds an error for its table. */
export const isLostFile = ({ code }: Sentence): boolean =>
  code === 'unreadable-file' || code === 'damaged-file' || code === 'failed-table';

function inFile(file: string, error: unknown): unknown {
  const lacksFile = error instanceof InputError && error.file === undefined;
  return lacksFile ? new InputError(error.sentence, file) : error;
}

export function naming<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw inFile(file, error);
  }
}

const MOST_LISTED = 100;

/** Keeps the first problems of a file and counts the rest. */
export class ProblemList {
  private readonly listed: Problem[] = [];
  private total = 0;

  constructor(private readonly file: string) {}

  add(line: number | undefined, sentence: Sentence): void {
    if (this.total++ >= MOST_LISTED) return;
    this.listed.push({ file: this.file, line, ...sentence });
  }

  toArray(): Problem[] {
    const sorted = [...this.listed].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
    if (this.total <= MOST_LISTED) return sorted;
    const capped = say(
      'more-problems',
    )`${this.total} problems in all; only the first ${MOST_LISTED} are listed.`;
    return [...sorted, { file: this.file, ...capped }];
  }
}
