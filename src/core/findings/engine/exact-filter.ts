import { allOf, anyOf, equals, is, not, type Condition } from '../../base/condition';
import { protocolCondition } from '../../connections/ends';
import { stateName } from '../../table/entry';
import { portCode } from '../../table/ports';
import { DNAT, Flag, natOf, SNAT, zoneAt, type Side, type Table } from '../../table/table';
import { ABSENT, addressOf, EMPTY, valueOf } from '../../table/values';

/** Something that a filter can say of a row. */
interface Trait {
  codeAt: (table: Table, row: number) => number;
  /** Its codes, if they single out few enough rows to begin the search with. */
  column?: (table: Table) => Int32Array;
  /** Holds for the rows that have the same code as any of these. */
  condition: (table: Table, rows: number[]) => Condition;
  /** How many different values are still worth listing. */
  most?: number;
}

/** A few values read well, and more do not. */
const FEW_VALUES = 3;
const MOST_LINES = 20;

const fieldName = (side: Side, key: string): string => (side === 'reply' ? `reply.${key}` : key);

function address(side: Side, key: 'src' | 'dst'): Trait {
  return {
    codeAt: (table, row) => table[side][key][row],
    column: (table) => table[side][key],
    condition: (table, rows) => {
      const addresses = rows.map((row) => addressOf(table[side][key][row], table.texts));
      return equals(fieldName(side, key), ...addresses);
    },
  };
}

function port(side: Side, key: 'sport' | 'dport'): Trait {
  return {
    codeAt: (table, row) => portCode(table, side, key, row),
    condition: (table, rows) => {
      const ports = rows.flatMap((row) => valueOf(table[side][key][row], table.texts) ?? []);
      return equals(fieldName(side, key), ...ports);
    },
  };
}

function word(name: string, holds: (table: Table, row: number) => boolean): Trait {
  return {
    codeAt: (table, row) => Number(holds(table, row)),
    condition: (table, [row]) => (holds(table, row) ? is(name) : not(is(name))),
    most: 1,
  };
}

/** The most telling first. */
const TRAITS: readonly Trait[] = [
  {
    codeAt: (table, row) => table.protocol[row],
    condition: (table, rows) => anyOf(...rows.map((row) => protocolCondition(table.protocol[row]))),
  },
  { ...address('original', 'dst'), most: 1 },
  { ...port('original', 'dport'), most: 1 },
  address('reply', 'src'),
  port('reply', 'sport'),
  {
    codeAt: (table, row) => table.state[row],
    column: (table) => table.state,
    condition: (table, rows) =>
      equals('state', ...rows.flatMap((row) => stateName(table, table.state[row]) ?? [])),
  },
  word('unreplied', (table, row) => (table.flags[row] & Flag.UNREPLIED) !== 0),
  word('dnat', (table, row) => (natOf(table, row) & DNAT) !== 0),
  word('snat', (table, row) => (natOf(table, row) & SNAT) !== 0),
  {
    codeAt: (table, row) => table.zone[row],
    condition: (table, rows) => equals('zone', ...rows.map((row) => zoneAt(table, row))),
  },
  address('original', 'src'),
  address('reply', 'dst'),
];

const LINES: Trait = {
  codeAt: (table, row) => table.line[row],
  column: (table) => table.line,
  condition: (table, rows) => equals('line', ...rows.map((row) => table.line[row])),
  most: MOST_LINES,
};

/**
 * A row for each value that the rows have. Undefined if they have too many, or one is not known.
 */
function examples(
  trait: Trait,
  table: Table,
  rows: readonly number[],
): Map<number, number> | undefined {
  const byCode = new Map<number, number>();
  for (const row of rows) {
    const code = trait.codeAt(table, row);
    if (code === ABSENT || code === EMPTY) return undefined;
    byCode.set(code, row);
    if (byCode.size > (trait.most ?? FEW_VALUES)) return undefined;
  }
  return byCode;
}

/** What all the rows have in common by one trait. */
interface Common {
  trait: Trait;
  examples: Map<number, number>;
}

function conditionOf({ trait, examples: byCode }: Common, table: Table): Condition {
  const condition = trait.condition(table, [...byCode.values()]);
  return condition.kind === 'or' && condition.operands.length === 1
    ? condition.operands[0]
    : condition;
}

/** The rows that have one of a few codes in a column. `indexOf` runs at the speed of memory. */
function rowsWith(column: Int32Array, codes: Iterable<number>): number[] {
  const rows: number[] = [];
  for (const code of codes) {
    for (let row = column.indexOf(code); row >= 0; row = column.indexOf(code, row + 1))
      rows.push(row);
  }
  return rows;
}

function filterFrom(
  traits: readonly Trait[],
  table: Table,
  rows: readonly number[],
): Condition | undefined {
  const commons = traits.flatMap((trait) => {
    const byCode = examples(trait, table, rows);
    return byCode ? { trait, examples: byCode } : [];
  });
  const first = commons.find(({ trait }) => trait.column);
  if (!first?.trait.column) return undefined;
  const used = new Set([first]);
  let matching = rowsWith(first.trait.column(table), first.examples.keys());
  for (const common of commons) {
    if (matching.length === rows.length) break;
    const narrowed = matching.filter((row) => common.examples.has(common.trait.codeAt(table, row)));
    if (narrowed.length < matching.length) used.add(common);
    matching = narrowed;
  }
  if (matching.length > rows.length) return undefined;
  return allOf(
    ...commons.filter((common) => used.has(common)).map((common) => conditionOf(common, table)),
  );
}

/** A filter that lists these rows and no others, if what they have in common is enough for one. */
export function exactFilter(table: Table, rows: readonly number[]): Condition | undefined {
  return filterFrom(TRAITS, table, rows) ?? filterFrom([LINES], table, rows);
}
