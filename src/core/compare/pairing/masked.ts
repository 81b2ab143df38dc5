// Someone who posts two dumps may hide a value in one of them and not in the other.
import { NONE } from '../../table/row-index';
import type { Table } from '../../table/table';
import { hasPlaceholders, TextKind } from '../../table/text-list';
import { addressOf, canonicalAddress, differ, isText, textIndex } from '../../table/values';
import { Match, type Matches } from './matches';

const SIDES = ['original', 'reply'] as const;
const FIELDS = ['src', 'dst', 'sport', 'dport'] as const;

/** What stands for hidden characters: x.x, ***, ???, <node>, and dots that trail off. */
const HIDDEN = /<[^>]*>|[x*?#…]+|\.{2,}/i;
/** `POD_IP` and `a.b.c.d` keep nothing of their value. */
const PIECE_OF_VALUE = /^[\d.:]+$|^(?=.*:)[\da-f:]+$/i;

/** `10.0.x.x` may be 10.0.0.5, and cannot be 10.1.0.5. */
function mayStandFor(mask: string, value: string): boolean {
  const kept = mask.split(HIDDEN);
  const start = kept[0];
  const end = kept[kept.length - 1];
  const fitsStart = !PIECE_OF_VALUE.test(start) || value.startsWith(start);
  return fitsStart && (!PIECE_OF_VALUE.test(end) || value.endsWith(end));
}

function isMask(code: number, { texts }: Table): boolean {
  if (!isText(code) || texts.kinds[textIndex(code)] === Number(TextKind.IPV6)) return false;
  return canonicalAddress(addressOf(code, texts)) === undefined;
}

function textCodesIn(table: Table): Set<number> {
  const columns = SIDES.flatMap((side) => FIELDS.map((key) => table[side][key]));
  return new Set(columns.flatMap((column) => [...column.filter(isText)]));
}

/** Tests whether a value of one table is a mask for a value of `other`, which never uses that mask. */
function hidingTest(other: Table): (mask: number, value: number, isPort: boolean) => boolean {
  let used: Set<number> | undefined;
  return (mask, value, isPort) => {
    if (!isMask(mask, other) || isMask(value, other)) return false;
    used ??= textCodesIn(other);
    const text = isPort ? String(value) : addressOf(value, other.texts);
    return !used.has(mask) && mayStandFor(addressOf(mask, other.texts), text);
  };
}

/**
 * Entries that share one tuple, and differ in the other only by such masks, are taken to share
 * both. Returns how many there are.
 */
export function pairMasked(matches: Matches, oldRows: Int32Array): number {
  const { before, after, successor, swapped, beforeMatch, afterMatch } = matches;
  if (!hasPlaceholders(before.texts)) return 0;
  const hidesEarlier = hidingTest(before);
  const hidesLater = hidingTest(after);

  function differsByMasksAlone(old: number, row: number): boolean {
    let isMasked = false;
    for (const side of SIDES) {
      for (const key of FIELDS) {
        const was = before[side][key][old];
        const is = after[side][key][row];
        if (!differ(was, is)) continue;
        const isPort = key === 'sport' || key === 'dport';
        if (!hidesEarlier(is, was, isPort) && !hidesLater(was, is, isPort)) return false;
        isMasked = true;
      }
    }
    return isMasked;
  }

  let count = 0;
  for (const old of oldRows) {
    const row = successor[old];
    if (row === NONE || swapped[old] !== NONE || !differsByMasksAlone(old, row)) continue;
    beforeMatch[old] = Match.SAME_TUPLES;
    afterMatch[row] = Match.SAME_TUPLES;
    count++;
  }
  return count;
}
