import type { ProblemList } from '../base/problem';
import { say, type Sentence } from '../base/sentence';
import { counted, detached } from '../base/words';
import { otherTable } from '../formats/other-tables';
import type { MappedText } from '../paste/mapped-text';
import { failedTableIn } from './failures';
import type { Reading } from './reading';

const MOST_RANGES = 100;
const MOST_PROSE_LINES = 1000;
const LONGEST_PROSE_LINE = 1000;

/** Keeps account of the lines that are no entries, so that none goes without a word. */
export class OtherLines {
  readonly skipped: Reading['skipped'] = { count: 0, ranges: [] };
  readonly prose: Reading['prose'] = [];
  private readonly tables = new Map<string, { line: number; count: number }>();
  private failure: { line: number; why: Sentence } | undefined;

  /** What the first line of another kind of table was from. */
  get firstTable(): string | undefined {
    return [...this.tables.keys()].at(0);
  }

  /** Takes the line if it is from a table that only resembles conntrack's. */
  takeOtherTable({ text, line }: MappedText): boolean {
    const name = otherTable(text);
    if (!name) return false;
    const seen = this.tables.get(name) ?? { line, count: 0 };
    this.tables.set(name, { ...seen, count: seen.count + 1 });
    return true;
  }

  takeProse({ text, line }: MappedText): void {
    const why = this.failure ? undefined : failedTableIn(text);
    if (why) this.failure = { line, why };
    if (this.skipped.count++ < MOST_PROSE_LINES) {
      this.prose.push({ line, text: detached(text.slice(0, LONGEST_PROSE_LINE)) });
    }
    const { ranges } = this.skipped;
    const last = ranges.at(-1);
    if (last && last[1] >= line - 1) last[1] = line;
    else if (ranges.length < MOST_RANGES) ranges.push([line, line]);
  }

  /** Beside entries, an error is most often of a first try without sudo. */
  report(problems: ProblemList, hasTable: boolean): void {
    if (this.failure) {
      const { line, why } = this.failure;
      problems.add(line, hasTable ? say('failed-command')`${why}` : why);
    }
    for (const [name, { line, count }] of this.tables) {
      const lines = `${counted(count, 'line')} of ${name}`;
      problems.add(line, say('other-table')`Not read: ${lines}, not of conntrack entries.`);
    }
  }
}
