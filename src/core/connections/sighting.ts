import { addTo } from '../base/lists';
import type { Location } from '../base/problem';
import type { Sentence } from '../base/sentence';
import type { DumpSnapshot } from '../investigation/investigation';
import { isUnreplied } from '../table/table';

/** One entry of one snapshot. */
export interface Sighting {
  snapshot: DumpSnapshot;
  row: number;
}

/** Some entries of one snapshot. */
export interface Entries {
  snapshot: DumpSnapshot;
  rows: readonly number[];
}

/** A line of another file that supports a finding: a rule, a route, a counter. */
export interface Evidence extends Location {
  why: Sentence;
}

export function entriesOf(sightings: Iterable<Sighting>): Entries[] {
  const bySnapshot = new Map<DumpSnapshot, number[]>();
  for (const { snapshot, row } of sightings) addTo(bySnapshot, snapshot, row);
  return [...bySnapshot].map(([snapshot, rows]) => ({ snapshot, rows }));
}

export function* sightingsOf(entries: readonly Entries[]): Generator<Sighting> {
  for (const { snapshot, rows } of entries) {
    for (const row of rows) yield { snapshot, row };
  }
}

export const sizeOf = (entries: readonly Entries[]): number =>
  entries.reduce((size, { rows }) => size + rows.length, 0);

export function locationOf({ snapshot: { dump }, row }: Sighting): Location {
  return { file: dump.file, line: dump.table.line[row] };
}

export const isUnrepliedAt = ({ snapshot, row }: Sighting): boolean =>
  isUnreplied(snapshot.dump.table, row);
