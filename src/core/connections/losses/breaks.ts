import { addTo } from '../../base/lists';
import { isDns } from '../../table/ports';
import { UDP } from '../../table/protocols';
import { Flag } from '../../table/table';
import { clockOf, isOverdue } from '../clock';
import { IN_USE } from '../measures';
import { isUnrepliedAt } from '../sighting';
import type { Subject } from '../subject';
import { waitingConnections, type Waiting } from '../waiting';
import { breaksAtRules, isSeenToDrop } from './at-rules';
import { breaksBetweenNodes } from './between-nodes';
import { passes, serverOf, type Break, type Connection } from './break';
import { isCertain } from './drops';

/** UDP flows that are being sent on. They show no waiting, but nodes or rules can show a loss. */
function udpInUse({ latest, paths }: Subject, waiting: readonly Waiting[]): Connection[] {
  const canShowLoss = latest.length > 1 || latest.some(({ snapshot }) => snapshot.context.rules);
  if (!canShowLoss) return [];
  const seen = new Map(latest.map(({ snapshot, table }) => [snapshot, new Uint8Array(table.size)]));
  const markSeen = ({ hops }: Connection): void => {
    for (const { snapshot, row } of hops) seen.get(snapshot)?.fill(1, row, row + 1);
  };
  waiting.filter(({ awaits }) => awaits === 'replies').forEach(markSeen);
  const flows: Connection[] = [];
  for (const [snapshot, isSeen] of seen) {
    const { table } = snapshot.dump;
    const { size, protocol, flags } = table;
    const clock = clockOf(snapshot);
    for (let row = 0; row < size; row++) {
      const isLasting = protocol[row] === UDP && flags[row] & (Flag.UNREPLIED | Flag.ASSURED);
      if (!isLasting || isSeen[row] || isDns(table, row) || clock.idleOf(row) > IN_USE) continue;
      const flow = { hops: paths.of({ snapshot, row }) };
      markSeen(flow);
      flows.push(flow);
    }
  }
  return flows;
}

/**
 * Lost replies stall a connection on both nodes, just as a silent server does, and a handshake in
 * flight shows nothing yet. They go with the break that their server's other connections show.
 */
function goesWith({ direction, from, to, drop, connections }: Break, other: Waiting): boolean {
  const isDropped = drop !== undefined && isCertain(drop);
  if (connections.length < 2 && !isDropped) return false;
  if (other.awaits === 'acknowledgement' && !isOverdue(other)) return false;
  if (direction === 'request') return passes(other, from) && (isDropped || !passes(other, to));
  const isServerSilent =
    isOverdue(other) && (other.awaits === 'handshake' || other.awaits === 'query');
  return passes(other, to) && !isServerSilent;
}

function withCompanions(found: readonly Break[], others: readonly Waiting[]): Break[] {
  if (found.length === 0) return [];
  const byServer = new Map<string, Waiting[]>();
  for (const other of others) addTo(byServer, serverOf(other), other);
  const free = new Set(others);
  return found
    .toSorted((a, b) => b.connections.length - a.connections.length)
    .map((own) => {
      const servers = [...new Set(own.connections.map(serverOf))];
      const candidates = servers.flatMap((server) => byServer.get(server) ?? []);
      const companions = candidates.filter((other) => free.has(other) && goesWith(own, other));
      for (const companion of companions) free.delete(companion);
      return { ...own, connections: [...own.connections, ...companions] };
    });
}

function outside<Own extends Connection>(
  found: readonly Break[],
  connections: readonly Own[],
): Own[] {
  const explained = new Set(found.flatMap((own) => own.connections.map(({ hops }) => hops)));
  return connections.filter(({ hops }) => !explained.has(hops));
}

/** In the latest dumps, every place where packets are lost. */
export function breaks(subject: Subject): Break[] {
  const waiting = subject.shared(waitingConnections);
  const overdue = waiting.filter(isOverdue);
  const udp = udpInUse(subject, waiting);
  const shown = breaksBetweenNodes([...overdue, ...udp], subject);
  const between = withCompanions(shown, outside(shown, waiting));
  return [
    ...between,
    ...breaksAtRules(outside(between, overdue)),
    ...breaksAtRules(outside(between, udp).filter(wasAnswered), isSeenToDrop),
  ];
}

function wasAnswered({ hops }: Connection): boolean {
  return hops.some((hop) => !isUnrepliedAt(hop));
}
