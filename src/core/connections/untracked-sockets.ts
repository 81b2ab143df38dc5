import { say } from '../base/sentence';
import { secondsBetween } from '../base/time';
import type { Socket, SocketEnd } from '../context/sockets/sockets';
import type { Snapshot } from '../investigation/investigation';
import { endOf } from '../table/ports';
import { TCP } from '../table/protocols';
import { natOf, SIDES, SNAT, type Side, type Table } from '../table/table';
import { addressOf, type Value } from '../table/values';
import type { SnapshotSubject } from './subject';

/** A listing from longer before the dump may have sockets that have closed since. */
const EARLIEST_MS = -5000;
/** And one from longer after it, sockets that were opened since. */
const LATEST_FOR_NEW_MS = 5000;

export const NO_ENTRY = say('socket-untracked')`An open socket whose connection has no entry`;

interface Listing {
  snapshot: Snapshot;
  /** How long after the dump it was taken. Zero where that is not known. */
  afterMs: number;
}

type ListedSocket = Listing & { socket: Socket };

type AnyEnd = SocketEnd | { address: string; port?: Value };

const keyOf = (local: AnyEnd, peer: AnyEnd): string =>
  `${local.address} ${local.port} ${peer.address} ${peer.port}`;

const tupleKey = (table: Table, side: Side, row: number): string =>
  keyOf(endOf(table, side, 'src', row), endOf(table, side, 'dst', row));

const isOpen = ({ protocol, state }: Socket): boolean =>
  protocol === TCP && state === 'ESTABLISHED';

/** The open TCP sockets, of any node, whose connections this node's latest dump does not have. */
class UntrackedSockets {
  private readonly listings: Listing[];
  private untracked?: Map<string, ListedSocket>;

  constructor(private readonly subject: SnapshotSubject) {
    const { investigation, snapshot: own } = subject;
    this.listings = investigation.nodes
      .flatMap(({ snapshots }) => snapshots.at(-1) ?? [])
      .filter(({ context }) => context.sockets)
      .map((snapshot) => ({
        snapshot,
        afterMs: (secondsBetween(own.time, snapshot.time) ?? 0) * 1000,
      }))
      .filter(({ afterMs }) => afterMs >= EARLIEST_MS);
  }

  /** Those of an earlier dump's rows whose client or server still holds the connection open. */
  of(earlier: Table, rows: readonly number[]): (ListedSocket & { row: number })[] {
    if (rows.length === 0 || this.listings.length === 0) return [];
    const untracked = this.find();
    return rows.flatMap((row) => {
      const found =
        untracked.get(tupleKey(earlier, 'original', row)) ??
        untracked.get(tupleKey(earlier, 'reply', row));
      return found ? { ...found, row } : [];
    });
  }

  /** Those that need an entry here: this node gives their client SNAT, and their peer is remote. */
  all(): Socket[] {
    const { table, dump } = this.subject;
    if (this.listings.length === 0 || dump.partial) return [];
    const clients = new Set<string | undefined>();
    for (let row = 0; row < table.size; row++) {
      if (natOf(table, row) & SNAT) clients.add(addressOf(table.original.src[row], table.texts));
    }
    const needEntries = [...this.find().values()].filter(
      ({ socket: { local, peer }, snapshot, afterMs }) => {
        const { network } = snapshot.context;
        const isRemote = network && peer.address !== undefined && !network.subnetOf(peer.address);
        return isRemote && clients.has(local.address) && afterMs <= LATEST_FOR_NEW_MS;
      },
    );
    return needEntries.map(({ socket }) => socket);
  }

  private find(): Map<string, ListedSocket> {
    if (this.untracked) return this.untracked;
    const untracked = new Map<string, ListedSocket>();
    const ports = new Set<number | undefined>();
    for (const { snapshot, afterMs } of this.listings) {
      for (const socket of snapshot.context.sockets?.list.filter(isOpen) ?? []) {
        untracked.set(keyOf(socket.local, socket.peer), { socket, snapshot, afterMs });
        ports.add(socket.local.port);
      }
    }
    const { table } = this.subject;
    for (const side of SIDES) {
      for (let row = 0; row < table.size; row++) {
        if (ports.has(table[side].sport[row])) untracked.delete(tupleKey(table, side, row));
      }
    }
    this.untracked = untracked;
    return untracked;
  }
}

const make = (subject: SnapshotSubject): UntrackedSockets => new UntrackedSockets(subject);

export const untrackedSockets = (subject: SnapshotSubject): UntrackedSockets =>
  subject.shared(make);
