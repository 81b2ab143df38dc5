import { replyClientPort } from '../../table/ports';
import { isIcmp } from '../../table/protocols';
import { allRows, NONE, RowIndex, type Key } from '../../table/row-index';
import { lastAtMost, recode, sameTuple, type Table, type TupleColumns } from '../../table/table';
import { Texts } from '../../table/values';

/** Far more zones and nodes than a packet crosses. It bounds the work on masked tables. */
export const LONGEST_PATH = 32;

function joined(tables: readonly Table[], columnOf: (table: Table) => Int32Array): Int32Array {
  if (tables.length === 1) return columnOf(tables[0]);
  const cells = new Int32Array(tables.reduce((size, table) => size + table.size, 0));
  let start = 0;
  for (const table of tables) {
    cells.set(columnOf(table), start);
    start += table.size;
  }
  return cells;
}

function leavingSourcePorts(table: Table): Int32Array {
  const ports = new Int32Array(table.size);
  for (let row = 0; row < table.size; row++) ports[row] = replyClientPort(table, row);
  return ports;
}

/** An ICMP request keeps its own type, which is not that of its reply. */
function leavingDestinationPorts({ size, protocol, original, reply }: Table): Int32Array {
  const ports = reply.sport.slice();
  for (let row = 0; row < size; row++) if (isIcmp(protocol[row])) ports[row] = original.dport[row];
  return ports;
}

/** Every hop that has a tuple, found in constant time. */
class HopsByTuple {
  private readonly index: RowIndex;
  /** By hop, the next with the same tuple. */
  private readonly next: Int32Array;

  constructor(key: Key, hops: Int32Array) {
    this.index = new RowIndex(key, hops.length);
    this.next = new Int32Array(key.zone.length).fill(NONE);
    const firsts = this.index.addAll(hops);
    for (let at = hops.length - 1; at >= 0; at--) {
      const first = firsts[at];
      if (first === NONE) continue;
      this.next[hops[at]] = this.next[first];
      this.next[first] = hops[at];
    }
  }

  firstMatching(key: Key, hop: number): number {
    return this.index.find(key, hop);
  }

  /** No other hop has its tuple. */
  isOnly(key: Key, hop: number): boolean {
    return this.next[hop] === NONE && this.index.find(key, hop) === hop;
  }

  matching(key: Key, hop: number): number[] {
    const hops: number[] = [];
    let match = this.index.find(key, hop);
    while (match !== NONE && hops.length < LONGEST_PATH) {
      hops.push(match);
      match = this.next[match];
    }
    return hops;
  }
}

/**
 * The entries of several tables, numbered through as hops. A request arrives at a hop with the
 * original tuple, and leaves it with the reply tuple reversed.
 */
export class HopIndex {
  /** By table, its first hop. */
  private readonly starts: number[] = [];
  private readonly zones: Int32Array;
  private readonly arriving: Key;
  private readonly leaving: Key;
  private readonly byArriving: HopsByTuple;
  /** Only the hops that translate. */
  private readonly byLeaving: HopsByTuple;

  constructor(given: readonly Table[]) {
    const texts = new Texts();
    const tables = given.length === 1 ? given : given.map((table) => recode(table, texts));
    let size = 0;
    for (const table of tables) {
      this.starts.push(size);
      size += table.size;
    }
    const protocol = joined(tables, (table) => table.protocol);
    const anyZone = new Int32Array(size);
    const keyOn = (first: TupleColumns): Key => ({
      protocol,
      zone: anyZone,
      first,
      second: undefined,
    });
    this.zones = joined(tables, (table) => table.zone);
    this.arriving = keyOn({
      src: joined(tables, ({ original }) => original.src),
      dst: joined(tables, ({ original }) => original.dst),
      sport: joined(tables, ({ original }) => original.sport),
      dport: joined(tables, ({ original }) => original.dport),
    });
    this.leaving = keyOn({
      src: joined(tables, ({ reply }) => reply.dst),
      dst: joined(tables, ({ reply }) => reply.src),
      sport: joined(tables, leavingSourcePorts),
      dport: joined(tables, leavingDestinationPorts),
    });
    const hops = allRows(size);
    const translating = hops.filter((hop) => this.translates(hop));
    this.byArriving = new HopsByTuple(this.arriving, hops);
    this.byLeaving = new HopsByTuple(this.leaving, translating);
  }

  hopAt(table: number, row: number): number {
    return this.starts[table] + row;
  }

  tableOf(hop: number): number {
    return lastAtMost(this.starts.length, (table) => this.starts[table], hop);
  }

  rowOf(hop: number): number {
    return hop - this.starts[this.tableOf(hop)];
  }

  /** In one zone of one table, a connection has one entry. */
  inSamePlace(hop: number, other: number): boolean {
    return this.zones[hop] === this.zones[other] && this.tableOf(hop) === this.tableOf(other);
  }

  translates(hop: number): boolean {
    return !sameTuple(this.arriving.first, hop, this.leaving.first, hop);
  }

  /** No hop comes before, after or beside it, as with most. This takes no lists to find out. */
  isAlone(hop: number): boolean {
    const { arriving, leaving, byArriving, byLeaving } = this;
    return (
      byArriving.isOnly(arriving, hop) &&
      byLeaving.firstMatching(arriving, hop) === NONE &&
      (!this.translates(hop) || byArriving.firstMatching(leaving, hop) === NONE)
    );
  }

  /** The hops that a request arrives at with the same tuple as at this one, itself among them. */
  alongside(hop: number): number[] {
    return this.byArriving.matching(this.arriving, hop);
  }

  /** The hops that translate a request into what arrives at this one. */
  before(hop: number): number[] {
    return this.byLeaving.matching(this.arriving, hop);
  }

  /** The hops at which a request arrives as this one sent it on. */
  after(hop: number): number[] {
    return this.byArriving.matching(this.leaving, hop);
  }
}
