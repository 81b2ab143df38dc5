import type { Sentence } from '../../base/sentence';
import type { Side } from '../../table/table';

/** One value of a row, under the key that `conntrack -L` gives it. Offsets are into the row. */
export interface Field {
  key: string;
  side?: Side;
  value: string;
  start: number;
  valueStart: number;
  end: number;
}

export interface Fault {
  offset: number;
  /** A clause, with no full stop. */
  reason: Sentence;
  /** The text ended too soon; more of it could put this right. */
  atEnd?: boolean;
}

/** A row as a grammar sees it, before any value is checked. */
export interface PrintedRow {
  fields: Field[];
  /** Why the two tuples could not be read. */
  fault?: Fault;
  /** The first thing outside the tuples that is not understood. Its reason just names it. */
  garbled?: Fault;
  /** It has no reply tuple. `whole`: what follows the tuple shows that it was printed so. */
  oneTuple?: 'whole' | 'maybe-cut';
  /** Only its original tuple has ports. `whole`: they were left out on purpose. */
  portlessReply?: 'whole' | 'maybe-cut';
}

export function fieldOf({ fields }: PrintedRow, key: string, side?: Side): Field | undefined {
  return fields.find((field) => field.key === key && field.side === side);
}

/** On either side, or on neither. */
export function hasKey({ fields }: PrintedRow, key: string): boolean {
  return fields.some((field) => field.key === key);
}
