// One row of `iptables -L`, which is wider than most terminals.
import type { Family } from '../../network/prefix';
import { isUnderstood } from '../reading';
import { rejoined, SHORTEST_WRAPPED } from '../wrapped';
import { parseColumns, type Columns } from './column-grammar';
import { readRule } from './rule-lines';

/** A paste loses the padding at the end of a line, and an address's column has this much. */
const WIDEST_PADDING = 21;
/** More lines than this are no row. */
const MOST_LINES = 12;

export class RowLines {
  private readonly fragments: string[];

  constructor(
    readonly chain: string,
    readonly columns: Columns,
    private readonly family: Family | undefined,
    readonly line: number,
    first: string,
  ) {
    this.fragments = [first];
  }

  /** As one line. `width` is that of the listing's widest. */
  text(width: number, fragments = this.fragments): string {
    if (fragments.length === 1) return fragments[0].trim();
    // A terminal breaks only full lines within a word.
    const unbroken = fragments.map((each) => (each.length < width ? `${each} ` : each)).join('');
    const isRow = (text: string): boolean => this.isUnderstood(text.trim());
    return (isRow(unbroken) ? unbroken : rejoined(fragments, isRow)).trim();
  }

  /** Takes the rest of the row. Where no line is known to be broken, the row must gain by it. */
  extend(rest: string, width: number, isWrapped: boolean): boolean {
    const { fragments } = this;
    const latest = fragments[fragments.length - 1].length;
    const mayBeBroken =
      latest >= SHORTEST_WRAPPED - WIDEST_PADDING &&
      latest + Math.max(WIDEST_PADDING, rest.length) >= width;
    if (!mayBeBroken || width < SHORTEST_WRAPPED || fragments.length === MOST_LINES) return false;
    const isUnfinished = (): boolean => latest >= width - 1 || !this.isUnderstood(this.text(width));
    const isRest =
      (isWrapped && isUnfinished()) ||
      rest.includes('/* ') ||
      this.isUnderstood(this.text(width, [...fragments, rest]));
    if (!isRest) return false;
    fragments.push(rest);
    return true;
  }

  private isUnderstood(text: string): boolean {
    const row = parseColumns(text, this.columns, this.family);
    if (!row || row.unread.length > 0) return false;
    return isUnderstood((notes) => readRule(row.options.trim(), this.line, notes, []));
  }
}
