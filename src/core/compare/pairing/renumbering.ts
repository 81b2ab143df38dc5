import { groupRows, rowsAmong } from '../../table/groups';
import { bothTuplesKey, NONE, RowIndex, type Key } from '../../table/row-index';
import type { Table } from '../../table/table';
import { Match } from './matches';
import type { Pairing } from './pairing';

export interface Renumbering {
  /** New zone numbers by old. */
  zones: Map<number, number>;
  /** For a before row of such a zone, the after row with its tuples. */
  moved: Map<number, number>;
}

/** A zone was left, or newly taken, when this many of its rows are alone for each that pairs. */
const ALONE_PER_PAIRED = 20;
/** One connection passes through several zones, so a single twin proves no move. */
const FEWEST_TWINS = 2;
/** Of the smaller of the two zones. The rest may have ended, or begun, between the dumps. */
const LEAST_SHARE_MOVED = 1 / 4;

/** The rows of the zones in which next to nothing paired, and how many each such zone has. */
interface Stranded {
  rows: Int32Array;
  sizes: Map<number, number>;
}

function strandedRows({ zone, size }: Table, matches: Uint8Array, unmatched: Int32Array): Stranded {
  let highest = 0;
  for (let row = 0; row < size; row++) highest = Math.max(highest, zone[row]);
  const paired = new Int32Array(highest + 1);
  const alone = new Int32Array(highest + 1);
  for (let row = 0; row < size; row++) {
    if (zone[row] <= 0) continue;
    const counts = matches[row] === Match.NONE ? alone : paired;
    counts[zone[row]]++;
  }
  const sizes = new Map<number, number>();
  for (let number = 1; number <= highest; number++) {
    if (alone[number] > ALONE_PER_PAIRED * paired[number]) sizes.set(number, alone[number]);
  }
  if (sizes.size === 0) return { rows: new Int32Array(0), sizes };
  const isStranded = (row: number): boolean =>
    zone[row] > 0 && matches[row] === Match.NONE && sizes.has(zone[row]);
  return { rows: rowsAmong(unmatched, isStranded), sizes };
}

const inAnyZone = (table: Table): Key => ({
  ...bothTuplesKey(table),
  zone: new Int32Array(table.size),
});

/** ovn-controller gives new zone numbers to a router that it meets as new. Its flows move there. */
export function findRenumbering(pairing: Pairing): Renumbering {
  const { before, after } = pairing;
  const zones = new Map<number, number>();
  const moved = new Map<number, number>();
  const left = strandedRows(before, pairing.beforeMatch, pairing.oldRows);
  if (left.rows.length === 0) return { zones, moved };
  const arrived = strandedRows(after, pairing.afterMatch, pairing.newRows);
  if (arrived.rows.length === 0) return { zones, moved };

  const index = new RowIndex(inAnyZone(after), arrived.rows.length);
  index.addAll(arrived.rows);
  const twins = index.findAll(inAnyZone(before), left.rows);
  const from = left.rows.map((old) => before.zone[old]);
  const to = twins.map((row) => (row === NONE ? NONE : after.zone[row]));
  const moves = groupRows(twins.length, [from, to], (at) => twins[at] !== NONE);
  for (const [move, at] of moves.first.entries()) {
    const smaller = Math.min(left.sizes.get(from[at]) ?? 0, arrived.sizes.get(to[at]) ?? 0);
    const needed = Math.max(FEWEST_TWINS, smaller * LEAST_SHARE_MOVED);
    if (moves.sizes[move] >= needed) zones.set(from[at], to[at]);
  }
  for (const [at, row] of twins.entries()) {
    if (zones.get(from[at]) === to[at]) moved.set(left.rows[at], row);
  }
  return { zones, moved };
}
