// What later dumps and events say against putting an entry back.
import type { Comparison } from '../compare/comparison';
import { Sign } from '../compare/evidence/signs';
import type { LoggedRow } from '../compare/links/flow-events';
import { ANY_NAT, changesOf } from '../compare/pairing/changes';
import { pair } from '../compare/pairing/pairing';
import { ESTABLISHED, isClosing, TCP } from '../table/protocols';
import { allRows, bothTuplesKey, NONE, RowIndex } from '../table/row-index';
import { extra, Flag, type Table } from '../table/table';
import type { LeftOutReason, Objection } from './reasons';

/** A closed connection's entry lingers for two minutes at most, so the last dump may lack it. */
function closedOnTheWay({ series, snapshots, before }: Comparison): Uint8Array {
  const closed = new Uint8Array(before.table.size);
  const all = series.snapshots;
  const between = all.slice(all.indexOf(snapshots.before) + 1, all.indexOf(snapshots.after));
  for (const { dump } of between) {
    const { successor, after } = pair(before.table, dump.table);
    for (let old = 0; old < closed.length; old++) {
      if (successor[old] !== NONE && isClosing(after.state[successor[old]])) closed[old] = 1;
    }
  }
  return closed;
}

/** The kernel deletes a pickup whose first answer is a reset. */
function resetTest(): (pickup: LoggedRow) => boolean {
  const indexes = new Map<Table, RowIndex>();
  function lastEndings(table: Table): RowIndex {
    const isEnding = (row: number): boolean =>
      (table.flags[row] & (Flag.DESTROY | Flag.USERSPACE)) === Flag.DESTROY;
    const rows = allRows(table.size).filter(isEnding).reverse();
    const index = new RowIndex(bothTuplesKey(table), rows.length);
    index.addAll(rows);
    indexes.set(table, index);
    return index;
  }
  return ({ table, row }) =>
    (indexes.get(table) ?? lastEndings(table)).find(bothTuplesKey(table), row) > row;
}

/** Undefined for one that the script may find to be a stray. */
function bySuccessor(
  { pairing: { before, after }, evidence }: Comparison,
  old: number,
  row: number,
  isSwapped: boolean,
): LeftOutReason | undefined {
  if (row === NONE) return undefined;
  const state = after.state[row];
  const isUnanswered = (after.flags[row] & Flag.UNREPLIED) !== 0;
  if (isClosing(state) && !isUnanswered) return 'closed';
  const isTcp = after.protocol[row] === TCP;
  if (isTcp && state >= 0 && state !== ESTABLISHED && !isClosing(state)) return 'replaced';

  if (!(changesOf(before, old, after, row, isSwapped) & ANY_NAT)) {
    const mark = extra(before, 'mark', old) ?? 0;
    return mark === 0 || mark === extra(after, 'mark', row) ? 'intact' : undefined;
  }
  if (isUnanswered || !(after.flags[row] & Flag.KNOWN)) return undefined;
  return isTcp && evidence.timing.limits.mayBeStalled(after.timeout[row]) ? undefined : 'replaced';
}

export function laterObjection(comparison: Comparison): Objection {
  const { pairing, evidence, links } = comparison;
  const closed = closedOnTheWay(comparison);
  const wasReset = resetTest();

  return (old) => {
    const seen =
      bySuccessor(comparison, old, pairing.successor[old], false) ??
      bySuccessor(comparison, old, pairing.swapped[old], true);
    if (seen) return seen;
    const events = links.events.flows.get(old);
    if (closed[old] || events?.ended) return 'closed';
    const isGone = !(evidence.signs[old] & Sign.PAIRED);
    return isGone && events?.pickup && wasReset(events.pickup) ? 'reset' : undefined;
  };
}
