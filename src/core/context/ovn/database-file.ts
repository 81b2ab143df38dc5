// ovnnb_db.db and ovnsb_db.db, standalone or clustered, and what `ovsdb-client backup` prints.
import { InputError, type Problem } from '../../base/problem';
import { quote, say } from '../../base/sentence';
import type { ContextPiece } from '../piece';
import { namesStoredFile } from '../text/lines';
import { COLUMNS } from './columns';
import type { TableName } from './model';
import { parsedOutline, RecordCutter, type DatabaseRecord } from './records';
import { Replay, transactionOf, type Transaction } from './replay';

const MIB = 2 ** 20;
/** sos collects up to 300 MiB of such a file. */
const LARGEST_DATABASE = 512 * MIB;

const TOO_LARGE = say(
  'too-large',
)`this database is larger than the limit of ${LARGEST_DATABASE / MIB} MiB. Compact a copy first: ovsdb-tool compact FILE`;
const DAMAGED = say(
  'damaged-file',
)`Not read from here: this record is cut short or damaged. The database is taken as it was before.`;
const NO_SCHEMA = say('damaged-file')`the first record of this database is cut short or damaged.`;

const TABLES: Partial<Record<string, TableName[]>> = {
  OVN_Northbound: (Object.keys(COLUMNS) as TableName[]).filter(
    (name) => name !== 'Datapath_Binding',
  ),
  OVN_Southbound: ['Datapath_Binding'],
};

/** The schema's name may stand after its tables. OVS's own conf.db has none of these. */
const OF_OVN = /"(?:OVN_\w+|[NS]B_Global|Logical_\w+|\w+_Binding|Load_Balancer\w*|Port_Group)"/;

export const isOvnDatabase = (start: string): boolean =>
  /^OVSDB (?:JSON|CLUSTER) /.test(start) && OF_OVN.test(start);

type Json = Partial<Record<string, unknown>>;

interface Outline extends Json {
  name?: string;
  index?: number;
  commit_index?: number;
  /** A schema and a transaction. Either may be null. */
  data?: [Json | null, Json | null];
  prev_data?: [Json | null, Json | null];
}

export class DatabaseReader {
  private readonly cutter = new RecordCutter((record) => this.take(record));
  private readonly replay = new Replay();
  private tables?: TableName[];
  /** A new leader may overwrite the entries that the cluster has not committed. */
  private uncommitted: { index: number; transaction: Transaction }[] = [];
  private length = 0;
  private lastLine = 1;

  /** `bytes`: the size of the file, if known. */
  constructor(
    private readonly file: string,
    bytes = 0,
  ) {
    if (bytes > LARGEST_DATABASE) throw new InputError(TOO_LARGE);
  }

  write(chunk: string): void {
    this.length += chunk.length;
    if (this.length > LARGEST_DATABASE) throw new InputError(TOO_LARGE);
    this.cutter.write(chunk);
  }

  end(): { pieces: ContextPiece[]; problems: Problem[] } {
    const { file, lastLine, tables, cutter } = this;
    cutter.end();
    if (!tables) throw new InputError(NO_SCHEMA);
    this.commit(Infinity);
    const listing = this.replay.listing(tables);
    const line = cutter.damagedLine;
    const data = { ...listing, isWhole: line === undefined };
    const isStored = data.form === 'file' && namesStoredFile(file);
    return {
      pieces: [{ kind: 'ovn', file, line: 1, lastLine, isStored, data }],
      problems: line === undefined ? [] : [{ file, line, ...DAMAGED }],
    };
  }

  private take(record: DatabaseRecord): boolean {
    try {
      this.read(parsedOutline(record) as Outline, record);
    } catch (error) {
      // A record of another shape is as damaged as one that is no JSON.
      if (error instanceof SyntaxError || error instanceof TypeError) return false;
      throw error;
    }
    this.lastLine = record.line;
    return true;
  }

  private read(outline: Outline, { rows, line, isClustered }: DatabaseRecord): void {
    const isFirst = !this.tables;
    const tables = (this.tables ??= tablesIn(outline.name));
    const parse = (json: Json): Transaction =>
      transactionOf(json, rows, { file: this.file, line }, (table) => tables.includes(table));
    if (!isClustered) {
      if (!isFirst) this.replay.apply(parse(outline));
      return;
    }

    const { index = 0, commit_index: committed } = outline;
    const [schema, json] = outline.prev_data ?? outline.data ?? [];
    while (index > 0 && (this.uncommitted.at(-1)?.index ?? 0) >= index) this.uncommitted.pop();
    if (json)
      this.uncommitted.push({ index, transaction: { ...parse(json), isSnapshot: !!schema } });
    if (committed !== undefined) this.commit(committed);
  }

  private commit(upTo: number): void {
    for (const { index, transaction } of this.uncommitted)
      if (index <= upTo) this.replay.apply(transaction);
    this.uncommitted = this.uncommitted.filter(({ index }) => index > upTo);
  }
}

function tablesIn(database = ''): TableName[] {
  const tables = Object.hasOwn(TABLES, database) ? TABLES[database] : undefined;
  if (tables) return tables;
  throw new InputError(
    say('other-table')`this is the database ${quote(database)}. Give OVN's northbound one.`,
  );
}
