// Applies a database's transactions in turn, as ovsdb-server(7) describes them.
import { remembered } from '../../base/lists';
import type { Location } from '../../base/problem';
import { epochStamp, type Stamp } from '../../base/time';
import {
  addressesIn,
  backendsIn,
  COLUMNS,
  endpointIn,
  isTableName,
  one,
  switchPortOf,
  tablesOf,
  type Cell,
  type Cells,
  type RawRow,
} from './columns';
import type { OvnListing, Removal, TableName } from './model';

type Json = Partial<Record<string, unknown>>;

export interface Transaction {
  location: Location;
  time?: Stamp;
  isDiff: boolean;
  isBackup: boolean;
  /** It holds the whole database, in place of all that came before. */
  isSnapshot: boolean;
  /** With no cells, the row is deleted. */
  changes: [table: TableName, uuid: string, cells?: Cells][];
  name?: string;
}

/** The kept columns that can hold several values. A difference toggles theirs, and replaces any other. */
const SETS = new Set(
  'acls addresses load_balancer load_balancer_group nat networks ports'.split(' '),
);
/** Of a map that has many other keys in every row, only these are kept. */
const KEPT_IDS = new Set(['name', 'pod', 'neutron:port_name']);
const NONE: Cell = new Set();

const atomOf = (atom: unknown): string => String(Array.isArray(atom) ? atom[1] : atom);

function cellOf(value: unknown, column: string): Cell {
  const [kind, items] = Array.isArray(value) ? (value as [string, unknown[][]]) : [];
  if (kind === 'set') return new Set(items?.map(atomOf));
  if (kind !== 'map') return new Set([atomOf(value)]);
  const map = new Map<string, string>();
  for (const [key, item] of items ?? []) {
    if (column !== 'external_ids' || KEPT_IDS.has(atomOf(key))) map.set(atomOf(key), atomOf(item));
  }
  return map;
}

function cellsOf(table: TableName, row: Json): Cells {
  const cells: Cells = {};
  for (const column of COLUMNS[table]) {
    if (column in row) cells[column] = cellOf(row[column], column);
  }
  return cells;
}

/** Throws if a row is no JSON. `isWanted` spares the parsing of other tables. */
export function transactionOf(
  outline: Json,
  rows: readonly string[],
  location: Location,
  isWanted: (table: TableName) => boolean,
): Transaction {
  const { _date: date, _comment: comment, _is_diff: isDiff } = outline;
  const rowsOf = (table: string): [string, number | null][] =>
    Object.entries(outline[table] ?? {}) as [string, number | null][];
  const parsed = (at: number): Json => JSON.parse(rows[at]) as Json;
  const changes: Transaction['changes'] = [];
  for (const table of Object.keys(outline).filter(isTableName).filter(isWanted)) {
    for (const [uuid, at] of rowsOf(table))
      changes.push([table, uuid, at === null ? undefined : cellsOf(table, parsed(at))]);
  }
  const name = rowsOf('NB_Global').map(([, at]) => (at === null ? undefined : parsed(at).name))[0];
  return {
    location,
    time: typeof date === 'number' ? epochStamp(date) : undefined,
    isDiff: isDiff === true,
    isBackup: typeof comment === 'string' && comment.startsWith('produced by'),
    isSnapshot: typeof comment === 'string' && /^(?:produced by|compact)/.test(comment),
    changes,
    name: typeof name === 'string' ? name : undefined,
  };
}

/** It changes the old cell, as a switch's set of ports is large and its differences are many. */
function applyDiff(old: Cell | undefined, diff: Cell, column: string): Cell {
  if (old instanceof Map && diff instanceof Map) {
    for (const [key, value] of diff as Map<string, string>) {
      if (old.get(key) === value) old.delete(key);
      else old.set(key, value);
    }
    return old;
  }
  if (!(old instanceof Set) || old === NONE || !SETS.has(column)) return diff;
  for (const item of diff.keys()) if (!old.delete(item)) old.add(item);
  return old;
}

function backendAddresses({ vips }: Cells): string[] {
  const backends = [...(vips?.values() ?? [])].flatMap(backendsIn);
  return backends.flatMap((backend) => endpointIn(backend)?.address ?? []);
}

/** The tables whose rows put addresses in use. */
const USES: Partial<Record<TableName, [Removal['of'], (cells: Cells) => string[]]>> = {
  Load_Balancer: ['backend', backendAddresses],
  NAT: ['external', (cells) => addressesIn([one(cells.external_ip)])],
  Logical_Switch_Port: ['port', (cells) => switchPortOf(cells).addresses],
};

export class Replay {
  private readonly tables = new Map<TableName, Map<string, RawRow>>();
  /** The last removal of each address. */
  private readonly removals = new Map<string, Removal>();
  private last?: Transaction;
  private name?: string;

  apply(transaction: Transaction): void {
    if (transaction.isSnapshot) this.tables.clear();
    for (const change of transaction.changes) this.change(change, transaction);
    this.name = transaction.name ?? this.name;
    this.last = { ...transaction, changes: [], time: transaction.time ?? this.last?.time };
  }

  /** `names`: the tables of its database, of which the empty ones were never written. */
  listing(names: readonly TableName[]): OvnListing {
    const tables = tablesOf(names.map((name) => [name, this.tables.get(name)?.values() ?? []]));
    const isOfOneNode = tables.Logical_Router?.some(({ name }) => name === `GR_${this.name ?? ''}`);
    return {
      form: this.last?.isBackup ? 'backup' : 'file',
      tables,
      isWhole: true,
      node: isOfOneNode ? this.name : undefined,
      lastChange: this.last?.time,
      removals: [...this.removals.values()],
    };
  }

  private change([table, uuid, cells]: Transaction['changes'][number], by: Transaction): void {
    const rows = remembered(this.tables, table, () => new Map<string, RawRow>());
    const { location, time } = by;
    const changedAt = by.isSnapshot ? undefined : time;
    const row = rows.get(uuid);
    if (!row) {
      if (!cells) return;
      // A file leaves out what is empty, where `show` leaves out what it does not know.
      for (const column of COLUMNS[table]) cells[column] ??= NONE;
      rows.set(uuid, { uuid, location, changedAt, cells });
      return;
    }
    if (cells && Object.keys(cells).length === 0) return;

    const [of, addressesOf] = USES[table] ?? [];
    const before = addressesOf?.(row.cells) ?? [];
    for (const [column, cell = NONE] of Object.entries(cells ?? {}))
      row.cells[column] = by.isDiff ? applyDiff(row.cells[column], cell, column) : cell;
    Object.assign(row, { location, changedAt });
    if (!cells) rows.delete(uuid);

    if (!of) return;
    const after = new Set(cells && addressesOf?.(row.cells));
    const balancer = of === 'backend' ? uuid : undefined;
    for (const address of before.filter((each) => !after.has(each))) {
      const key = [of, address, balancer].join();
      this.removals.delete(key);
      this.removals.set(key, { of, address, balancer, location, time });
    }
  }
}
