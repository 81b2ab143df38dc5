import { breakDown, type Bar, type Shares } from '../../diagnose/breakdown';
import { entryFilter } from '../../query/filter';
import { DNAT, natOf, SNAT, type Table } from '../../table/table';
import { flushView, type FlushView } from '../../wording/flush-view';
import { filterContextOf, flaggedRows, hasZones, type ListedSnapshot } from './listed-snapshot';
import type { SnapshotView } from './snapshot-view';

/** What a panel shows above the entries of one snapshot. */
export interface SnapshotOverview {
  kind: 'snapshot';
  keys: string[];
  snapshot: SnapshotView;
  lastLine: number;
  hasZones: boolean;
  hasVips: boolean;
  hasNat: boolean;
  /** The row to select at first: one that the conclusion is about. */
  firstFlagged?: number;
  /** The latest first. */
  flushes: FlushView[];
  earlierFlushes: number;
}

/** The bars for the entries that match a filter. Each bar's own filter narrows that one. */
export interface SharesView extends Shares {
  total: number;
  matches: number;
}

const MOST_FLUSHES = 20;

function translates(table: Table, kinds: number): boolean {
  for (let row = 0; row < table.size; row++) if (natOf(table, row) & kinds) return true;
  return false;
}

function firstToSelect(listed: ListedSnapshot): number | undefined {
  const { snapshot, diagnosis } = listed;
  const flagged = flaggedRows(listed);
  if (flagged.size > 0) return flagged.values().next().value;
  const noted = diagnosis.findings.at(0)?.entries.find((own) => own.snapshot === snapshot);
  return noted?.rows[0] ?? diagnosis.doubtful.find((own) => own.snapshot === snapshot)?.row;
}

export function snapshotOverview(listed: ListedSnapshot, view: SnapshotView): SnapshotOverview {
  const { snapshot, series } = listed;
  const { table } = snapshot.dump;
  const { flushes } = series.node;
  const latest = flushes.slice(-MOST_FLUSHES).reverse();
  return {
    kind: 'snapshot',
    keys: [snapshot.key],
    snapshot: view,
    lastLine: table.line[table.size - 1] ?? 0,
    hasZones: hasZones(table),
    hasVips: translates(table, DNAT),
    hasNat: translates(table, DNAT | SNAT),
    firstFlagged: firstToSelect(listed),
    flushes: latest.map((flush, index) => flushView(flush, index, series.zoneNames)),
    earlierFlushes: flushes.length - latest.length,
  };
}

/** `and` binds tighter than `or`. Brackets around a filter that needs none do no harm. */
const MAY_HOLD_OR = /\bor\b|\|\|/i;

/** A bar that holds all that matches has nothing to add to the filter. */
function narrowing<Own extends Bar>(bar: Own, typed: string, matches: number): Own {
  if (!typed) return bar;
  if (bar.count === matches) return { ...bar, filter: typed };
  const first = MAY_HOLD_OR.test(typed) ? `(${typed})` : typed;
  return { ...bar, filter: `${first} and ${bar.filter}` };
}

/** Throws a `FilterError`. */
export function sharesView(listed: ListedSnapshot, filter: string): SharesView {
  const { snapshot, series } = listed;
  const { zoneNames, investigation } = series;
  const { table } = snapshot.dump;
  const typed = filter.trim();
  const mask = entryFilter(typed, table, filterContextOf(listed));
  const matches = mask.reduce((count, passes) => count + passes, 0);
  const include = typed ? (row: number): boolean => mask[row] === 1 : undefined;
  const { names } = investigation;
  const { breakdowns, vips, vipCount } = breakDown({ table, include, names, zoneNames });

  const narrowed = <Own extends Bar>(bar: Own): Own => narrowing(bar, typed, matches);
  return {
    total: table.size,
    matches,
    breakdowns: breakdowns.map((each) => ({ ...each, bars: each.bars.map(narrowed) })),
    vips: vips.map((vip) => ({ ...narrowed(vip), backends: vip.backends.map(narrowed) })),
    vipCount,
  };
}
