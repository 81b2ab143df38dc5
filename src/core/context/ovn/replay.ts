// Applies a database's transactions in turn, as ovsdb-server(7) describes them.
import type { Location } from '../../base/problem';
import { epochStamp, type Stamp } from '../../base/time';
import {
  addressesIn,
  all,
  COLUMNS,
  KEPT_KEYS,
  one,
  switchPortOf,
  tablesOf,
  valueAt,
  type Cell,
  type Cells,
  type RawRow,
} from './columns';
import type { BackendChange, OvnListing, Removal, TableName } from './model';
import { eachRow, type DatabaseRecord } from './records';

type Json = Partial<Record<string, unknown>>;

export interface Transaction {
  record: DatabaseRecord;
  /** What stands beside its tables: `_date`, `_comment` and `_is_diff`. */
  remarks: Json;
  /** A cluster's entry with a schema holds the whole database. */
  hasSchema?: boolean;
}

/** The transaction, as its rows need it. */
interface Moment {
  location: Location;
  time?: Stamp;
  isDiff: boolean;
  /** It holds the whole database, in place of all that came before. */
  isSnapshot: boolean;
}

/** The kept columns that can hold several values. A difference toggles theirs, and replaces any other. */
const SETS = new Set(
  'acls addresses load_balancer load_balancer_group nat networks ports'.split(' '),
);
const OPTIONS = new Set(['options', 'other_config', 'external_ids']);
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

/** A file leaves out what is empty, where `show` leaves out what it does not know. */
function cellsOf(table: TableName, row: Json): Cells {
  const cells: Cells = {};
  for (const column of COLUMNS[table])
    cells[column] = row[column] === undefined ? NONE : cellOf(row[column], column);
  return cells;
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

/** Beside the load balancers, the tables whose rows put addresses in use. */
const USES: Partial<Record<TableName, ['external' | 'port', (cells: Cells) => string[]]>> = {
  NAT: ['external', (cells) => addressesIn([one(cells.external_ip)])],
  Logical_Switch_Port: ['port', (cells) => switchPortOf(cells).addresses],
};

export class Replay {
  private readonly tables: ReadonlyMap<string, [TableName, Map<string, RawRow>]>;
  private readonly removals: Removal[] = [];
  private readonly backendChanges: BackendChange[] = [];
  private lastChange?: Stamp;
  private isBackup = false;
  private name?: string;

  /** The rows of other tables than `wanted` are not parsed. */
  constructor(
    private readonly file: string,
    wanted: readonly TableName[],
  ) {
    this.tables = new Map(wanted.map((name) => [name, [name, new Map<string, RawRow>()]]));
  }

  /** Throws if a row is no JSON. */
  apply({ record, remarks, hasSchema = false }: Transaction): void {
    const comment = typeof remarks._comment === 'string' ? remarks._comment : '';
    const isBackup = comment.startsWith('produced by');
    const moment: Moment = {
      location: { file: this.file, line: record.line },
      time: typeof remarks._date === 'number' ? epochStamp(remarks._date) : undefined,
      isDiff: remarks._is_diff === true,
      isSnapshot: record.isClustered ? hasSchema : isBackup || comment.startsWith('compact'),
    };
    if (moment.isSnapshot) for (const [, rows] of this.tables.values()) rows.clear();
    eachRow(record, (table, uuid, json) => this.take(table, uuid, json, moment));
    this.lastChange = moment.time ?? this.lastChange;
    this.isBackup = isBackup;
  }

  listing(): OvnListing {
    const tables = tablesOf([...this.tables.values()].map(([name, rows]) => [name, rows.values()]));
    const isOfOneNode = tables.Logical_Router?.some(({ name }) => name === `GR_${this.name ?? ''}`);
    return {
      form: this.isBackup ? 'backup' : 'file',
      tables,
      isWhole: true,
      node: isOfOneNode ? this.name : undefined,
      lastChange: this.lastChange,
      removals: this.removals,
      backendChanges: this.backendChanges,
    };
  }

  private take(name: string, uuid: string, json: string, moment: Moment): void {
    if (name === 'NB_Global') {
      const { name: own } = (JSON.parse(json) as Json | null) ?? {};
      if (typeof own === 'string') this.name = own;
    }
    const kept = this.tables.get(name);
    if (!kept) return;
    const [table, rows] = kept;
    const written = JSON.parse(json) as Json | null;
    const row = rows.get(uuid);
    if (row) {
      this.change(table, row, written, moment);
      if (!written) rows.delete(uuid);
    } else if (written) {
      const { location, time, isSnapshot } = moment;
      const changedAt = isSnapshot ? undefined : time;
      rows.set(uuid, { uuid, location, changedAt, cells: cellsOf(table, written) });
    }
  }

  /** With nothing `written`, the row is deleted. */
  private change(table: TableName, row: RawRow, written: Json | null, moment: Moment): void {
    const { location, time, isDiff } = moment;
    const { cells } = row;
    const use = USES[table];
    const before = use?.[1](cells);
    if (!written) this.noteBackends(row, NONE, { ...moment, isDiff: false });
    for (const column in written) {
      if (!COLUMNS[table].includes(column)) continue;
      const cell = cellOf(written[column], column);
      if (column === 'vips') this.noteBackends(row, cell, moment);
      cells[column] = isDiff ? applyDiff(cells[column], cell, column) : cell;
      row.location = location;
      row.changedAt = time;
    }

    if (!use || !before) return;
    const [of, addressesOf] = use;
    const after = new Set(written ? addressesOf(cells) : []);
    for (const address of before)
      if (!after.has(address)) this.removals.push({ of, address, location, time });
  }

  /** Most of a history is of backends, and little of it is asked for, so they stay as they are written. */
  private noteBackends({ uuid: balancer, cells }: RawRow, vips: Cell, moment: Moment): void {
    const { location, time, isDiff } = moment;
    for (const vip of all(isDiff ? vips : cells.vips)) {
      const before = valueAt(cells.vips, vip);
      const given = valueAt(vips, vip) ?? '';
      // A difference removes a pair by repeating it.
      const after = isDiff && given === before ? '' : given;
      if (before && before !== after)
        this.backendChanges.push({ balancer, before, after, location, time });
    }
  }
}
