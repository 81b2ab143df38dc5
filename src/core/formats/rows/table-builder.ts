import { InputError } from '../../base/problem';
import {
  mapColumns,
  sliceRows,
  type Extra,
  type Table,
  type TupleColumns,
} from '../../table/table';
import { ABSENT, addressCode, canonicalAddress, textIndex, Texts } from '../../table/values';
import { say } from '../../base/sentence';
import { digits } from '../../base/words';

const MOST_ENTRIES = 20_000_000;
const LEAST_CAPACITY = 64;
const ROWS_TO_GUESS_FROM = 8192;

type Column = Int32Array | Float64Array;

function grown<T extends Column>(column: T, capacity: number): T {
  const larger =
    column instanceof Int32Array ? new Int32Array(capacity) : new Float64Array(capacity);
  larger.set(column);
  return larger as T;
}

/** Grows a table row by row. Writers fill row `size` and then `commit` or `discard` it. */
export class TableBuilder {
  table: Table;
  size = 0;
  readonly texts = new Texts();
  private readonly notes = new Texts();
  private capacity: number;

  /**
   * `expectedRows` guesses the final size from the rows so far. Growing copies every column, so it
   * should be generous; but each 64 MB that is reserved costs a full garbage collection.
   */
  constructor(private readonly expectedRows: (rowsSoFar: number) => number) {
    this.capacity = Math.min(Math.max(expectedRows(0), LEAST_CAPACITY), ROWS_TO_GUESS_FROM);
    const column = (): Int32Array => new Int32Array(this.capacity);
    const tuple = (): TupleColumns => ({
      src: column(),
      dst: column(),
      sport: column(),
      dport: column(),
    });
    this.table = {
      size: 0,
      line: column(),
      protocol: column(),
      zone: column(),
      state: column(),
      flags: column(),
      timeout: column(),
      original: tuple(),
      reply: tuple(),
      extras: {},
      texts: this.texts.list,
      notes: this.notes.list,
    };
  }

  begin(line: number): number {
    const { table, size: row } = this;
    table.line[row] = line;
    table.zone[row] = table.flags[row] = 0;
    table.protocol[row] = table.state[row] = table.timeout[row] = ABSENT;
    for (const tuple of [table.original, table.reply])
      tuple.src[row] = tuple.dst[row] = tuple.sport[row] = tuple.dport[row] = ABSENT;
    return row;
  }

  /** More than one row may be written at once, after `makeRoom`. */
  commit(rows = 1): void {
    this.size += rows;
    this.makeRoom(0);
  }

  /** For this many rows, and the open one after them. */
  makeRoom(rows: number): void {
    const size = this.size + rows;
    if (size > MOST_ENTRIES) {
      const limit = digits(MOST_ENTRIES);
      throw new InputError(say('too-many-entries')`more than the limit of ${limit} entries.`);
    }
    if (size < this.capacity) return;
    const wanted = Math.max(size * 2, this.expectedRows(this.size));
    this.capacity = Math.min(wanted, MOST_ENTRIES + 1);
    this.table = mapColumns(this.table, (column) => grown(column, this.capacity));
  }

  discard(): void {
    for (const column of Object.values(this.table.extras))
      if (column[this.size]) column[this.size] = 0;
  }

  /** Undoes the last commit. */
  takeBack(): void {
    this.size--;
    this.discard();
  }

  extraColumn(name: Extra): Float64Array {
    return (this.table.extras[name] ??= new Float64Array(this.capacity));
  }

  noteIndex(text: string): number {
    return textIndex(this.notes.codeOf(text));
  }

  /** The code of an address in any valid spelling. */
  address(text: string): number | undefined {
    const canonical = canonicalAddress(text);
    return canonical === undefined ? undefined : addressCode(canonical, this.texts);
  }

  finish(): Table {
    return sliceRows(this.table, 0, this.size);
  }
}
