// A first packet that is dropped leaves no entry. Its client's socket still shows that it was tried.
import { grouped } from '../base/lists';
import { isStuck, socketSnapshots, type ListedSocket } from '../connections/sockets';
import type { Subject } from '../connections/subject';
import { waitFor, type Awaited } from '../connections/wait';
import type { Socket } from '../context/sockets/sockets';
import { TCP } from '../table/protocols';
import { isLive, SIDES } from '../table/table';
import { isOverflowing } from './delivery';
import type { Witness } from './failures';
import type { Trace } from './model';
import type { Tracer } from './tracer';
import { flowText, reversed, tupleAt, type Tuple } from './tuples';

/** As its owner sends. */
export function tupleOf({ protocol, local, peer }: Socket): Tuple | undefined {
  if (local.address === undefined || peer.address === undefined) return undefined;
  return {
    protocol,
    source: { address: local.address, port: local.port },
    destination: { address: peer.address, port: peer.port },
  };
}

/** No program has it yet, and its request lies unread. */
function isUnaccepted({ socket, snapshot }: ListedSocket): boolean {
  const { state, process, receiveQueue, local } = socket;
  if (state !== 'ESTABLISHED' || process || receiveQueue === 0) return false;
  return snapshot.context.sockets?.listenersOn(TCP, local.port ?? 0).some(isOverflowing) ?? false;
}

function awaitedBy(listed: ListedSocket): Awaited | undefined {
  const { socket } = listed;
  if (socket.protocol !== TCP) return undefined;
  if (socket.state === 'SYN_SENT' || isUnaccepted(listed)) return 'handshake';
  return socket.state === 'ESTABLISHED' && isStuck(socket) && (socket.retries ?? 0) > 1
    ? 'acknowledgement'
    : undefined;
}

/** Of these tuples, those that a live entry of some node has, in either direction. */
function tracked({ latest }: Subject, tuples: readonly Tuple[]): Set<string> {
  const ports = new Set(
    tuples.map(({ source, destination }) => (source.port ?? 0) * 2 ** 16 + (destination.port ?? 0)),
  );
  const found = new Set<string>();
  for (const { table } of tuples.length > 0 ? latest : []) {
    for (const side of SIDES) {
      const { sport, dport } = table[side];
      for (let row = 0; row < table.size; row++)
        if (ports.has(sport[row] * 2 ** 16 + dport[row]) && isLive(table, row))
          found.add(flowText(tupleAt(table, side, row)));
    }
  }
  return found;
}

/** The sockets that wait and that no entry speaks for. Those that differ only in their port share a trace. */
export function socketWitnesses(
  subject: Subject,
  tracer: Tracer,
  most: number,
): { trace: Trace; witnesses: Witness[] }[] {
  const waiting = subject.shared(socketSnapshots).flatMap((snapshot) =>
    (snapshot.context.sockets?.list ?? []).flatMap((socket) => {
      const listed = { socket, snapshot };
      const awaits = awaitedBy(listed);
      const tuple = awaits && tupleOf(socket);
      if (!awaits || !tuple) return [];
      const isServer = awaits === 'handshake' && socket.state === 'ESTABLISHED';
      return {
        flow: isServer ? reversed(tuple) : tuple,
        socket: listed,
        wait: waitFor(awaits, socket.retries ?? 0),
        isServer,
      };
    }),
  );
  const known = tracked(
    subject,
    waiting.map(({ flow }) => flow),
  );
  const bare = waiting.filter(({ flow, isServer }) => isServer || !known.has(flowText(flow)));
  const alike = grouped(
    bare,
    ({ flow, wait }) =>
      `${wait.awaits} ${flowText({ ...flow, source: { address: flow.source.address } })}`,
  );
  return alike
    .sort((a, b) => b.length - a.length)
    .slice(0, most)
    .map((witnesses) => {
      const [{ flow, wait }] = witnesses;
      return {
        trace: wait.awaits === 'handshake' ? tracer.ofNew(flow) : tracer.ofOpen(flow),
        witnesses,
      };
    });
}
