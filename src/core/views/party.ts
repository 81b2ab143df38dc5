import type { Names } from '../context/names/names';
import { DNAT, natOf, SNAT, type Table } from '../table/table';
import { endsOf, endText, type Ends, type ToldEnd } from '../wording/ends';

/** One end of a connection, as it is shown. */
export interface Party {
  /** With its port. */
  address: string;
  name?: string;
  /** The two parts of `address`, for showing the port with the name. */
  parts?: { host: string; port: string };
}

export interface ShownNat {
  kind: 'DNAT' | 'SNAT';
  to: Party;
}

function partyOf(end: ToldEnd, names: Names): Party {
  const name = names.nameOf(end.address);
  const hasPort = end.port !== undefined && !end.isId;
  const parts = name && hasPort ? { host: end.address, port: String(end.port) } : undefined;
  return { address: endText(end), name, parts };
}

export function partiesOf(table: Table, row: number, names: Names, swapped = false): Ends<Party> {
  const party = (end: ToldEnd): Party => partyOf(end, names);
  const { client, dialled, seenAs, server } = endsOf(table, row, swapped);
  return {
    client: party(client),
    dialled: party(dialled),
    seenAs: party(seenAs),
    server: party(server),
  };
}

export function translationsOf(table: Table, row: number, names: Names): ShownNat[] {
  const nat = natOf(table, row);
  const { server, seenAs } = partiesOf(table, row, names);
  const translations: ShownNat[] = [];
  if (nat & DNAT) translations.push({ kind: 'DNAT', to: server });
  if (nat & SNAT) translations.push({ kind: 'SNAT', to: seenAs });
  return translations;
}
