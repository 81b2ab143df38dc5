// The machine reads rows into columns of its own. This says which they are, and moves their rows
// to the table.
import type { FieldRule } from '../formats/rows/field-rules';
import type { TableBuilder } from '../formats/rows/table-builder';
import { SCALAR_KEYS, SIDES, TUPLE_KEYS, type Extra, type Table } from '../table/table';
import { EXTRA_COLUMN_SIZE, EXTRAS, INT_COLUMN_SIZE, INTS, LINES } from './layout';
import type { Machine } from './machine';
import type { Constant } from './step';

/** In the batch's order, which starts with `line`. */
const intColumnsOf = (table: Table): Int32Array[] => [
  ...SCALAR_KEYS.map((key) => table[key]),
  ...SIDES.flatMap((side) => TUPLE_KEYS.map((key) => table[side][key])),
];

const intCells = (index: number): number => INTS + index * INT_COLUMN_SIZE;

export class Batch {
  /** The extras that some shape has, in the batch's order. */
  readonly extras: Extra[] = [];
  private moves: Record<'from' | 'to', Int32Array | Float64Array>[] = [];
  /** The table that `moves` lead to. The builder makes a new one when it grows. */
  private movesTo: Table | undefined;

  constructor(private readonly builder: TableBuilder) {}

  /** The address of the column for a field. One that the table does not keep has a spare one. */
  cellsOf({ column, extra }: FieldRule): number {
    if (extra) return this.extraCells(extra);
    const { table } = this.builder;
    const columns = intColumnsOf(table);
    return intCells(column ? columns.indexOf(column(table)) : columns.length);
  }

  /** What the builder's open row has in each column, but for its line. */
  openRow(): Constant[] {
    const { table, size: row } = this.builder;
    const ints = intColumnsOf(table).map((column, index) => ({
      cells: intCells(index),
      value: column[row],
    }));
    const extras = Object.entries(table.extras)
      .filter(([, column]) => column[row] !== 0)
      .map(([name, column]) => ({ cells: this.extraCells(name as Extra), value: column[row] }));
    return [...ints.filter(({ cells }) => cells !== LINES), ...extras];
  }

  moveToTable(machine: Machine, rows: number): void {
    const { builder } = this;
    builder.makeRoom(rows);
    if (this.movesTo !== builder.table) this.planMoves(machine);
    for (const { from, to } of this.moves) to.set(from.subarray(0, rows), builder.size);
    builder.commit(rows);
  }

  private planMoves({ ints, floats }: Machine): void {
    const { builder } = this;
    const ofInts = intColumnsOf(builder.table).map((to, index) => ({
      from: ints.subarray(intCells(index) / ints.BYTES_PER_ELEMENT),
      to,
    }));
    const ofExtras = this.extras.map((name) => ({
      from: floats.subarray(this.extraCells(name) / floats.BYTES_PER_ELEMENT),
      to: builder.extraColumn(name),
    }));
    this.moves = [...ofInts, ...ofExtras];
    this.movesTo = builder.table;
  }

  private extraCells(name: Extra): number {
    if (!this.extras.includes(name)) {
      this.extras.push(name);
      this.movesTo = undefined;
    }
    return EXTRAS + this.extras.indexOf(name) * EXTRA_COLUMN_SIZE;
  }
}
