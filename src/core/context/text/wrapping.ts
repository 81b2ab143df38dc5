/** No terminal or mail program wraps lines that are shorter than this. */
export const NARROWEST = 60;

/** Follows the widths of an output's lines, to tell where one may have been broken in two. */
export class LineWidths {
  private widest = 0;
  private last = 0;

  note(text: string): void {
    this.last = text.length;
    this.widest = Math.max(this.widest, text.length);
  }

  /** The first word of this text would not have fitted on the line before. */
  mayBeRest(text: string): boolean {
    const firstWord = /^\s*\S*/.exec(text)?.[0] ?? '';
    return this.last + firstWord.length + 1 > Math.max(this.widest, NARROWEST);
  }

  /** The line before is as wide as any, so a terminal may have broken it within a word. */
  get mayBeMidWord(): boolean {
    return this.last >= NARROWEST && this.last === this.widest;
  }
}
