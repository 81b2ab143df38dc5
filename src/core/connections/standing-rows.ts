// Events are a history, and the last is the state. So is the last of a row that a log repeats.
import { ownsItsTuples } from '../dump/repeats';
import type { DumpSnapshot } from '../investigation/investigation';
import { groupRows, rowsByGroup, type Groups } from '../table/groups';
import { NONE } from '../table/hash-table';
import { allRows } from '../table/row-index';
import { pickRows, TUPLE_KEYS, type Table, type TupleColumns } from '../table/table';
import { ABSENT } from '../table/values';

/** A larger table is no log, and is not searched for repeats. */
const LARGEST_LOG = 50_000;

/** A text's rows, with one for each connection. */
export interface StandingRows {
  given: DumpSnapshot;
  /** The same snapshot with only the last row of each connection. */
  standing: DumpSnapshot;
  /** By standing row, its connection's given rows, oldest first. */
  histories: number[][];
  /** By given row, the standing row of its connection. */
  standingRowOf: Int32Array;
}

/** Rows of a log are one only if they say the same: a paste may show a failure, and then its cure. */
function connectionsIn(table: Table, areEvents: boolean): Groups {
  const { size, protocol, zone, original, reply, state, flags } = table;
  const tuple = (columns: TupleColumns): Int32Array[] => TUPLE_KEYS.map((key) => columns[key]);
  const entry = [protocol, zone, ...tuple(original)];
  const sameWords = areEvents ? [] : [...tuple(reply), state, flags, ...ownRows(table)];
  return groupRows(size, [...entry, ...sameWords]);
}

/** Masked values and zones of one direction let different entries look alike. */
function ownRows(table: Table): Int32Array[] {
  return [allRows(table.size).map((row) => (ownsItsTuples(table, row) ? NONE : row))];
}

/** An event leaves out the state where that has not changed. */
function withStates(table: Table, given: Table, histories: readonly number[][]): Table {
  for (const [row, history] of histories.entries()) {
    const stated = history.findLast((each) => given.state[each] !== ABSENT);
    if (stated !== undefined) table.state[row] = given.state[stated];
  }
  return table;
}

/** Undefined for a plain dump, in which each connection has one row already. */
export function standingRowsOf(given: DumpSnapshot): StandingRows | undefined {
  const { table, notSnapshot } = given.dump;
  const areEvents = notSnapshot === 'events';
  if (!areEvents && table.size > LARGEST_LOG) return undefined;
  const connections = connectionsIn(table, areEvents);
  if (!areEvents && connections.sizes.length === table.size) return undefined;

  const lastOf = (history: readonly number[]): number => history[history.length - 1];
  const histories = [...rowsByGroup(connections).values()].sort((a, b) => lastOf(a) - lastOf(b));
  const standingRowOf = new Int32Array(table.size);
  for (const [row, history] of histories.entries()) {
    for (const each of history) standingRowOf[each] = row;
  }
  const lastRows = withStates(pickRows(table, histories.map(lastOf)), table, histories);
  const standing = { ...given, dump: { ...given.dump, table: lastRows } };
  return { given, standing, histories, standingRowOf };
}
