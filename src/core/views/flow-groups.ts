import { digits } from '../base/words';
import type { Comparison } from '../compare/comparison';
import { entryOfFlow, flowColumn } from '../compare/pairing/flow-ids';
import { VERDICTS, type Verdict } from '../compare/verdicts/verdicts';
import { dialledAt, placeLabel } from '../connections/ends';
import { groupRows } from '../table/groups';
import { allRows } from '../table/row-index';
import { zoneAt, type Table } from '../table/table';
import { rankOf, verdictWords } from './flow-list';
import { sortBy } from './radix-sort';

/** A number for each service, and by flow id the service that it goes to. */
export interface Services {
  of: Int32Array;
  count: number;
}

/** Covers the given flows, or all. A panel works it out once, for all of its lists. */
export function servicesOf(
  { pairing, verdicts }: Comparison,
  ids: Int32Array = allRows(verdicts.length),
): Services {
  const gather = (pick: (table: Table) => Int32Array): Int32Array => flowColumn(pairing, ids, pick);
  const groups = groupRows(ids.length, [
    gather(({ original }) => original.dst),
    gather(({ original }) => original.dport),
    gather(({ zone }) => zone),
    gather(({ protocol }) => protocol),
  ]);
  const of = new Int32Array(verdicts.length);
  for (let at = 0; at < ids.length; at++) of[ids[at]] = groups.of[at];
  return { of, count: groups.sizes.length };
}

/** Flows side by side by service. Group `n` holds `ids` from `starts[n]` up to `starts[n + 1]`. */
export interface FlowGroups {
  ids: Int32Array;
  starts: Int32Array;
}

// A service sorts by one key: its worst rank, then a count down of the flows that share it.
const COUNT_BITS = 20;
const MOST_COUNTED = 2 ** COUNT_BITS - 1;

/** The services that have flows, worst first, and by service how many flows it has. */
function rankServices(
  comparison: Comparison,
  ranked: Int32Array,
  { of, count }: Services,
): { order: Int32Array; sizes: Int32Array } {
  const sizes = new Int32Array(count);
  const keys = new Int32Array(count);
  const met = new Int32Array(count);
  let metCount = 0;
  for (let at = 0; at < ranked.length; at++) {
    const service = of[ranked[at]];
    const rank = rankOf(comparison, ranked[at]);
    if (sizes[service] === 0) {
      met[metCount++] = service;
      keys[service] = (rank << COUNT_BITS) | MOST_COUNTED;
    }
    sizes[service]++;
    const isAsBad = keys[service] >>> COUNT_BITS === rank;
    if (isAsBad && keys[service] & MOST_COUNTED) keys[service]--;
  }
  return { order: sortBy(met.subarray(0, metCount), keys), sizes };
}

/** Groups go by their worst flow, then by how many are as bad. Each keeps the order of `ranked`. */
export function groupFlows(
  comparison: Comparison,
  ranked: Int32Array,
  services = servicesOf(comparison, ranked),
): FlowGroups {
  const { order, sizes } = rankServices(comparison, ranked, services);
  const starts = new Int32Array(order.length + 1);
  const nextPlace = new Int32Array(services.count);
  for (let group = 0; group < order.length; group++) {
    nextPlace[order[group]] = starts[group];
    starts[group + 1] = starts[group] + sizes[order[group]];
  }
  const { of } = services;
  const ids = new Int32Array(ranked.length);
  for (let at = 0; at < ranked.length; at++) ids[nextPlace[of[ranked[at]]]++] = ranked[at];
  return { ids, starts };
}

export interface GroupHeading {
  service: string;
  zone: string;
  /** "21 broken, 3 at risk" */
  counts: string;
  worst: Verdict;
}

export function groupHeading(
  comparison: Comparison,
  { ids, starts }: FlowGroups,
  group: number,
): GroupHeading {
  const { pairing, verdicts } = comparison;
  const first = ids[starts[group]];
  const { table, row } = entryOfFlow(pairing, first);
  const counts = VERDICTS.map(() => 0);
  for (let at = starts[group]; at < starts[group + 1]; at++) counts[verdicts[ids[at]]]++;
  const words: string[] = [];
  for (const [code, count] of counts.entries()) {
    if (count > 0) words.push(`${digits(count)} ${verdictWords(VERDICTS[code])}`);
  }
  return {
    service: placeLabel(dialledAt(table, row)),
    zone: `zone ${zoneAt(table, row)}`,
    counts: words.join(', '),
    worst: VERDICTS[verdicts[first]],
  };
}
