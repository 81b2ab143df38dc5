// Applies a database's transactions in turn, as ovsdb-server(7) describes them.
import { remembered } from '../../base/lists';
import type { Location } from '../../base/problem';
import { epochStamp, type Stamp } from '../../base/time';
import {
  addressesIn,
  all,
  backendsIn,
  COLUMNS,
  endpointIn,
  isTableName,
  KEPT_KEYS,
  one,
  pairs,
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
const OPTIONS = new Set(['options', 'other_config', 'external_ids']);
const BACKEND_PORT = /(\]|\.\d+):\d+/g;
const NONE: Cell = new Set();

const atomOf = (atom: unknown): string => String(Array.isArray(atom) ? atom[1] : atom);

function cellOf(value: unknown, column: string): Cell {
  const [kind, items] = Array.isArray(value) ? (value as [string, unknown[][]]) : [];
  if (kind === 'set') return new Set(items?.map(atomOf));
  if (kind !== 'map') return atomOf(value);
  const map = new Map<string, string>();
  for (const [key, item] of items ?? []) {
    if (!OPTIONS.has(column) || KEPT_KEYS.has(atomOf(key))) map.set(atomOf(key), atomOf(item));
  }
  return map.size > 0 ? map : NONE;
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
  const changes: Transaction['changes'] = [];
  let name: unknown;
  for (const table in outline) {
    const list = outline[table];
    const isKept = isTableName(table) && isWanted(table);
    if (!Array.isArray(list) || !(isKept || table === 'NB_Global')) continue;
    for (let at = 0; at < list.length; at += 2) {
      const [uuid, number] = [list[at] as string, list[at + 1] as number | null];
      const row = number === null ? undefined : (JSON.parse(rows[number]) as Json);
      if (isKept) changes.push([table, uuid, row && cellsOf(table, row)]);
      else name = row?.name;
    }
  }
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
  if (!SETS.has(column)) return diff === NONE && old instanceof Map ? old : diff;
  const set = old instanceof Set && old !== NONE ? (old as Set<string>) : new Set(all(old));
  for (const item of all(diff)) if (!set.delete(item)) set.add(item);
  return set;
}

/** As they are written: most stay, and need not be parsed. */
function backendAddresses({ vips }: Cells): string[] {
  const backends = pairs(vips)
    .map(([, text]) => text)
    .join();
  return backendsIn(backends.replace(BACKEND_PORT, '$1'));
}

/** The tables whose rows put addresses in use. */
const USES: Partial<Record<TableName, [Removal['of'], (cells: Cells) => string[]]>> = {
  Load_Balancer: ['backend', backendAddresses],
  NAT: ['external', (cells) => addressesIn([one(cells.external_ip)])],
  Logical_Switch_Port: ['port', (cells) => switchPortOf(cells).addresses],
};

/** Searching a list of up to this many is quicker than making a set of it. */
const SHORT_LIST = 16;

interface LiveRow extends RawRow {
  /** Those that it puts in use, once it has changed. */
  addresses?: string[];
}

export class Replay {
  private readonly tables = new Map<TableName, Map<string, LiveRow>>();
  private readonly removals: Removal[] = [];
  private lastChange?: Stamp;
  private isBackup = false;
  private name?: string;

  apply(transaction: Transaction): void {
    if (transaction.isSnapshot) this.tables.clear();
    for (const change of transaction.changes) this.change(change, transaction);
    this.name = transaction.name ?? this.name;
    this.lastChange = transaction.time ?? this.lastChange;
    this.isBackup = transaction.isBackup;
  }

  /** `names`: the tables of its database, of which the empty ones were never written. */
  listing(names: readonly TableName[]): OvnListing {
    const tables = tablesOf(names.map((name) => [name, this.tables.get(name)?.values() ?? []]));
    const isOfOneNode = tables.Logical_Router?.some(({ name }) => name === `GR_${this.name ?? ''}`);
    return {
      form: this.isBackup ? 'backup' : 'file',
      tables,
      isWhole: true,
      node: isOfOneNode ? this.name : undefined,
      lastChange: this.lastChange,
      removals: this.removals,
    };
  }

  private change([table, uuid, cells]: Transaction['changes'][number], by: Transaction): void {
    const rows = remembered(this.tables, table, () => new Map<string, LiveRow>());
    const { location, time } = by;
    const changedAt = by.isSnapshot ? undefined : time;
    const row = rows.get(uuid);
    if (!row) {
      if (!cells) return;
      // A file leaves out what is empty, where `show` leaves out what it does not know.
      for (const column of COLUMNS[table]) cells[column] ??= NONE;
      rows.set(uuid, { uuid, location, changedAt, cells, addresses: undefined });
      return;
    }
    if (cells && Object.keys(cells).length === 0) return;

    const [of, addressesOf] = USES[table] ?? [];
    const before = row.addresses ?? addressesOf?.(row.cells) ?? [];
    for (const column in cells) {
      const cell = cells[column] ?? NONE;
      row.cells[column] = by.isDiff ? applyDiff(row.cells[column], cell, column) : cell;
    }
    row.location = location;
    row.changedAt = changedAt;
    if (!cells) rows.delete(uuid);

    if (!of) return;
    const after = (cells && addressesOf?.(row.cells)) ?? [];
    row.addresses = after;
    const kept = after.length > SHORT_LIST ? new Set(after) : undefined;
    const balancer = of === 'backend' ? row.uuid : undefined;
    for (const written of before) {
      const address =
        (kept?.has(written) ?? after.includes(written)) ? undefined : endpointIn(written)?.address;
      if (address !== undefined) this.removals.push({ of, address, balancer, location, time });
    }
  }
}
