// The flows of a comparison, in each format.
import { counted, digits } from '../../base/words';
import { flushesOf, type Comparison } from '../../compare/comparison';
import { changeNames, type ChangeName } from '../../compare/pairing/changes';
import { isNewFlow } from '../../compare/pairing/flow-ids';
import { successorsOf } from '../../compare/successors';
import { VerdictCode, VERDICTS } from '../../compare/verdicts/verdicts';
import type { Names } from '../../context/names/names';
import { entryAt } from '../../table/entry';
import { groupFlows, groupHeading } from '../../views/flow-groups';
import { describeFlow } from '../../wording/flow';
import { place } from '../../wording/flush-view';
import { heading, item, paragraph, subitem, type Block, type Cell } from '../document';
import type { FlowResult } from '../results';
import {
  describeNames,
  entryCells,
  entryColumns,
  NAME_COLUMNS,
  nameCells,
  namesIn,
} from './entries';

/** Some flows of one comparison, the worst first. */
export interface FlowListing {
  comparison: Comparison;
  ids: Int32Array;
}

/** The flows that a report lists, and in words which those are. */
export interface FlowSelection extends FlowListing {
  names: Names;
  note?: string;
  /** The same query's flows in every step, where a report is about a whole series. */
  everyStep?: () => FlowListing[];
  isFiltered: boolean;
}

const MOST_GROUPS = 20;
const MOST_FLOWS_IN_A_GROUP = 5;

function riskOf({ verdicts, risk }: Comparison, id: number): number | undefined {
  return verdicts[id] === VerdictCode.AT_RISK ? Math.round(risk[id] * 100) / 100 : undefined;
}

function changesOf({ pairing, changes }: Comparison, id: number): ChangeName[] {
  return isNewFlow(pairing, id) ? [] : changeNames(changes[id]);
}

function flowJson(comparison: Comparison, id: number): FlowResult {
  const { pairing, verdicts } = comparison;
  const successors = successorsOf(comparison, id);
  const inDump = successors.filter(({ shownBy }) => !shownBy);
  const event = successors.find(({ shownBy }) => shownBy);
  return {
    verdict: VERDICTS[verdicts[id]],
    summary: describeFlow(comparison, id).summary,
    before: isNewFlow(pairing, id) ? null : entryAt(pairing.before, id),
    after: inDump.map(({ table, row }) => entryAt(table, row)),
    flushes: flushesOf(comparison, id),
    changes: changesOf(comparison, id),
    risk: riskOf(comparison, id),
    pickup: event && { file: event.file, ...entryAt(event.table, event.row) },
  };
}

function namesOfFlow({ before, after }: FlowResult, names: Names): FlowResult['names'] {
  const named = [before ?? [], after]
    .flat()
    .flatMap((entry) => Object.entries(namesIn(entry, names) ?? {}));
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

export function* flowsJson({ comparison, ids }: FlowListing, names: Names): Generator<FlowResult> {
  for (const id of ids) {
    const flow = flowJson(comparison, id);
    yield names.isEmpty ? flow : { ...flow, names: namesOfFlow(flow, names) };
  }
}

const FLOW_COLUMNS = [
  ...['verdict', 'changes', 'summary', 'risk', 'flush', 'flush_line'],
  ...entryColumns('before_'),
  ...entryColumns('after_'),
  'second_after_line',
];

function flowCells(comparison: Comparison, flow: FlowResult): Cell[] {
  const { verdict, changes, summary, risk, flushes, before, after } = flow;
  const flush = comparison.linked.byIndex.get(flushes[0]);
  const flushLine = flush?.evidence[0] && place(flush.evidence[0]);
  const own: Cell[] = [verdict, changes.join(' '), summary, risk, flush?.strength, flushLine];
  own.push(...entryCells(before ?? undefined), ...entryCells(after[0]), after[1]?.line);
  return own;
}

/** A table has no conclusion to say which step it is about, so it has them all. */
export function* flowTable(selection: FlowSelection): Generator<Cell[]> {
  const { names, everyStep } = selection;
  const nameColumns = names.isEmpty ? [] : NAME_COLUMNS;
  yield [...FLOW_COLUMNS, ...nameColumns, ...(everyStep ? ['before_file', 'after_file'] : [])];
  for (const { comparison, ids } of everyStep?.() ?? [selection]) {
    for (const id of ids) {
      const flow = flowJson(comparison, id);
      const cells = flowCells(comparison, flow);
      if (!names.isEmpty) cells.push(...nameCells(flow.before ?? flow.after[0], names));
      if (everyStep) cells.push(comparison.before.label, comparison.after.label);
      yield cells;
    }
  }
}

/** Where the flow's entries stand. */
function placesOf(comparison: Comparison, id: number): string {
  const { pairing, before } = comparison;
  let places = isNewFlow(pairing, id)
    ? ''
    : place({ file: before.file, line: pairing.before.line[id] });
  for (const { file, table, row } of successorsOf(comparison, id)) {
    places += `${places && ', '}${place({ file, line: table.line[row] })}`;
  }
  return places;
}

function flowLine(comparison: Comparison, id: number, names: Names): string {
  const { summary } = describeFlow(comparison, id);
  const named = names.isEmpty ? undefined : namesOfFlow(flowJson(comparison, id), names);
  const naming = named ? `; ${describeNames(named)}` : '';
  return `${VERDICTS[comparison.verdicts[id]]}: ${summary} (${placesOf(comparison, id)}${naming})`;
}

export function* flowBlocks(
  { comparison, ids: ranked, names, note }: FlowSelection,
  capped: boolean,
  title = 'Flows',
): Generator<Block> {
  if (ranked.length === 0 && !note) return;
  yield heading(`${title} (${digits(ranked.length)})`);
  if (note) yield paragraph(note);
  const groups = groupFlows(comparison, ranked);
  const { ids, starts } = groups;
  const count = starts.length - 1;
  const shown = capped ? Math.min(count, MOST_GROUPS) : count;
  const hasZones = comparison.evidence.zones.size > 1 || !comparison.evidence.zones.has(0);
  for (let group = 0; group < shown; group++) {
    const { service, zone, counts } = groupHeading(comparison, groups, group);
    yield item(`${service}${hasZones ? `, ${zone}` : ''}: ${counts}`);
    const next = starts[group + 1];
    const end = capped ? Math.min(next, starts[group] + MOST_FLOWS_IN_A_GROUP) : next;
    for (let at = starts[group]; at < end; at++)
      yield subitem(flowLine(comparison, ids[at], names));
    if (end < next) yield subitem(`and ${digits(next - end)} more`);
  }
  if (shown === count) return;
  const flows = counted(ids.length - starts[shown], 'more flow');
  yield item(`and ${flows} to ${counted(count - shown, 'other service')}`);
}
