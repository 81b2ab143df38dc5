import { allRows, keyOf, NONE, RowIndex } from '../table/row-index';
import { Flag, type Table } from '../table/table';

/**
 * In a stream of events, the last event of each connection that was removed with no answer, or
 * that was still unanswered when later ones were answered.
 */
export function unansweredEvents(table: Table): Set<number> {
  const { size, flags } = table;
  const latestFirst = allRows(size).reverse();
  const later = new RowIndex(keyOf(table, table.original), size).addAll(latestFirst);
  const lastUpdate = flags.findLastIndex((own) => own & Flag.UPDATE);
  const endsBadly = (row: number): boolean => {
    if (!(flags[row] & Flag.UNREPLIED) || flags[row] & Flag.USERSPACE) return false;
    return (flags[row] & Flag.DESTROY) !== 0 || row < lastUpdate;
  };
  return new Set(latestFirst.filter((row, at) => later[at] === NONE && endsBadly(row)));
}
