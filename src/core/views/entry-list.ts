import type { Names } from '../context/names/names';
import { destination, entryAt, source, stateName, type Entry } from '../table/entry';
import { protocolName } from '../table/protocols';
import { natOf, type Table } from '../table/table';
import { allTexts, type TextList } from '../table/text-list';
import { isText, textIndex } from '../table/values';
import { entryFilter } from '../query/filter';
import { idsIn } from '../query/masks';
import type { FilterContext } from '../query/subject';
import { partiesOf, translationsOf, type Party, type ShownNat } from './party';
import { sortBy } from './radix-sort';

export type EntryColumn =
  'line' | 'protocol' | 'zone' | 'state' | 'source' | 'destination' | 'translation' | 'timeout';

export interface EntryQuery {
  filter: string;
  sort?: EntryColumn;
  descending?: boolean;
}

export interface EntryRow extends Record<
  'line' | 'protocol' | 'zone' | 'state' | 'timeout',
  string
> {
  kind: 'entry';
  id: number;
  source: Party;
  destination: Party;
  translations: ShownNat[];
  unreplied: boolean;
  /** A warning is about it. */
  isFlagged: boolean;
}

/** In the reserved 240.0.0.0/4, and so after the IPv4 addresses that a table holds. */
const FIRST_TEXT_KEY = 0xf0000000;

/** IPv4 addresses in numeric order, then IPv6 addresses and placeholders by their text. */
function addressKeys(addresses: Int32Array, list: TextList): Int32Array {
  const texts = allTexts(list);
  const ranks = new Int32Array(texts.length);
  const sorted = [...texts.keys()].sort((a, b) => (texts[a] < texts[b] ? -1 : 1));
  for (let rank = 0; rank < sorted.length; rank++) ranks[sorted[rank]] = rank;
  const keys = addresses.slice();
  for (let row = 0; row < keys.length; row++)
    if (isText(keys[row])) keys[row] = FIRST_TEXT_KEY + ranks[textIndex(keys[row])];
  return keys;
}

/** The keys of a column, the least significant first. What is absent or masked sorts last. */
function sortKeys(table: Table, column: EntryColumn): (Int32Array | Uint16Array)[] {
  const { original, reply, texts } = table;
  switch (column) {
    case 'source':
      return [new Uint16Array(original.sport), addressKeys(original.src, texts)];
    case 'destination':
      return [new Uint16Array(original.dport), addressKeys(original.dst, texts)];
    case 'translation':
      return [
        addressKeys(reply.src, texts),
        new Uint16Array(table.size).map((_, row) => natOf(table, row)),
      ];
    default:
      return [table[column]];
  }
}

/** Throws a `FilterError`. */
export function selectEntries(
  table: Table,
  { filter, sort = 'line', descending }: EntryQuery,
  context?: FilterContext,
): Int32Array {
  const rows = idsIn(entryFilter(filter, table, context));
  const sorted = sort === 'line' ? rows : sortKeys(table, sort).reduce<Int32Array>(sortBy, rows);
  return descending ? sorted.reverse() : sorted;
}

/** `DNAT → 10.0.0.5:6443`, or nothing. */
export function translationOf({ nat, reply }: Entry): string {
  return nat
    .map((kind) => (kind === 'dnat' ? `DNAT → ${source(reply)}` : `SNAT → ${destination(reply)}`))
    .join(', ');
}

export function entryRow(
  table: Table,
  row: number,
  names: Names,
  flagged: ReadonlySet<number>,
): EntryRow {
  const { client, dialled } = partiesOf(table, row, names);
  const entry = entryAt(table, row);
  return {
    kind: 'entry',
    id: row,
    unreplied: entry.flags?.includes('UNREPLIED') ?? false,
    line: String(entry.line),
    protocol: protocolName(entry.protocol),
    zone: String(entry.zone),
    state: stateName(table, table.state[row]) ?? '',
    source: client,
    destination: dialled,
    translations: translationsOf(table, row, names),
    isFlagged: flagged.has(row),
    timeout: String(entry.timeout ?? ''),
  };
}
