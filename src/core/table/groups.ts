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

function mixInto(hashes: Int32Array, column: Int32Array, start: number, end: number): void {
  for (let row = start; row < end; row++) hashes[row] = mix(hashes[row], column[row]);
}

class Grouping {
  /** Each place holds its row's hash until the group takes the place. */
  readonly of: Int32Array;
  readonly first: number[] = [];
  readonly sizes: number[] = [];
  private capacity = FIRST_CAPACITY;
  private numbers = new HashTable(FIRST_CAPACITY, FIRST_CAPACITY);
  /** By group, its hash and then its values, side by side so that one read of memory has them. */
  private records: Int32Array;
  private readonly width: number;

  constructor(
    size: number,
    private readonly columns: readonly Int32Array[],
  ) {
    this.of = new Int32Array(size).fill(0);
    this.width = columns.length + 1;
    this.records = new Int32Array(FIRST_CAPACITY * this.width);
  }

  take(start: number, end: number, include?: RowTest): void {
    const { of, sizes } = this;
    for (const column of this.columns) mixInto(of, column, start, end);
    this.numbers.warm(of, start, end);
    for (let row = start; row < end; row++) {
      const group = !include || include(row) ? this.groupOf(row, of[row]) : NONE;
      of[row] = group;
      if (group !== NONE) sizes[group]++;
    }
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
    const values = group * this.width + 1;
    for (let at = 0; at < columns.length; at++)
      if (records[values + at] !== columns[at][row]) return false;
    return true;
  }

  private add(row: number, hash: number): number {
    const group = this.first.length;
    if (group === this.capacity) this.grow();
    const { columns, records, width } = this;
    records[group * width] = hash;
    for (let at = 0; at < columns.length; at++) records[group * width + 1 + at] = columns[at][row];
    this.numbers.add(hash, group);
    this.first.push(row);
    this.sizes.push(0);
    return group;
  }

  private grow(): void {
    const { capacity: count, records, width } = this;
    this.capacity = Math.min(count * GROWTH, this.of.length);
    this.records = new Int32Array(this.capacity * width);
    this.records.set(records);
    this.numbers = new HashTable(this.capacity, this.capacity);
    for (let group = 0; group < count; group++) this.numbers.add(records[group * width], group);
  }
}

export function groupRows(size: number, columns: readonly Int32Array[], include?: RowTest): Groups {
  const grouping = new Grouping(size, columns);
  for (let start = 0; start < size; start += BATCH)
    grouping.take(start, Math.min(size, start + BATCH), include);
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

/** The first `most` rows of a group that pass a test. */
export function rowsIn(groups: Groups, group: number, most: number, test?: RowTest): number[] {
  const rows: number[] = [];
  let row = groups.first[group];
  while (row >= 0 && rows.length < most) {
    if (!test || test(row)) rows.push(row);
    row = groups.of.indexOf(group, row + 1);
  }
  return rows;
}

export function rowsWhere(size: number, test: RowTest): number[] {
  const rows: number[] = [];
  for (let row = 0; row < size; row++) if (test(row)) rows.push(row);
  return rows;
}

/** The rows that pass a test, by group, in one pass. A group that has none is left out. */
export function rowsByGroup({ of }: Groups, test?: RowTest): Map<number, number[]> {
  const members = new Map<number, number[]>();
  for (let row = 0; row < of.length; row++) {
    if (of[row] !== NONE && (!test || test(row))) addTo(members, of[row], row);
  }
  return members;
}
