import { hashSide, keyOf, NONE, RowIndex } from '../../table/row-index';
import { hasReply, isPickup, natOf, recode, type Side, type Table } from '../../table/table';
import { Texts } from '../../table/values';
import { withoutLoneRows } from './lone-rows';
import { pairMasked } from './masked';
import { Match, rowsWith, type Matches } from './matches';
import { pairPortless } from './portless';
import { pairSameTuples } from './same-tuples';

/** The first stage: which entries of the second table took the place of which of the first. */
export interface Pairing extends Matches {
  /** The codes that both tables share. */
  texts: Texts;
  /** The rows that did not keep both of their tuples, on each side. */
  oldRows: Int32Array;
  newRows: Int32Array;
  /** Pickups in the first table that are translated entries in the second: a flush, backwards. */
  undonePickups: number;
  /** How many pairs have a value that only one of the dumps masks. */
  masked: number;
}

function indexBy(table: Table, side: Side, rows: Int32Array): RowIndex {
  const index = new RowIndex(keyOf(table, table[side]), rows.length);
  index.addAll(rows);
  return index;
}

/** Returns the number of undone pickups. */
function pairOneTuple(
  { before, after, successor, swapped, beforeMatch, afterMatch }: Matches,
  oldRows: Int32Array,
  newRows: Int32Array,
): number {
  const byOriginal = indexBy(after, 'original', newRows);
  const byReply = indexBy(after, 'reply', newRows);
  const original = keyOf(before, before.original);
  const reply = keyOf(before, before.reply);
  const sameOriginal = byOriginal.findAll(original, oldRows);
  const sameReply = byReply.findAll(reply, oldRows);
  const turnedRound = byOriginal.findAll(reply, oldRows);

  function link(links: Int32Array, old: number, row: number): void {
    if (row === NONE) return;
    links[old] = row;
    beforeMatch[old] = Match.ONE_TUPLE;
    afterMatch[row] = Match.ONE_TUPLE;
  }

  let undonePickups = 0;
  for (let at = 0; at < oldRows.length; at++) {
    const old = oldRows[at];
    const same = sameOriginal[at];
    const turned = turnedRound[at];
    // Entries that were printed without a reply tuple do not share one.
    const byItsReply = hasReply(before, old) ? sameReply[at] : NONE;
    link(successor, old, same === NONE ? byItsReply : same);
    if (turned !== successor[old]) link(swapped, old, turned);
    if (!isPickup(before, old)) continue;
    const restored = same === NONE ? byReply.find(original, old) : same;
    if (restored !== NONE && natOf(after, restored) && !isPickup(after, restored)) undonePickups++;
  }
  return undonePickups;
}

function hashesOf(table: Table): Record<Side, Int32Array> {
  return { original: hashSide(table, 'original'), reply: hashSide(table, 'reply') };
}

export function pair(first: Table, second: Table): Pairing {
  const texts = new Texts();
  const before = recode(first, texts);
  const after = recode(second, texts);
  const matches: Matches = {
    before,
    after,
    successor: new Int32Array(before.size).fill(NONE),
    swapped: new Int32Array(before.size).fill(NONE),
    beforeMatch: new Uint8Array(before.size),
    afterMatch: new Uint8Array(after.size),
  };
  const hashes = { before: hashesOf(before), after: hashesOf(after) };
  pairSameTuples(matches, hashes);
  pairPortless(matches);

  const oldRows = rowsWith(matches.beforeMatch, Match.NONE);
  const newRows = rowsWith(matches.afterMatch, Match.NONE);
  const { olds, news } = withoutLoneRows(hashes, oldRows, newRows);
  const undonePickups = pairOneTuple(matches, olds, news);
  const masked = pairMasked(matches, olds);
  return { ...matches, texts, oldRows, newRows, undonePickups, masked };
}
