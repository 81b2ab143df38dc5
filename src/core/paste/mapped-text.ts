import { lastAtMost } from '../table/table';

/** Lines count from 1 and columns from 0. */
export interface Position {
  line: number;
  column: number;
}

/** Characters of one line, from `start` up to `end`. */
export interface LineSpan {
  line: number;
  start: number;
  end: number;
}

interface Piece extends Position {
  offset: number;
}

/** Text that was cut and joined from a file, and still knows where each character stood. */
export class MappedText {
  private constructor(
    readonly text: string,
    private readonly pieces: readonly Piece[],
  ) {}

  static ofLine(text: string, line: number, column = 0): MappedText {
    return new MappedText(text, [{ offset: 0, line, column }]);
  }

  /** `glue` stands between the parts and has no place of its own. */
  static join(parts: readonly MappedText[], glue = ''): MappedText {
    const pieces: Piece[] = [];
    let offset = 0;
    for (const part of parts) {
      for (const piece of part.pieces) pieces.push({ ...piece, offset: piece.offset + offset });
      offset += part.text.length + glue.length;
    }
    return new MappedText(parts.map((part) => part.text).join(glue), pieces);
  }

  get line(): number {
    return this.locate(0).line;
  }

  locate(offset: number): Position {
    const piece = this.pieces[this.pieceAt(offset)];
    return { line: piece.line, column: piece.column + offset - piece.offset };
  }

  /** Where the characters from `start` up to `end` stand, a span for each line. */
  spans(start: number, end: number): LineSpan[] {
    const { line: first, column: from } = this.locate(start);
    if (this.pieces.length === 1)
      return start < end ? [{ line: first, start: from, end: from + end - start }] : [];
    const spans: LineSpan[] = [];
    for (let offset = start; offset < end; offset++) {
      const { line, column } = this.locate(offset);
      const last = spans.at(-1);
      if (last?.line === line) last.end = column + 1;
      else spans.push({ line, start: column, end: column + 1 });
    }
    return spans;
  }

  slice(start: number, end = this.text.length): MappedText {
    if (start === 0 && end === this.text.length) return this;
    const later = this.pieces.slice(this.pieceAt(start) + 1, this.pieceAt(end - 1) + 1);
    const pieces = [
      { offset: 0, ...this.locate(start) },
      ...later.map((piece) => ({ ...piece, offset: piece.offset - start })),
    ];
    return new MappedText(this.text.slice(start, end), pieces);
  }

  /** Another text of the same length, in the same place. */
  withText(text: string): MappedText {
    return text === this.text ? this : new MappedText(text, this.pieces);
  }

  trim(): MappedText {
    const end = this.text.trimEnd().length;
    return this.slice(Math.min(end, this.text.length - this.text.trimStart().length), end);
  }

  /** The parts between the matches of a global pattern. */
  split(pattern: RegExp): MappedText[] {
    if (this.text.search(pattern) < 0) return [this];
    const parts: MappedText[] = [];
    let from = 0;
    for (const match of this.text.matchAll(pattern)) {
      parts.push(this.slice(from, match.index));
      from = match.index + match[0].length;
    }
    return [...parts, this.slice(from)];
  }

  private pieceAt(offset: number): number {
    return Math.max(
      0,
      lastAtMost(this.pieces.length, (index) => this.pieces[index].offset, offset),
    );
  }
}
