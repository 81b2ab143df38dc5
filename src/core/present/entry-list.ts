import { destination, entryAt, source, stateName, type Entry } from '../model/entry';
import { protocolName } from '../model/protocols';
import { natOf, type Snapshot } from '../model/snapshot';
import { ABSENT, isText, textIndex } from '../model/values';
import { entryFilter } from '../query/filter';
import { idsWhere, sortBy } from './radix-sort';

export type EntryColumn = 'line' | 'protocol' | 'zone' | 'state' | 'source' | 'destination' | 'translation' | 'timeout';

export interface EntryQuery {
  filter: string;
  sort?: EntryColumn;
  descending?: boolean;
}

export type EntryRow = { kind: 'entry'; id: number; unreplied: boolean } & Record<EntryColumn, string>;

/** IPv4 addresses in numeric order, then IPv6 addresses and placeholders by their text. */
function addressOrder(texts: readonly string[]): (code: number) => number {
  const ranks = new Int32Array(texts.length);
  const sorted = [...texts.keys()].sort((a, b) => (texts[a] < texts[b] ? -1 : 1));
  for (const [rank, index] of sorted.entries()) ranks[index] = rank;
  return (code) => (isText(code) ? 0xf0000000 + ranks[textIndex(code)] : code >>> 0);
}

/** The keys of a column, the least significant first. */
function sortKeys(table: Snapshot, column: EntryColumn): ((row: number) => number)[] {
  const { original, reply } = table;
  const number = (cells: Int32Array) => (row: number): number => cells[row] - ABSENT;
  const ends = (addresses: Int32Array, ports: Int32Array) => {
    const order = addressOrder(table.texts);
    return [number(ports), (row: number) => order(addresses[row])];
  };
  switch (column) {
    case 'source': return ends(original.src, original.sport);
    case 'destination': return ends(original.dst, original.dport);
    case 'translation': return [...ends(reply.src, reply.sport), (row) => natOf(table, row)];
    default: return [number(table[column])];
  }
}

/** Throws a `FilterError`. */
export function selectEntries(table: Snapshot, { filter, sort = 'line', descending }: EntryQuery): Int32Array {
  const rows = idsWhere(table.size, entryFilter(filter, table));
  const sorted = sort === 'line' ? rows : sortKeys(table, sort).reduce(sortBy, rows);
  return descending ? sorted.reverse() : sorted;
}

/** `DNAT → 10.0.0.5:6443`, or nothing. */
export function translationOf({ nat, reply }: Entry): string {
  return nat.map((kind) => (kind === 'dnat' ? `DNAT → ${source(reply)}` : `SNAT → ${destination(reply)}`)).join(', ');
}

export function entryRow(table: Snapshot, row: number): EntryRow {
  const entry = entryAt(table, row);
  return {
    kind: 'entry', id: row, unreplied: entry.flags?.includes('UNREPLIED') ?? false, line: String(entry.line), protocol: protocolName(entry.protocol),
    zone: String(entry.zone), state: stateName(table, table.state[row]) ?? '', source: source(entry.original), destination: destination(entry.original),
    translation: translationOf(entry), timeout: String(entry.timeout ?? ''),
  };
}
