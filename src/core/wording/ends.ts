import { icmpId, type End } from '../table/ports';
import { isIcmp } from '../table/protocols';
import type { Side, Table } from '../table/table';
import { addressOf, endpoint, valueOf } from '../table/values';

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

export type Path = Ends<string>;

export const sameEnd = (a: ToldEnd, b: ToldEnd): boolean =>
  a.address === b.address && a.port === b.port;

export function endText({ address, port, isId }: ToldEnd): string {
  return isId && port !== undefined ? `${address} id ${port}` : endpoint(address, port);
}

/** A `swapped` entry was made by a packet from the server. */
export function endsOf(table: Table, row: number, swapped = false): Ends {
  const { texts } = table;
  const forward: Side = swapped ? 'reply' : 'original';
  const backward: Side = swapped ? 'original' : 'reply';

  function end(side: Side, at: 'src' | 'dst', isClient: boolean): ToldEnd {
    const address = addressOf(table[side][at][row], texts);
    if (isIcmp(table.protocol[row])) {
      return isClient ? { address, port: icmpId(table, side, row), isId: true } : { address };
    }
    return { address, port: valueOf(table[side][at === 'src' ? 'sport' : 'dport'][row], texts) };
  }

  return {
    client: end(forward, 'src', true),
    dialled: end(forward, 'dst', false),
    seenAs: end(backward, 'dst', true),
    server: end(backward, 'src', false),
  };
}

export function pathOf(table: Table, row: number, swapped = false): Path {
  const { client, dialled, seenAs, server } = endsOf(table, row, swapped);
  return {
    client: endText(client),
    dialled: endText(dialled),
    seenAs: endText(seenAs),
    server: endText(server),
  };
}
