// A node that gets a SYN-ACK with no SYN before it makes no entry, so only the server can tell.
import { say } from '../../../base/sentence';
import { counterEvidence, historyOf } from '../../../connections/counter-history';
import { isMost } from '../../../connections/measures';
import { isUnrepliedAt, type Evidence, type Sighting } from '../../../connections/sighting';
import { socketSnapshots } from '../../../connections/sockets';
import type { SnapshotSubject, Subject } from '../../../connections/subject';
import type { Socket } from '../../../context/sockets/sockets';
import type { Node, Snapshot } from '../../../investigation/investigation';
import { rowsWhere } from '../../../table/groups';
import { TCP } from '../../../table/protocols';
import { addressOf } from '../../../table/values';
import { routeRound } from './bypassed-replies';
import { MOST_PACKETS_EACH } from './invalid-packets';

/** Handshakes whose answers pass a node that never saw their SYN. */
export interface UnseenRequests {
  sockets: Socket[];
  /** Their entries on the other nodes, if any tracks them. */
  elsewhere: Sighting[];
  evidence: Evidence[];
}

const keyOf = ({ local, peer }: Pick<Socket, 'local' | 'peer'>): string =>
  `${local.address} ${local.port} ${peer.address} ${peer.port}`;

/** The entries of these sockets of servers, by socket. */
function entriesOf(sockets: readonly Socket[], { table }: SnapshotSubject): Map<string, number> {
  const { src, dst, sport, dport } = table.reply;
  const clientPorts = new Set(sockets.map(({ peer }) => peer.port));
  const rows = rowsWhere(
    table.size,
    (row) => table.protocol[row] === TCP && clientPorts.has(dport[row]),
  );
  const keyAt = (row: number): string =>
    keyOf({
      local: { address: addressOf(src[row], table.texts), port: sport[row] },
      peer: { address: addressOf(dst[row], table.texts), port: dport[row] },
    });
  return new Map(rows.map((row) => [keyAt(row), row]));
}

/** With no routes of the server: the node is on its subnet, and its client is not. */
function isGatewayOf({ local, peer }: Socket, { context: { network } }: Snapshot): boolean {
  if (!network || !local.address || !peer.address || network.isLocal(local.address)) return false;
  const subnet = network.subnetOf(local.address);
  return subnet !== undefined && subnet !== network.subnetOf(peer.address);
}

function answeredThrough(server: Snapshot, node: Snapshot, unmatched: number): Socket[] {
  const waiting = server.context.sockets?.list.filter(({ state }) => state === 'SYN_RECV') ?? [];
  if (!server.context.network) {
    const explainsCounter = unmatched <= waiting.length * MOST_PACKETS_EACH;
    return explainsCounter ? waiting.filter((socket) => isGatewayOf(socket, node)) : [];
  }
  return waiting.filter(
    ({ peer }) => peer.address && routeRound(server, peer.address, node) === 'through',
  );
}

/** A node that sees nothing but those answers has an empty table, so its dump may be an empty file. */
export function unseenRequests(node: Node, subject: Subject): UnseenRequests | undefined {
  const own = subject.latest.find((each) => each.node === node);
  const snapshot = own?.snapshot ?? node.snapshots[node.snapshots.length - 1];
  const invalid = historyOf(node, 'invalid');
  // Each such SYN-ACK is counted, which also shows that the dump was not simply taken too early.
  const unmatched = invalid?.rise ?? invalid?.latest.value ?? 0;
  if (!invalid || unmatched === 0 || own?.dump.partial) return undefined;
  const servers = subject.shared(socketSnapshots).filter((host) => host.node !== node.name);
  const answered = servers.flatMap((server) => answeredThrough(server, snapshot, unmatched));
  if (answered.length === 0) return undefined;
  const tracked = own ? entriesOf(answered, own) : new Map<string, number>();
  const sockets = answered.filter((socket) => !tracked.has(keyOf(socket)));
  if (!isMost(sockets.length, answered.length) || unmatched < sockets.length) return undefined;

  const elsewhere = subject.latest.flatMap((other) => {
    const rows = entriesOf(sockets, other);
    const found = sockets.flatMap((socket) => rows.get(keyOf(socket)) ?? []);
    return found.map((row) => ({ snapshot: other.snapshot, row }));
  });
  // With no dump of this node, it takes another that saw the SYNs and no answer.
  if (!own && (elsewhere.length === 0 || !elsewhere.every(isUnrepliedAt))) return undefined;
  const why = say('server-socket')`the server has had the SYN, and waits for the client's ACK`;
  const evidence = [{ ...sockets[0].location, why }, ...counterEvidence('invalid', invalid)];
  return { sockets, elsewhere, evidence };
}
