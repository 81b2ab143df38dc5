import { NONE } from '../table/row-index';
import type { Table } from '../table/table';
import type { Comparison } from './comparison';
import { Sign } from './evidence/signs';
import { entryOfFlow, isNewFlow } from './pairing/flow-ids';
import { VerdictCode } from './verdicts/verdicts';

/** An entry that took a before entry's place. */
export interface Successor {
  file: string;
  table: Table;
  row: number;
  swapped: boolean;
  /** Where it stands, if not in the after dump. */
  shownBy?: 'event' | 'later';
}

/** For a new flow, its one entry. */
export function successorsOf(comparison: Comparison, id: number): Successor[] {
  const { pairing, evidence, links, verdicts } = comparison;
  const inAfter = (row: number, swapped: boolean): Successor[] =>
    row === NONE ? [] : [{ file: comparison.after.file, table: pairing.after, row, swapped }];
  if (isNewFlow(pairing, id)) return inAfter(entryOfFlow(pairing, id).row, false);

  const found = [...inAfter(pairing.successor[id], false), ...inAfter(pairing.swapped[id], true)];
  const fate = comparison.fates.get(id);
  if (fate) return [...found, { ...fate, shownBy: 'later' }];
  const onlyEventsShowIt =
    verdicts[id] === VerdictCode.BROKEN && !(evidence.signs[id] & Sign.UNANSWERED);
  const pickup = onlyEventsShowIt ? links.events.flows.get(id)?.pickup : undefined;
  return pickup ? [...found, { ...pickup, shownBy: 'event' }] : found;
}
