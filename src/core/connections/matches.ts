import { sameTuple, TUPLE_KEYS, type Table, type TupleColumns } from '../table/table';
import { findText, textAt } from '../table/text-list';
import { isText, textIndex } from '../table/values';

/** One entry of one table. */
export interface TableRow {
  table: Table;
  row: number;
}

/** A row that belongs to a connection. A `swapped` one was made by a packet from the server. */
export interface RowMatch extends TableRow {
  swapped: boolean;
  /** It has both of the connection's tuples, one way round or the other. */
  sameNat: boolean;
}

/** Each table has its own codes for IPv6 addresses. One that it lacks gets a code that none has. */
function codeIn(table: Table, code: number, from: Table): number {
  if (!isText(code) || table.texts === from.texts) return code;
  const index = findText(table.texts, textAt(from.texts, textIndex(code)));
  return code + textIndex(code) - (index < 0 ? table.texts.size : index);
}

function tupleIn(table: Table, tuple: TupleColumns, { table: from, row }: TableRow): TupleColumns {
  const columns = TUPLE_KEYS.map((key) => [
    key,
    Int32Array.of(codeIn(table, tuple[key][row], from)),
  ]);
  return Object.fromEntries(columns) as TupleColumns;
}

function* rowsWithPort({ sport }: TupleColumns, port: number): Generator<number> {
  for (let row = sport.indexOf(port); row >= 0; row = sport.indexOf(port, row + 1)) yield row;
}

/** The rows of a table, in order, that pairing would take for the same connection as an entry. */
export function matchesIn(table: Table, entry: TableRow): RowMatch[] {
  const { table: from, row: own } = entry;
  const { original, reply } = table;
  // The client's port is rare, so the rows that have it are found at the speed of a memory scan.
  const clientPort = from.original.sport[own];
  const seenPort = from.reply.dport[own];
  const candidates = new Set([
    ...rowsWithPort(original, clientPort),
    ...rowsWithPort(reply, seenPort),
    ...rowsWithPort(original, seenPort),
  ]);
  if (candidates.size === 0) return [];

  const forward = tupleIn(table, from.original, entry);
  const backward = tupleIn(table, from.reply, entry);
  const zone = codeIn(table, from.zone[own], from);
  return [...candidates]
    .sort((a, b) => a - b)
    .flatMap((row): RowMatch[] => {
      if (table.protocol[row] !== from.protocol[own] || table.zone[row] !== zone) return [];
      const sameOriginal = sameTuple(original, row, forward, 0);
      const sameReply = sameTuple(reply, row, backward, 0);
      if (sameOriginal || sameReply)
        return [{ table, row, swapped: false, sameNat: sameOriginal && sameReply }];
      if (!sameTuple(original, row, backward, 0)) return [];
      return [{ table, row, swapped: true, sameNat: sameTuple(reply, row, forward, 0) }];
    });
}
