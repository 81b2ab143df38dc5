// Which dump the entries are taken from, and whether its table can be written to at all.
import { InputError } from '../base/problem';
import { hostPart, joined, say, type Sentence } from '../base/sentence';
import { sameNamespace } from '../base/source';
import type { Comparison } from '../compare/comparison';
import { hasCause } from '../compare/outcome';
import { Match } from '../compare/pairing/matches';
import type { Series } from '../compare/series';
import { flaggedIn } from '../compare/verdicts/verdicts';
import { placeOf } from '../connections/deletion';
import { NETFILTER, OPEN_VSWITCH } from '../formats/trackers';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import { allRows } from '../table/row-index';
import { extra, isEstablishedTcp } from '../table/table';

/** By default, a connection that closed is listed for this long. */
const CLOSED_LINGER_SECONDS = 120;
/** A few may well be reset together, and those are gone within seconds. */
const FEWEST_LOST = 10;

const USERSPACE = joined('userspace-tracker', [
  "this is the table of Open vSwitch's userspace datapath, to which no command can add an entry.",
]);
const OTHER_TRACKER = joined('other-tracker', [
  'this table is not one that the conntrack command can write to, so its entries cannot be put back.',
]);
const EVENTS = joined('only-events', [
  'these are conntrack -E events. Entries are put back from a dump that was taken before the flush.',
]);
const EMPTY = joined('no-entries', [
  'it has no entries to put back. Give the dump from before the flush first.',
]);
const TWO_NAMESPACES = joined('two-namespaces', [
  'The dumps are of two network namespaces. Give those of one.',
]);
const WRONG_ORDER = joined('wrong-order', [
  'it is later than the other dump. Give the dump from before the flush first.',
]);

/** With `-m`, Open vSwitch prints ids, and its userspace datapath's are all 0. */
export function datapathOf(
  snapshot: DumpSnapshot,
  investigation: Investigation,
): 'kernel' | 'userspace' | 'unknown' {
  const { tracker, table } = snapshot.dump;
  if (tracker.name !== OPEN_VSWITCH.name) return 'kernel';
  const named = placeOf(snapshot, investigation).datapath;
  if (named) return named.startsWith('netdev@') ? 'userspace' : 'kernel';
  const id = extra(table, 'id', 0);
  if (id === undefined) return 'unknown';
  return id === 0 ? 'userspace' : 'kernel';
}

/** Why entries cannot be put back from a dump at all. */
export function obstacleTo(
  snapshot: DumpSnapshot,
  investigation: Investigation,
): Sentence | undefined {
  const { tracker, notSnapshot } = snapshot.dump;
  if (![NETFILTER.name, OPEN_VSWITCH.name].includes(tracker.name)) return OTHER_TRACKER;
  if (datapathOf(snapshot, investigation) === 'userspace') return USERSPACE;
  return notSnapshot === 'events' ? EVENTS : undefined;
}

export function refuseOtherTables({ snapshots, investigation }: Series): void {
  for (const snapshot of snapshots) {
    const obstacle = obstacleTo(snapshot, investigation);
    if (obstacle) throw new InputError(obstacle, snapshot.dump.file);
  }
}

function areOfTwoNamespaces({ before, after, snapshots }: Comparison): boolean {
  const hasInodes = before.netnsInode && after.netnsInode;
  if (hasInodes) return before.bootId === after.bootId && before.netnsInode !== after.netnsInode;
  const [first, last] = [snapshots.before.namespace, snapshots.after.namespace];
  return Boolean(first && last) && !sameNamespace(first, last);
}

export function refuseUnfit({ dump }: DumpSnapshot, comparison: Comparison | undefined): void {
  if (dump.table.size === 0) throw new InputError(EMPTY, dump.file);
  if (comparison && areOfTwoNamespaces(comparison)) throw new InputError(TWO_NAMESPACES);
  for (const doubt of comparison?.evidence.doubts ?? []) {
    if (doubt.kind === 'order') throw new InputError(WRONG_ORDER, dump.file);
    if (doubt.kind !== 'unrelated') continue;
    if (doubt.shownBy === 'hops')
      throw new InputError(say('two-nodes')`The dumps are of two nodes. Give those of one.`);
    if (doubt.shownBy !== 'hosts') continue;
    const [one, other] = doubt.hosts.map(hostPart);
    throw new InputError(
      say('two-nodes')`The dumps are of two nodes, ${one} and ${other}. Give those of one.`,
    );
  }
}

/** A logged flush takes a while, and a capture may fall in the middle of it. */
function shareFlush(earlier: Comparison, later: Comparison): boolean {
  const logged = later.series.catalog.flushes.length;
  return [...later.linked.byIndex].some(
    ([index, { placement }]) =>
      index < logged && placement !== 'unknown' && earlier.linked.byIndex.has(index),
  );
}

/** Under idle connections a flush leaves no pickup to prove it, and those are the ones to save. */
function lostMostConnections({ pairing, after, evidence }: Comparison): boolean {
  const { before, beforeMatch } = pairing;
  if (after.partial || (evidence.timing.interval ?? Infinity) > CLOSED_LINGER_SECONDS) return false;
  const open = allRows(before.size).filter((row) => isEstablishedTcp(before, row));
  const lost = open.filter((row) => beforeMatch[row] === Match.NONE).length;
  return lost >= FEWEST_LOST && lost * 2 > open.length;
}

export const showsFlush = (step: Comparison): boolean =>
  hasCause(step) || lostMostConnections(step);

/** The last dump before each flush, the latest first. Where none is seen, before other damage. */
export function* dumpsBeforeFlushes(series: Series): Generator<DumpSnapshot> {
  const { snapshots } = series;
  const stepFrom = (at: number): Comparison => series.between(snapshots[at], snapshots[at + 1]);
  for (let at = snapshots.length - 2; at >= 0; at--) {
    if (!showsFlush(stepFrom(at))) continue;
    while (at > 0 && shareFlush(stepFrom(at - 1), stepFrom(at))) at--;
    yield snapshots[at];
  }
  const damaged = series.neighbours.findLast((step) => flaggedIn(step.counts) > 0);
  if (damaged) yield damaged.snapshots.before;
}
