import { InputError } from '../base/problem';
import type { Field, PrintedRow } from '../formats/rows/printed-row';
import type { Tracker } from '../formats/trackers';
import type { MappedText, LineSpan } from '../paste/mapped-text';
import { entryAt, type Entry } from '../table/entry';
import type { Side } from '../table/table';
import { DumpReader, type ReaderOptions } from './dump-reader';
import type { Row } from './row-collector';

export interface PlacedField {
  key: string;
  side?: Side;
  value: string;
  spans: LineSpan[];
  valueSpans: LineSpan[];
}

/** An entry with the true place of each of its fields, for an editor. */
export interface PlacedRow {
  entry: Entry;
  tracker: Tracker;
  spans: LineSpan[];
  fields: PlacedField[];
}

/** A log or a note may quote an entry. A dump has one on at least this share of its lines. */
const LEAST_SHARE_OF_ROWS = 1 / 20;

function placeField(
  { key, side, value, start, valueStart, end }: Field,
  text: MappedText,
): PlacedField {
  return {
    key,
    side,
    value,
    spans: text.spans(start, end),
    valueSpans: text.spans(valueStart, end),
  };
}

/** Reads a few lines out of a text of any size. What is not a whole entry there is passed over. */
export function entriesIn(excerpt: string, options?: ReaderOptions): Entry[] {
  const reader = new DumpReader('', options);
  try {
    reader.write(`${excerpt}\n`);
    const { table } = reader.finish();
    return Array.from({ length: table.size }, (_, row) => entryAt(table, row));
  } catch (error) {
    // Reading the whole file reports it.
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** The same entries, each with its place. That takes the grammar, and no fast path. */
export function placeRows(excerpt: string, firstLine: number): PlacedRow[] {
  const seen: (Row & PrintedRow)[] = [];
  const entries = entriesIn(excerpt, {
    firstLine,
    onRow: (index, row, printed) => (seen[index] = { ...row, ...printed }),
  });
  return entries.map((entry, index) => {
    const { text, format, fields } = seen[index];
    return {
      entry,
      tracker: format.tracker,
      spans: text.spans(0, text.text.length),
      fields: fields.map((field) => placeField(field, text)),
    };
  });
}

/** Is the start of a text a dump? */
export function looksLikeDump(start: string): boolean {
  const rows = placeRows(start, 1);
  const filledLines = start.split(/\r?\n/).filter((line) => line.trim());
  const rowLines = new Set(rows.flatMap(({ spans }) => spans.map(({ line }) => line)));
  return rows.length > 0 && rowLines.size >= filledLines.length * LEAST_SHARE_OF_ROWS;
}
