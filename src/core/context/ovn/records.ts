// Cuts the file of an OVSDB database into its records, each a header and one line of JSON.

/** The length in bytes and the SHA-1 of a text, as a header has them. The core has no hashing. */
export type Checksum = (text: string) => string;

export interface DatabaseRecord {
  line: number;
  isClustered: boolean;
  json: string;
}

const HEADER = /^OVSDB (JSON|CLUSTER) (\d+ [\da-f]{40})$/;
const LONGEST_HEADER = 100;

/** A row's values are atoms and arrays, so outside its strings it has no brace. */
const ROW_JSON = /null|\{[^"{}]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"{}]*)*\}/;
/** The first row of a table, behind that table's name, or a further one. */
const ROW = new RegExp(`(?:("(\\w+)": ?\\{)|, ?)("[\\da-f-]{36}"): ?(${ROW_JSON.source})`, 'g');

/** A compacted database is one record, and too large to parse whole. This is it with empty tables. */
export const outlineOf = ({ json }: DatabaseRecord): unknown => JSON.parse(json.replace(ROW, '$1'));

/** Gives the rows that its outline leaves out, each as JSON. */
export function eachRow(
  { json }: DatabaseRecord,
  take: (table: string, uuid: string, row: string) => void,
): void {
  let table = '';
  ROW.lastIndex = 0;
  for (let found = ROW.exec(json); found; found = ROW.exec(json)) {
    table = found[2] || table;
    // Parsed, it is a string of its own. A slice would keep the record alive, and is slow as a key.
    take(table, JSON.parse(found[3]) as string, found[4]);
  }
}

/**
 * `take` answers whether the record was sound. Nothing after a damaged one counts, as in ovsdb-server.
 *
 * An obfuscator replaces addresses and names, and leaves the headers alone. Its records are still
 * JSON, and many fail their checksums or have another length. Damage hits one, and keeps its length.
 */
export class RecordCutter {
  /** Where the first damaged record begins. */
  damagedLine?: number;
  /** Of the first record that was edited. */
  editedLine?: number;
  /** A record that fails its checksum and those after it, until a second one shows an edit. */
  private held: DatabaseRecord[] = [];
  private line = 1;
  private unfinished = '';
  private header?: RegExpExecArray;

  constructor(
    private readonly take: (record: DatabaseRecord) => boolean,
    private readonly checksum?: Checksum,
  ) {}

  write(chunk: string): void {
    for (let from = 0; from < chunk.length && this.damagedLine === undefined;) {
      const next = chunk.indexOf('\n', from) + 1;
      this.unfinished += chunk.slice(from, next || undefined);
      if (!this.header && this.unfinished.length > LONGEST_HEADER) this.damagedLine = this.line;
      else if (next > 0) this.endLine();
      from = next || chunk.length;
    }
  }

  end(): void {
    if (this.damagedLine === undefined) this.endLine();
    if (this.header) this.damagedLine ??= this.line - 1;
    this.damagedLine = this.held.at(0)?.line ?? this.damagedLine;
  }

  private endLine(): void {
    const text = this.unfinished;
    this.unfinished = '';
    if (/\S/.test(text) && !this.read(text)) this.damagedLine ??= this.line;
    this.line++;
  }

  private read(line: string): boolean {
    const { header } = this;
    if (!header) {
      this.header = HEADER.exec(line.trim()) ?? undefined;
      return this.header !== undefined;
    }
    this.header = undefined;
    const [, kind, sum] = header;
    // A copy that has other line ends is not damaged.
    const json = line.endsWith('}\n') ? line : `${line.trim()}\n`;
    const record = { line: this.line, isClustered: kind === 'CLUSTER', json };
    const found = this.editedLine === undefined ? (this.checksum?.(json) ?? sum) : sum;
    if (found === sum && this.held.length === 0) return this.take(record);
    const isEdit = found !== sum && (this.held.length > 0 || parseInt(found) !== parseInt(sum));
    this.held.push(record);
    return isEdit ? this.takeHeld() : true;
  }

  private takeHeld(): boolean {
    const [first] = this.held;
    const damaged = this.held.splice(0).find((record) => !this.take(record));
    if (damaged !== first) this.editedLine = first.line;
    this.damagedLine = damaged?.line;
    return !damaged;
  }
}
