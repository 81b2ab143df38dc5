import { addTo } from '../base/lists';
import { NONE } from './hash-table';
import { KeyMap } from './key-map';

/** Rows with equal values in some columns. Groups are numbered as they first appear. */
export interface Groups {
  /** By row, its group; `NONE` for a row that was left out. */
  of: Int32Array;
  /** By group, its first row. */
  first: number[];
  sizes: number[];
}

export type RowTest = (row: number) => boolean;

export function groupRows(size: number, columns: readonly Int32Array[], include?: RowTest): Groups {
  const of = new Int32Array(size).fill(NONE);
  const first: number[] = [];
  const sizes: number[] = [];
  const numbers = new KeyMap();
  const width = columns.length;
  const key = new Int32Array(width);
  for (let row = 0; row < size; row++) {
    if (include && !include(row)) continue;
    for (let at = 0; at < width; at++) key[at] = columns[at][row];
    let group = numbers.get(key, width);
    if (group === undefined) {
      group = first.length;
      numbers.set(key, width, group);
      first.push(row);
      sizes.push(0);
    }
    of[row] = group;
    sizes[group]++;
  }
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
  { sizes }: Groups,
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
