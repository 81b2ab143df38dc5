// ovnnb_db.db and ovnsb_db.db, standalone or clustered, and what `ovsdb-client backup` prints.
import { InputError, type Problem } from '../../base/problem';
import { quote, say } from '../../base/sentence';
import type { ContextPiece } from '../piece';
import { namesStoredFile } from '../text/lines';
import { COLUMNS } from './columns';
import type { TableName } from './model';
import { outlineOf, RecordCutter, type Checksum, type DatabaseRecord } from './records';
import { Replay, type Transaction } from './replay';

const MIB = 2 ** 20;
/** sos collects up to 300 MiB of such a file. */
const LARGEST_DATABASE = 512 * MIB;

const TOO_LARGE = say(
  'too-large',
)`this database is larger than the limit of ${LARGEST_DATABASE / MIB} MiB. Compact a copy first: ovsdb-tool compact FILE`;
const DAMAGED = say(
  'damaged-file',
)`Not read from here: this record is cut short or damaged. The database is taken as it was before.`;
const EDITED = say(
  'edited-file',
)`From here, records do not match their checksums, as after sos clean or another edit. They are read as they stand.`;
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
  private readonly cutter: RecordCutter;
  private replay?: Replay;
  /** A new leader may overwrite the entries that the cluster has not committed. */
  private uncommitted: (Transaction & { index: number })[] = [];
  private damagedEntry?: number;
  private length = 0;
  private lastLine = 1;

  /** `bytes`: the size of the file, if known. */
  constructor(
    private readonly file: string,
    bytes = 0,
    checksum?: Checksum,
  ) {
    this.cutter = new RecordCutter((record) => this.take(record), checksum);
    if (bytes > LARGEST_DATABASE) throw new InputError(TOO_LARGE);
  }

  write(chunk: string): void {
    this.length += chunk.length;
    if (this.length > LARGEST_DATABASE) throw new InputError(TOO_LARGE);
    this.cutter.write(chunk);
  }

  end(): { pieces: ContextPiece[]; problems: Problem[] } {
    const { cutter, file } = this;
    cutter.end();
    const { replay, lastLine } = this;
    if (!replay) throw new InputError(NO_SCHEMA);
    this.commit(replay, Infinity);
    const line = this.damagedEntry ?? cutter.damagedLine;
    const listing = replay.listing();
    const { editedLine } = cutter;
    const data = { ...listing, isWhole: line === undefined, isEdited: editedLine !== undefined };
    const isStored = data.form === 'file' && namesStoredFile(file);
    return {
      pieces: [{ kind: 'ovn', file, line: 1, lastLine, isStored, data }],
      problems: [
        ...(editedLine === undefined ? [] : [{ file, line: editedLine, ...EDITED }]),
        ...(line === undefined ? [] : [{ file, line, ...DAMAGED }]),
      ],
    };
  }

  private take(record: DatabaseRecord): boolean {
    const isSound = attempt(() => this.read(record));
    if (isSound) this.lastLine = record.line;
    return isSound;
  }

  private read(record: DatabaseRecord): void {
    const outline = outlineOf(record) as Outline;
    const isFirst = !this.replay;
    const replay = (this.replay ??= new Replay(this.file, tablesIn(outline.name)));
    if (!record.isClustered) {
      if (!isFirst) replay.apply({ record, remarks: outline });
      return;
    }

    const { index = 0, commit_index: committed } = outline;
    const [schema, remarks] = outline.prev_data ?? outline.data ?? [];
    while (index > 0 && (this.uncommitted.at(-1)?.index ?? 0) >= index) this.uncommitted.pop();
    if (remarks) this.uncommitted.push({ index, record, remarks, hasSchema: !!schema });
    if (committed !== undefined) this.commit(replay, committed);
  }

  /** An entry's rows are parsed only here, so here it may turn out damaged. */
  private commit(replay: Replay, upTo: number): void {
    for (const entry of this.uncommitted) {
      if (entry.index > upTo || this.damagedEntry !== undefined) continue;
      if (!attempt(() => replay.apply(entry))) this.damagedEntry = entry.record.line;
    }
    this.uncommitted = this.uncommitted.filter(({ index }) => index > upTo);
  }
}

/** False for JSON that is broken, or of another shape. */
function attempt(read: () => void): boolean {
  try {
    read();
    return true;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return false;
    throw error;
  }
}

function tablesIn(database = ''): TableName[] {
  const tables = Object.hasOwn(TABLES, database) ? TABLES[database] : undefined;
  if (tables) return tables;
  throw new InputError(
    say('other-table')`this is the database ${quote(database)}. Give OVN's northbound one.`,
  );
}
