import { REPLY_SOURCE } from '../compare/changes';
import { flushesOf, type Comparison } from '../compare/comparison';
import { Is, VERDICTS, type Verdict } from '../compare/verdicts';
import { groupRows, serviceOf, zoneOf } from '../findings/groups';
import { allRows } from '../model/row-index';
import type { Snapshot } from '../model/snapshot';
import { digits } from '../model/words';
import { flowFilter } from '../query/filter';
import { idsWhere, sortBy } from './radix-sort';

/** Which flows to list. */
export interface FlowQuery {
  filter: string;
  verdicts: readonly Verdict[];
  /** Only flows whose reply source changed, whatever their verdict. */
  replySource?: boolean;
  /** Only flows that are linked to this flush. */
  flush?: number;
}

export const FLAGGED: readonly Verdict[] = VERDICTS.slice(0, Is.AT_RISK + 1);

export const verdictWords = (verdict: Verdict): string => verdict.replace('-', ' ');

/** The entry that stands for a flow. */
export function rowOfFlow({ pairing: { before, after } }: Comparison, id: number): [Snapshot, number] {
  return id < before.size ? [before, id] : [after, id - before.size];
}

const RISK_STEPS = 255;
const rankOf = ({ verdicts, risk }: Comparison, id: number): number =>
  verdicts[id] * (RISK_STEPS + 1) + (verdicts[id] === Is.AT_RISK ? RISK_STEPS - Math.round(risk[id] * RISK_STEPS) : 0);

/** Worst verdict first and, among those at risk, the likeliest to have been alive. Throws a `FilterError`. */
export function selectFlows(comparison: Comparison, query: FlowQuery): Int32Array {
  const { verdicts, changes } = comparison;
  const passes = flowFilter(query.filter, comparison);
  const wanted = Uint8Array.from([...VERDICTS.map((verdict) => Number(query.verdicts.includes(verdict))), 0]);
  const { replySource, flush } = query;
  const ids = idsWhere(verdicts.length, (id) => (replySource ? id < changes.length && (changes[id] & REPLY_SOURCE) !== 0 : wanted[verdicts[id]] === 1)
    && passes(id) && (flush === undefined || flushesOf(comparison, id).includes(flush)));
  return sortBy(ids, (id) => rankOf(comparison, id));
}

/** Flows side by side by service. Group `n` holds `ids` from `starts[n]` up to `starts[n + 1]`. */
export interface FlowGroups {
  ids: Int32Array;
  starts: Int32Array;
}

/** Keeps the order of `ranked` within a group. Groups go by their worst flow, and then by how many flows are as bad. */
export function groupFlows(comparison: Comparison, ranked: Int32Array): FlowGroups {
  const { before, after } = comparison.pairing;
  const gather = (pick: (table: Snapshot) => Int32Array): Int32Array => {
    const [old, fresh, cells] = [pick(before), pick(after), new Int32Array(ranked.length)];
    for (let at = 0; at < ranked.length; at++) cells[at] = ranked[at] < before.size ? old[ranked[at]] : fresh[ranked[at] - before.size];
    return cells;
  };
  const { of, first, sizes } = groupRows(ranked.length, [gather((t) => t.original.dst), gather((t) => t.original.dport), gather((t) => t.zone), gather((t) => t.protocol)]);
  const worst = Int32Array.from(first, (at) => rankOf(comparison, ranked[at]));
  const asBad = new Int32Array(sizes.length);
  for (let at = 0; at < ranked.length; at++) if (rankOf(comparison, ranked[at]) === worst[of[at]]) asBad[of[at]]++;
  const most = 2 ** 20 - 1;
  const order = sortBy(allRows(sizes.length), (group) => worst[group] * (most + 1) + most - Math.min(most, asBad[group]));
  const [starts, next, ids] = [new Int32Array(sizes.length + 1), new Int32Array(sizes.length), new Int32Array(ranked.length)];
  for (let position = 0; position < order.length; position++) {
    next[order[position]] = starts[position];
    starts[position + 1] = starts[position] + sizes[order[position]];
  }
  for (let at = 0; at < ranked.length; at++) ids[next[of[at]]++] = ranked[at];
  return { ids, starts };
}

export interface GroupHeading {
  service: string;
  zone: string;
  /** "21 broken, 3 at risk" */
  counts: string;
  worst: Verdict;
}

export function groupHeading(comparison: Comparison, { ids, starts }: FlowGroups, group: number): GroupHeading {
  const [table, row] = rowOfFlow(comparison, ids[starts[group]]);
  const counts = VERDICTS.map(() => 0);
  for (let at = starts[group]; at < starts[group + 1]; at++) counts[comparison.verdicts[ids[at]]]++;
  return {
    service: serviceOf(table, row).label,
    zone: zoneOf(table, row).label,
    counts: VERDICTS.map((verdict, index) => counts[index] && `${digits(counts[index])} ${verdictWords(verdict)}`).filter(Boolean).join(', '),
    worst: VERDICTS[comparison.verdicts[ids[starts[group]]]],
  };
}
