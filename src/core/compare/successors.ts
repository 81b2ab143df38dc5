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
  const { file } = comparison.after;
  const table = pairing.after;
  if (isNewFlow(pairing, id))
    return [{ file, table, row: entryOfFlow(pairing, id).row, swapped: false }];

  const found: Successor[] = [];
  const same = pairing.successor[id];
  const turned = pairing.swapped[id];
  if (same !== NONE) found.push({ file, table, row: same, swapped: false });
  if (turned !== NONE) found.push({ file, table, row: turned, swapped: true });
  const fate = comparison.fates.get(id);
  if (fate) return [...found, { ...fate, shownBy: 'later' }];
  const onlyEventsShowIt =
    verdicts[id] === VerdictCode.BROKEN && !(evidence.signs[id] & Sign.UNANSWERED);
  const pickup = onlyEventsShowIt ? links.events.flows.get(id)?.pickup : undefined;
  return pickup ? [...found, { ...pickup, shownBy: 'event' }] : found;
}
