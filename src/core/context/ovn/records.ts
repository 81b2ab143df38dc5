// Cuts the file of an OVSDB database into its records, as the text comes.

/** A compacted database is one record on one line, so its rows are parsed one by one. */
export interface DatabaseRecord {
  line: number;
  isClustered: boolean;
  /** The record's JSON, with a number in the place of each row. */
  outline: string;
  /** By that number, the row's JSON. */
  rows: string[];
}

const HEADER = /^OVSDB (JSON|CLUSTER) \d+ [\da-f]{40}$/;
const LONGEST_HEADER = 100;
/** Record, table and row. A cluster's record wraps those in an object and an array. */
const ROW_DEPTH = { standalone: 3, clustered: 5 };

const [LINE_FEED, QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Array.from('\n"\\[]{}', (sign) => sign.charCodeAt(0));

const TABLE = /\{(\s*"[\da-f-]{36}":\s*(?:\d|null)[^{}]*)\}/g;

/** Each table becomes a list of UUIDs and numbers in turn. Objects whose keys never repeat are slow. */
export const parsedOutline = ({ outline }: DatabaseRecord): unknown =>
  JSON.parse(outline.replace(TABLE, (_, rows: string) => `[${rows.replaceAll(':', ',')}]`));

/** `take` answers whether the record was sound. Nothing after a damaged one counts, as in ovsdb-server. */
export class RecordCutter {
  /** Where the first damaged record begins. */
  damagedLine?: number;
  private line = 1;
  private header = '';
  private record?: DatabaseRecord;
  private row = '';
  private depth = 0;
  private isInString = false;
  private isEscaped = false;

  constructor(private readonly take: (record: DatabaseRecord) => boolean) {}

  write(chunk: string): void {
    for (let at = 0; at < chunk.length && this.damagedLine === undefined;)
      at = this.record ? this.readBody(this.record, chunk, at) : this.readHeader(chunk, at);
  }

  end(): void {
    if (this.record ?? this.header.trim()) this.damagedLine ??= this.record?.line ?? this.line;
  }

  private readHeader(chunk: string, from: number): number {
    const end = chunk.indexOf('\n', from);
    this.header += chunk.slice(from, end < 0 ? undefined : end);
    if (this.header.length > LONGEST_HEADER) this.damagedLine = this.line;
    if (end < 0) return chunk.length;
    const text = this.header.trim();
    const kind = HEADER.exec(text)?.[1];
    if (text && !kind) this.damagedLine = this.line;
    this.header = '';
    this.line++;
    if (kind)
      this.record = { line: this.line, isClustered: kind === 'CLUSTER', outline: '', rows: [] };
    return end + 1;
  }

  private readBody(record: DatabaseRecord, chunk: string, from: number): number {
    const rowDepth = record.isClustered ? ROW_DEPTH.clustered : ROW_DEPTH.standalone;
    let { depth, isInString, isEscaped } = this;
    let start = from;
    let at = from;
    let isOver = false;
    while (at < chunk.length && !isOver) {
      const sign = chunk.charCodeAt(at++);
      if (isInString) {
        if (isEscaped) isEscaped = false;
        else if (sign === BACKSLASH) isEscaped = true;
        else if (sign === QUOTE) isInString = false;
      } else if (sign === QUOTE) {
        isInString = true;
      } else if (sign === OPEN_OBJECT || sign === OPEN_ARRAY) {
        if (++depth !== rowDepth) continue;
        record.outline += chunk.slice(start, at - 1) + String(record.rows.length);
        start = at - 1;
      } else if (sign === CLOSE_OBJECT || sign === CLOSE_ARRAY) {
        isOver = --depth <= 0;
        if (depth !== rowDepth - 1) continue;
        record.rows.push(this.row + chunk.slice(start, at));
        this.row = '';
        start = at;
      } else if (sign === LINE_FEED) {
        this.line++;
      }
    }
    if (depth >= rowDepth) this.row += chunk.slice(start, at);
    else record.outline += chunk.slice(start, at);
    Object.assign(this, { depth, isInString, isEscaped });
    if (isOver) {
      this.record = undefined;
      if (!this.take(record)) this.damagedLine = record.line;
    }
    return at;
  }
}
