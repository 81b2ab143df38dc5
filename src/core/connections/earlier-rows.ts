import { secondsBetween } from '../base/time';
import { rowsWhere } from '../table/groups';
import { NONE } from '../table/hash-table';
import { bothTuplesKey, RowIndex } from '../table/row-index';
import { recode, type Table } from '../table/table';
import { Texts } from '../table/texts';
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

  const texts = new Texts();
  const index = new RowIndex(bothTuplesKey(recode(previous, texts)), oldRows.length);
  for (const row of oldRows) index.add(row);
  const key = bothTuplesKey(recode(table, texts));
  for (const row of wantedIn(table)) {
    const old = index.find(key, row);
    if (old !== NONE) found.set(row, old);
  }
  return found;
}

/** With no packet, a timeout falls by the time that has passed. Without that time: it falls at all. */
export function hadPacket(before: Sighting, now: Sighting): boolean {
  const [old, fresh] = [before, now].map(({ snapshot, row }) => snapshot.dump.table.timeout[row]);
  const seconds = secondsBetween(before.snapshot.time, now.snapshot.time);
  if (fresh < 0) return false;
  return seconds === undefined ? fresh >= old : old - fresh < seconds / 2;
}
