import { InputError } from './problem';
import { joined, say } from './sentence';

const MIB = 2 ** 20;
/** A block longer than this is a single line. */
export const PIECE = MIB;

const SNIFFED_CHARACTERS = 1024;
const MOST_SHARE_NOT_TEXT = 0.1;
// eslint-disable-next-line no-control-regex
const NOT_TEXT = /[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]/g;
/** Truncating a file under its writer leaves NULs at its start, and a crash leaves them anywhere. */
const HOLE = /\0{2,}/g;
const HOLE_AT_END = /(?<!\0)\0+$/;
/** A CR at the very end waits, in case its LF comes in the next chunk. */
const LINE_BREAK = /\r\n|\r(?!$)|\n/;

const BINARY = joined('not-text', [
  'this is not text. ',
  'Unpack an archive first, and save UTF-16 with a byte-order mark.',
]);

export function looksBinary(start: string): boolean {
  const text = start.includes('\n') ? start.replace(HOLE_AT_END, '') : start;
  return (text.match(NOT_TEXT)?.length ?? 0) > text.length * MOST_SHARE_NOT_TEXT;
}

/** Where the last whole line of a text ends. */
function endOfLines(text: string): number {
  const afterFeed = text.lastIndexOf('\n') + 1;
  return afterFeed + text.slice(afterFeed, -1).lastIndexOf('\r') + 1;
}

/**
 * Turns chunks that end anywhere into blocks of whole lines, each line ending in one `\n`. Lines
 * break where VS Code breaks them.
 */
export class LineBlocks {
  /** The start of a line, or all of a text that is too short to sniff yet. */
  private rest = '';
  private isSniffed = false;
  private hasInput = false;
  /** Of the line that is being gathered. */
  private limit: number;

  /**
   * `linesRead` numbers the line in a refusal. `takeStart` is offered the start of a line that is
   * too long, and returns how much of it it took. `limitFor` may allow that one line more.
   */
  constructor(
    private readonly longestLine: number,
    private readonly take: (block: string) => void,
    private readonly linesRead: () => number,
    private readonly takeStart?: (start: string) => number,
    private readonly limitFor?: (start: string) => number | undefined,
  ) {
    this.limit = longestLine;
  }

  get isAtLineStart(): boolean {
    return this.rest === '';
  }

  write(chunk: string): void {
    // No piece is longer than a line may be, so only a line that spans pieces needs measuring.
    for (let at = 0; at < chunk.length; at += PIECE) {
      const piece = chunk.slice(at, at + PIECE);
      if (this.isSniffed) this.writePiece(piece);
      else this.writeStart(piece);
    }
  }

  /** Returns whether the last line lacked its line break. */
  end(): boolean {
    // A file that is all one hole has lost its text, and is no empty one.
    if (!this.isSniffed && this.hasInput && !this.rest) throw new InputError(BINARY);
    if (!this.isSniffed) this.sniff();
    const last = this.rest.replace(HOLE_AT_END, '');
    const isUnterminated = /[^\r\n]/.test(last.slice(-1));
    if (last) this.emit(isUnterminated ? `${last}\n` : last);
    return isUnterminated;
  }

  private writeStart(piece: string): void {
    this.hasInput = true;
    this.rest += this.rest ? piece : piece.replace(/^\0+/, '');
    if (this.rest.length >= SNIFFED_CHARACTERS) this.sniff();
  }

  private sniff(): void {
    const start = this.rest;
    if (looksBinary(start.slice(0, SNIFFED_CHARACTERS))) throw new InputError(BINARY);
    this.isSniffed = true;
    this.rest = '';
    this.writePiece(start);
  }

  private writePiece(piece: string): void {
    let text = piece.includes('\0') ? piece.replace(HOLE, '\0') : piece;
    if (this.rest.endsWith('\r')) {
      text = this.rest + text;
      this.rest = '';
    }
    const firstBreak = LINE_BREAK.exec(text);
    this.lengthenLine(text.slice(0, firstBreak?.index));
    if (!firstBreak) return;
    // The line that spans two chunks goes alone, which spares copying the rest.
    this.take(`${this.rest}\n`);
    this.limit = this.longestLine;
    const start = firstBreak.index + firstBreak[0].length;
    const end = endOfLines(text);
    if (end > start) this.emit(text.slice(start, end));
    this.rest = text.slice(end);
  }

  private lengthenLine(more: string): void {
    this.rest += more;
    if (this.rest.length <= this.limit) return;
    this.limit = this.limitFor?.(this.rest) ?? this.limit;
    if (this.rest.length <= this.limit) return;
    this.rest = this.rest.slice(this.takeStart?.(this.rest));
    if (this.rest.length <= this.limit) return;
    const limit = `the limit of ${this.limit / MIB} MiB`;
    throw new InputError(
      say('line-too-long')`line ${this.linesRead() + 1} is longer than ${limit}.`,
    );
  }

  private emit(block: string): void {
    this.take(block.includes('\r') ? block.replace(/\r\n?/g, '\n') : block);
  }
}

export function countLines(block: string, from = 0, to = block.length): number {
  let count = 0;
  for (let at = block.indexOf('\n', from); at >= 0 && at < to; at = block.indexOf('\n', at + 1)) {
    count++;
  }
  return count;
}
