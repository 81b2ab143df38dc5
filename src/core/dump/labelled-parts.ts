import { grouped } from '../base/lists';
import type { Part } from '../paste/parts';
import { mapColumns, sliceRows, type Table } from '../table/table';

/** The rows of one source, which are one dump unless a tuple comes again. */
export interface Stretch {
  part: Part;
  table: Table;
  followsBlank: (row: number) => boolean;
}

function joinParts(table: Table, parts: readonly Part[]): Table {
  const size = parts.reduce((sum, { start, end }) => sum + end - start, 0);
  const joined = mapColumns(table, (column) => {
    const copy = column.slice(0, size) as typeof column;
    let to = 0;
    for (const { start, end } of parts) {
      for (let from = start; from < end; from++) copy[to++] = column[from];
    }
    return copy;
  });
  return { ...joined, size };
}

/** A part each, but pdsh and its like mix the lines of their nodes, and those are sorted out. */
export function stretchesOf(
  table: Table,
  parts: readonly Part[],
  afterBlank: ReadonlySet<number>,
): Stretch[] {
  const groups = grouped(parts, (part) =>
    part.label === undefined ? part : `${part.batch} ${part.label}`,
  );
  return groups.map((group) => {
    const [part] = group;
    if (group.length === 1) {
      const followsBlank = (row: number): boolean => afterBlank.has(part.start + row);
      return { part, table: sliceRows(table, part.start, part.end), followsBlank };
    }
    const partial = group.find((each) => each.partial)?.partial;
    return {
      part: { ...part, partial },
      table: joinParts(table, group),
      followsBlank: () => false,
    };
  });
}
