import { secondsBetween } from '../base/time';
import { rowsWhere } from '../table/groups';
import { NONE } from '../table/hash-table';
import { allRows, bothTuplesKey, RowIndex, type Key } from '../table/row-index';
import { pickRows, recode, type Table } from '../table/table';
import { Texts } from '../table/texts';
import { isHalfOrMore } from './measures';
import type { Sighting } from './sighting';
import { SnapshotSubject } from './subject';

/**
 * The second sighting of some entries: by row, the row of an earlier dump that has the same
 * tuples. `isWanted` is asked of both.
 */
export function earlierRows(
  { table, earlier }: SnapshotSubject,
  isWanted: (table: Table, row: number) => boolean,
  then = earlier.at(-1),
): Map<number, number> {
  const found = new Map<number, number>();
  const previous = then?.dump.table;
  const wantedIn = (own: Table): number[] => rowsWhere(own.size, (row) => isWanted(own, row));
  const oldRows = previous ? wantedIn(previous) : [];
  if (!previous || oldRows.length === 0) return found;

  const rows = wantedIn(table);
  const texts = new Texts();
  // Only the wanted rows are recoded, as that copies their columns.
  const keyOf = (own: Table, wanted: number[]): Key =>
    bothTuplesKey(recode(pickRows({ ...own, extras: {} }, wanted), texts));
  const index = new RowIndex(keyOf(previous, oldRows), oldRows.length);
  index.addAll(allRows(oldRows.length));
  const olds = index.findAll(keyOf(table, rows), allRows(rows.length));
  for (const [at, row] of rows.entries()) if (olds[at] !== NONE) found.set(row, oldRows[olds[at]]);
  return found;
}

/** With no packet, a timeout falls by the time that has passed. Without that time: it falls at all. */
export function hadPacket(before: Sighting, now: Sighting): boolean {
  const [old, fresh] = [before, now].map(({ snapshot, row }) => snapshot.dump.table.timeout[row]);
  const seconds = secondsBetween(before.snapshot.time, now.snapshot.time);
  if (fresh < 0) return false;
  return seconds === undefined ? fresh >= old : !isHalfOrMore(old - fresh, seconds);
}
