// The browser build, since the other needs Node's Buffer.
import { stringify } from 'csv-stringify/browser/esm/sync';
import type { Cell } from '../document';
import { printable } from './escapes';

type Row = readonly Cell[];

const ROWS_AT_ONCE = 200;
/** Text that needs no quotes, has no control character, and is no formula. */
const PLAIN_CELL = /^(?:\w[ !#-+\--:<-~]*)?$/;
/** The same, but for delimiters. */
const PLAIN_IN_QUOTES = /^\w[ !#-~]*$/;
/** Spreadsheets in many countries split at these, and what follows one could begin a formula. */
const OTHER_DELIMITERS = /[;\t]/;

/** The library is slow for each cell, and nearly all are plain. So it gets only the others. */
function rowsText(rows: readonly Row[]): string {
  const oddCells: string[][] = [];
  const textsBeforeThem: string[] = [];
  let text = '';
  for (const row of rows) {
    for (let column = 0; column < row.length; column++) {
      const cell = row[column];
      if (column > 0) text += ',';
      if (cell === undefined) continue;
      if (typeof cell === 'number' || PLAIN_CELL.test(cell)) {
        text += cell;
      } else if (PLAIN_IN_QUOTES.test(cell)) {
        text += `"${cell}"`;
      } else {
        oddCells.push([printable(cell)]);
        textsBeforeThem.push(text);
        text = '';
      }
    }
    text += '\n';
  }
  const escaped = stringify(oddCells, {
    escape_formulas: true,
    quoted_match: OTHER_DELIMITERS,
  }).split('\n');
  return textsBeforeThem.map((before, index) => before + escaped[index]).join('') + text;
}

export function* csvText(rows: Iterable<Row>): Generator<string> {
  const batch: Row[] = [];
  for (const row of rows) {
    if (batch.push(row) === ROWS_AT_ONCE) yield rowsText(batch.splice(0));
  }
  yield rowsText(batch);
}
