import { addTo } from '../base/lists';
import { HashTable, mix, NONE } from './hash-table';

/** Rows with equal values in some columns. Groups are numbered as they first appear. */
export interface Groups {
  /** By row, its group; `NONE` for a row that was left out. */
  of: Int32Array;
  /** By group, its first row. */
  first: number[];
  sizes: number[];
}

export type RowTest = (row: number) => boolean;

const FIRST_CAPACITY = 128;
const GROWTH = 4;
/** Enough lookups to keep the memory busy, and few enough that their slots stay in the cache. */
const BATCH = 256;
/** So many groups need no warming. */
const FITS_THE_CACHE = 2 ** 13;

// A group's record has these, and then its values, so that one read of memory has them all.
const HASH = 0;
const SIZE = 1;
const VALUES = 2;

function mixInto(hashes: Int32Array, column: Int32Array, rows: Int32Array): void {
  for (let at = 0; at < rows.length; at++) hashes[at] = mix(hashes[at], column[rows[at]]);
}

class Grouping {
  readonly of: Int32Array;
  readonly first: number[] = [];
  /** Only there so that the compiler keeps the reads of `warm`. */
  touched = 0;
  private capacity = FIRST_CAPACITY;
  private numbers = new HashTable(FIRST_CAPACITY, FIRST_CAPACITY);
  private records: Int32Array;
  private readonly width: number;
  private readonly hashes = new Int32Array(BATCH);

  constructor(
    size: number,
    private readonly columns: readonly Int32Array[],
  ) {
    this.of = new Int32Array(size).fill(NONE);
    this.width = VALUES + columns.length;
    this.records = new Int32Array(FIRST_CAPACITY * this.width);
  }

  get sizes(): number[] {
    return this.first.map((_, group) => this.records[group * this.width + SIZE]);
  }

  /** At most a batch. */
  take(rows: Int32Array): void {
    const { of, hashes, width } = this;
    hashes.fill(0);
    for (const column of this.columns) mixInto(hashes, column, rows);
    if (this.capacity > FITS_THE_CACHE) this.warm(rows.length);
    for (let at = 0; at < rows.length; at++) {
      const group = this.groupOf(rows[at], hashes[at]);
      of[rows[at]] = group;
      this.records[group * width + SIZE]++;
    }
  }

  private warm(count: number): void {
    const { numbers, hashes, records, width } = this;
    numbers.warm(hashes, 0, count);
    let touched = 0;
    for (let at = 0; at < count; at++) {
      touched |= records[Math.max(0, numbers.idAt(numbers.first(hashes[at]))) * width];
    }
    this.touched = touched;
  }

  private groupOf(row: number, hash: number): number {
    const { numbers } = this;
    for (let slot = numbers.first(hash); ; slot = numbers.next(hash, slot)) {
      const group = numbers.idAt(slot);
      if (group === NONE) return this.add(row, hash);
      if (this.holds(group, row)) return group;
    }
  }

  private holds(group: number, row: number): boolean {
    const { columns, records } = this;
    const values = group * this.width + VALUES;
    for (let at = 0; at < columns.length; at++)
      if (records[values + at] !== columns[at][row]) return false;
    return true;
  }

  private add(row: number, hash: number): number {
    const group = this.first.length;
    if (group === this.capacity) this.grow();
    const { columns, records } = this;
    const record = group * this.width;
    records[record + HASH] = hash;
    for (let at = 0; at < columns.length; at++) records[record + VALUES + at] = columns[at][row];
    this.numbers.add(hash, group);
    this.first.push(row);
    return group;
  }

  private grow(): void {
    const { capacity: count, records, width } = this;
    this.capacity = Math.min(count * GROWTH, this.of.length);
    this.records = new Int32Array(this.capacity * width);
    this.records.set(records);
    this.numbers = new HashTable(this.capacity, this.capacity);
    for (let group = 0; group < count; group++)
      this.numbers.add(records[group * width + HASH], group);
  }
}

export function groupRows(size: number, columns: readonly Int32Array[], include?: RowTest): Groups {
  const grouping = new Grouping(size, columns);
  const batch = new Int32Array(BATCH);
  let count = 0;
  for (let row = 0; row < size; row++) {
    if (include && !include(row)) continue;
    batch[count++] = row;
    if (count < BATCH) continue;
    grouping.take(batch);
    count = 0;
  }
  grouping.take(batch.subarray(0, count));
  const { of, first, sizes } = grouping;
  return { of, first, sizes };
}

/** How many rows of each group pass a test. */
export function countIn({ of, sizes }: Groups, test: RowTest): Int32Array {
  const counts = new Int32Array(sizes.length);
  for (let row = 0; row < of.length; row++) {
    if (of[row] !== NONE && test(row)) counts[of[row]]++;
  }
  return counts;
}

/** The groups with the highest scores above zero, highest first. */
export function topGroups(
  { sizes }: Pick<Groups, 'sizes'>,
  most: number,
  scoreOf: (group: number) => number = (group) => sizes[group],
): number[] {
  const top: { score: number; group: number }[] = [];
  for (let group = 0; group < sizes.length; group++) {
    const score = scoreOf(group);
    const toBeat = top.length === most ? top[most - 1].score : 0;
    if (score <= toBeat) continue;
    const place = top.findLastIndex((other) => other.score >= score) + 1;
    top.splice(place, 0, { score, group });
    top.length = Math.min(top.length, most);
  }
  return top.map(({ group }) => group);
}

export function rowsWhere(size: number, test: RowTest): number[] {
  const rows: number[] = [];
  for (let row = 0; row < size; row++) if (test(row)) rows.push(row);
  return rows;
}

/** A typed array's own `filter` is several times as slow. */
export function rowsAmong(rows: Int32Array, test: RowTest): Int32Array {
  const kept = new Int32Array(rows.length);
  let count = 0;
  for (let at = 0; at < rows.length; at++) if (test(rows[at])) kept[count++] = rows[at];
  return kept.subarray(0, count);
}

/** The rows that pass a test, by group, in one pass. A group that has none is left out. */
export function rowsByGroup({ of }: Groups, test?: RowTest): Map<number, number[]> {
  const members = new Map<number, number[]>();
  for (let row = 0; row < of.length; row++) {
    if (of[row] !== NONE && (!test || test(row))) addTo(members, of[row], row);
  }
  return members;
}
