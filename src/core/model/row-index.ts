import { sameTuple, type Snapshot, type TupleColumns } from './snapshot';

/** What rows are matched on: protocol, zone and one or two tuples. */
export interface Key {
  protocol: Int32Array;
  zone: Int32Array;
  first: TupleColumns;
  second: TupleColumns | undefined;
}

export const keyOf = ({ protocol, zone }: Snapshot, first: TupleColumns, second?: TupleColumns): Key => ({ protocol, zone, first, second });

export const bindingKey = (table: Snapshot): Key => keyOf(table, table.original, table.reply);

/** Every input bit reaches every output bit, so tuples that differ in one field only still spread out. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function hashTuple(seed: number, tuple: TupleColumns, row: number): number {
  return mix(mix(mix(mix(seed, tuple.src[row]), tuple.sport[row]), tuple.dst[row]), tuple.dport[row]);
}

function hashKey(key: Key, row: number): number {
  const hash = hashTuple(mix(key.protocol[row] << 16, key.zone[row]), key.first, row);
  return mix(key.second ? hashTuple(hash, key.second, row) : hash, 0);
}

/** An open-addressing hash table from a key to the first row that was added with it. */
export class RowIndex {
  /** Pairs of hash and row + 1, so that a miss reads no column. */
  private readonly slots: Int32Array;
  private readonly mask: number;

  constructor(private readonly key: Key, capacity: number) {
    const size = 2 ** Math.ceil(Math.log2(capacity * 1.6 + 2));
    this.slots = new Int32Array(size * 2);
    this.mask = size * 2 - 2;
  }

  /** Returns the row that already has this key, or -1 after adding this one. */
  add(row: number): number {
    const hash = hashKey(this.key, row);
    const slot = this.probe(this.key, row, hash);
    const held = this.slots[slot + 1] - 1;
    if (held < 0) {
      this.slots[slot] = hash;
      this.slots[slot + 1] = row + 1;
    }
    return held;
  }

  /** The indexed row whose key equals `other`'s at `row`, or -1. */
  find(other: Key, row: number): number {
    return this.slots[this.probe(other, row, hashKey(other, row)) + 1] - 1;
  }

  private probe(other: Key, row: number, hash: number): number {
    const { slots, mask } = this;
    let slot = (hash << 1) & mask;
    while (slots[slot + 1] !== 0 && !(slots[slot] === hash && this.equal(slots[slot + 1] - 1, other, row))) slot = (slot + 2) & mask;
    return slot;
  }

  private equal(own: number, other: Key, row: number): boolean {
    const { key } = this;
    return key.protocol[own] === other.protocol[row] && key.zone[own] === other.zone[row] && sameTuple(key.first, own, other.first, row)
      && (!key.second || !other.second || sameTuple(key.second, own, other.second, row));
  }
}
