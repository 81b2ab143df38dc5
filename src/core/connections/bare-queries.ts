// Open vSwitch prints no flags without -m, and its userspace datapath none at all. There a DNS query
// that was answered and is over looks like a client that is stuck, until its entry expires.
import { OPEN_VSWITCH } from '../formats/trackers';
import { rowsWhere } from '../table/groups';
import { isDns } from '../table/ports';
import { UDP } from '../table/protocols';
import { Flag, natOf, type Table } from '../table/table';
import { earlierRows } from './earlier-rows';
import { isHalfOrMore, SLACK } from './measures';
import type { SnapshotSubject } from './subject';

const isBareQuery = (table: Table, row: number): boolean =>
  table.protocol[row] === UDP && !(table.flags[row] & Flag.KNOWN) && isDns(table, row);

/** Those that the dump before had too, unless about as many have gone as would if all were over. */
function lastingQueries(subject: SnapshotSubject): ReadonlyMap<number, number> {
  const { earlier, interval = 0, clock } = subject;
  const before = earlier.at(-1)?.dump.table;
  if (!before) return new Map();
  const kept = earlierRows(subject, isBareQuery);
  const lifetime = clock.limits.of('udp').seconds;
  if (interval > lifetime + SLACK) return kept;
  const count = rowsWhere(before.size, (row) => isBareQuery(before, row)).length;
  const dueToGo = (count * interval) / lifetime;
  return dueToGo >= 1 && !isHalfOrMore(count - kept.size, dueToGo) ? kept : new Map();
}

/**
 * Nothing shows that it was used after its first answer.
 * `wrongFor`: the seconds for which no new connection is known to have got its translation.
 */
export function mayBeFinishedQuery(
  subject: SnapshotSubject,
  row: number,
  wrongFor: number,
): boolean {
  const { table, clock, dump } = subject;
  if (dump.tracker.name !== OPEN_VSWITCH.name || !isBareQuery(table, row)) return false;
  // One that lacks its NAT has reached no server.
  if (!natOf(table, row)) return false;
  const lifetime = clock.limits.of('udp').seconds;
  const timeout = table.timeout[row];
  // Only an entry that is unanswered or goes on has a longer one.
  if (timeout > lifetime) return false;
  if (timeout >= 0) return wrongFor > 0 && clock.idleOf(row) + SLACK >= wrongFor;
  return wrongFor <= lifetime + SLACK && !subject.shared(lastingQueries).has(row);
}
