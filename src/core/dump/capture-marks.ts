import { captureMarkOf, CONTEXT_FORMAT, listsTable, MARK } from '../base/capture-format';
import type { ProblemList } from '../base/problem';
import { quote, say } from '../base/sentence';
import type { MappedText } from '../paste/mapped-text';
import type { PartFinder } from '../paste/parts';

const CUT_CAPTURE = say(
  'cut-capture',
)`The capture ends inside its table, so entries may be missing.`;

/** A capture says where its table starts and whether it is whole, even when it has no rows. */
export class CaptureMarks {
  /** The table that is being read: its first line and row, and whether a mark must follow it. */
  private open: { line: number; row: number; needsMark: boolean } | undefined;

  constructor(
    private readonly parts: PartFinder,
    private readonly problems: ProblemList,
  ) {}

  /** Sees each line of prose before the part finder does. `nextRow` counts the rows so far. */
  take({ text, line }: MappedText, nextRow: number): void {
    const mark = text.includes(MARK) ? captureMarkOf(text) : undefined;
    if (!mark) {
      // With a message in place of rows, an older capture may have failed.
      if (this.open?.row === nextRow && !this.open.needsMark) this.open = undefined;
      return;
    }
    if (mark.kind === 'failed' && listsTable(mark.command)) {
      const failure = say(
        'failed-table',
      )`${mark.command} failed in this capture: ${quote(mark.said)}.`;
      this.problems.add(line, failure);
      this.markCut(nextRow);
    } else {
      this.close(nextRow, mark.kind !== 'header');
    }
    const isTable = mark.kind === 'run' && listsTable(mark.command);
    const isOnlyTable = mark.kind === 'header' && mark.format < CONTEXT_FORMAT;
    if (isTable || isOnlyTable) this.open = { line, row: nextRow, needsMark: isTable };
  }

  finish(nextRow: number): void {
    this.close(nextRow, false);
  }

  private close(nextRow: number, isAtMark: boolean): void {
    const { open } = this;
    if (open?.needsMark && !isAtMark) {
      this.problems.add(open.line, CUT_CAPTURE);
      this.markCut(nextRow);
    } else if (open?.row === nextRow) {
      this.parts.emptyTable(nextRow, open.line);
    }
    this.open = undefined;
  }

  private markCut(nextRow: number): void {
    if (this.open && nextRow > this.open.row) this.parts.markCut();
    this.open = undefined;
  }
}
