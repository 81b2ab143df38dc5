import { endOf, icmpId, type End } from '../table/ports';
import { isIcmp } from '../table/protocols';
import type { Side, Table } from '../table/table';
import { endpoint } from '../table/values';

export interface ToldEnd extends End {
  /** What stands in `port` is the id of a ping. */
  isId?: boolean;
}

/** The four ends of a connection as its client knows them. */
export interface Ends<Each = ToldEnd> {
  client: Each;
  dialled: Each;
  /** The client as the server sees it. */
  seenAs: Each;
  server: Each;
}

export const sameEnd = (a: ToldEnd, b: ToldEnd): boolean =>
  a.address === b.address && a.port === b.port;

export function endText({ address, port, isId }: ToldEnd): string {
  return isId && port !== undefined ? `${address} id ${port}` : endpoint(address, port);
}

/** The id of a ping belongs to its client's end. */
export function toldEnd(
  table: Table,
  side: Side,
  at: 'src' | 'dst',
  row: number,
  isClient: boolean,
): ToldEnd {
  const end = endOf(table, side, at, row);
  if (!isClient || !isIcmp(table.protocol[row])) return end;
  return { address: end.address, port: icmpId(table, side, row), isId: true };
}

/** A `swapped` entry was made by a packet from the server. */
export function endsOf(table: Table, row: number, swapped = false): Ends {
  const forward: Side = swapped ? 'reply' : 'original';
  const backward: Side = swapped ? 'original' : 'reply';
  return {
    client: toldEnd(table, forward, 'src', row, true),
    dialled: toldEnd(table, forward, 'dst', row, false),
    seenAs: toldEnd(table, backward, 'dst', row, true),
    server: toldEnd(table, backward, 'src', row, false),
  };
}
