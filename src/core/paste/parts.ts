import type { ProblemList } from '../base/problem';
import type { Origin } from '../base/source';
import { applySummaries, checkCount, checkLabelledCounts } from './counts';
import { newRun, type Item, type Part, type Run } from './runs';
import type { Summary } from './summary';

export type { Part };

/** Gives each run the time and host of the nearest line that tells them. */
function applyOrigins(items: readonly Item[]): void {
  const telling = items.filter((item) => item.kind === 'run' || ('origin' in item && item.origin));
  // `date` was run either before each dump or after each.
  const originsFollow = telling.at(0)?.kind === 'run' && telling.at(-1)?.kind === 'prose';
  let origin: Origin = {};
  for (const item of originsFollow ? telling.reverse() : telling) {
    if (item.kind === 'prose') origin = { ...origin, ...item.origin };
    if (item.kind !== 'run') continue;
    Object.assign(item.part, origin);
    origin = {};
  }
}

/** Records what lies between rows, and from that finds where one dump ends and the next begins. */
export class PartFinder {
  /** The rows that follow a blank line. */
  readonly afterBlank: number[] = [];
  /** How many runs followed a line with a new time. Each is a dump of its own. */
  datedRuns = 0;
  private latestMs: number | undefined;
  private datedMs: number | undefined;
  private readonly items: Item[] = [];
  private readonly spliced: { summary: Summary; run: Run }[] = [];
  private latestRun: Run | undefined;
  private label: string | undefined;
  private batch = 0;
  /** The line of prose that says that the rows after it were deleted. */
  private deletedAt: number | undefined;

  /** Another label starts another part. A row with none goes with the row above it. */
  setLabel(label: string | undefined): void {
    if (label !== undefined || this.items.at(-1)?.kind !== 'run') this.label = label;
  }

  /** Rows up to `end` have been read, the first of them on `line`. */
  rows(start: number, end: number, line: number): void {
    this.openRun(start, line).part.end = end;
  }

  /** A row that would have been number `row` could not be read. */
  unreadRow(row: number, line: number): void {
    this.openRun(row, line).unread++;
  }

  noteFormat(name: string): void {
    if (this.latestRun) this.latestRun.part.format ??= name;
  }

  /** The last row is not kept after all. */
  takeBack(): void {
    if (this.latestRun) this.latestRun.part.end--;
  }

  /** The latest run lost its first or last row. */
  markCut(): void {
    if (this.latestRun) this.latestRun.part.partial = { kind: 'cut' };
  }

  blank(nextRow: number): void {
    if (this.afterBlank.at(-1) !== nextRow) this.afterBlank.push(nextRow);
  }

  prose(origin?: Origin, deletedAt?: number): void {
    this.batch++;
    this.deletedAt = deletedAt;
    this.latestMs = origin?.time?.ms ?? this.latestMs;
    if (origin || this.items.at(-1)?.kind !== 'prose') this.items.push({ kind: 'prose', origin });
  }

  summary(summary: Summary, nextRow: number): void {
    if (summary.spliced) this.spliced.push({ summary, run: this.openRun(nextRow, summary.line) });
    else this.items.push({ kind: 'summary', summary, batch: this.batch });
  }

  /** A table ends here with no rows. Its summary may have said so already. */
  emptyTable(nextRow: number, line: number): void {
    if (this.items.at(-1)?.kind === 'prose') this.openRun(nextRow, line);
  }

  finish(problems: ProblemList): Part[] {
    checkLabelledCounts(this.items, problems);
    const items = applySummaries(this.items, problems);
    for (const { summary, run } of this.spliced) checkCount(summary, [run], problems);
    applyOrigins(items);
    const runs = items.filter((item) => item.kind === 'run');
    const isTable = ({ part, unread }: Run): boolean => part.end > part.start || unread === 0;
    return runs.filter(isTable).map(({ part }) => part);
  }

  private openRun(start: number, line: number): Run {
    const last = this.items.at(-1);
    if (last?.kind === 'run' && last.part.label === this.label) return last;
    const { label, deletedAt } = this;
    if (this.latestMs !== this.datedMs && deletedAt === undefined) this.datedRuns++;
    this.datedMs = this.latestMs;
    const batch = label === undefined ? undefined : this.batch;
    this.latestRun = newRun({ start, end: start, line, label, batch, deletedAt });
    this.items.push(this.latestRun);
    return this.latestRun;
  }
}
