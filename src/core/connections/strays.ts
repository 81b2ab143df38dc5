// A reply that conntrack did not recognise makes an entry of its own, or shows only in tcpdump. Its
// ports mirror those of its connection, and an address, a port or the zone does not.
import type { Packet } from '../context/packets/packets';
import { rowsWhere } from '../table/groups';
import { NONE } from '../table/hash-table';
import { endOf } from '../table/ports';
import { TCP, UDP } from '../table/protocols';
import { keyOf, RowIndex, type Key } from '../table/row-index';
import { DNAT, Flag, hasSeveralZones, isUnreplied, type Table } from '../table/table';
import { addressOf, differ } from '../table/values';
import { connectionAt } from './connection';
import { groupAt } from './ends';
import { SEVERAL } from './measures';
import { hasPackets, isAck, isSyn, packetsTo } from './packets';
import { isUnrepliedAt } from './sighting';
import { SnapshotSubject } from './subject';
import { addressNat } from './translation';

export type Stray = {
  /** The connection's own entry. */
  row: number;
} & (
  | {
      /**
       * - `zone`: it is tracked in another zone.
       * - `twice`: it is tracked again after its NAT was undone, and so loses its port.
       */
      kind: 'zone' | 'twice';
      entry: number;
    }
  /** It comes from another address than the one that was asked. */
  | { kind: 'source'; source: string; entry?: number; packet?: Packet }
);

const PORTS = 2 ** 16;

function indexOf(rows: readonly number[], key: Key): RowIndex {
  const index = new RowIndex(key, rows.length);
  index.addAll(new Int32Array(rows));
  return index;
}

function inOtherZones(table: Table, unanswered: readonly number[]): Stray[] {
  if (!hasSeveralZones(table)) return [];
  const inAnyZone = { ...table, zone: new Int32Array(table.size) };
  const byOriginal = indexOf(unanswered, keyOf(inAnyZone, table.original));
  const replyKey = keyOf(inAnyZone, table.reply);
  const found = byOriginal.findAll(replyKey, new Int32Array(unanswered));
  const mirrors = new Map<number, number>();
  for (const [at, row] of unanswered.entries()) {
    const mirror = found[at];
    // Untranslated entries find each other, and the pair counts once.
    const isCounted = mirrors.get(mirror) === row;
    if (mirror !== NONE && table.zone[mirror] !== table.zone[row] && !isCounted)
      mirrors.set(row, mirror);
  }
  return [...mirrors].map(([row, entry]) => ({ kind: 'zone', row, entry }));
}

function areOneHost({ snapshot }: SnapshotSubject, asked: string, source: string): boolean {
  const { network } = snapshot.context;
  return network?.isLocal(asked) === true && network.isLocal(source) === true;
}

/** Only UDP: a SYN-ACK from another address is invalid, and makes no entry. */
function fromOtherAddresses(subject: SnapshotSubject, unanswered: readonly number[]): Stray[] {
  const { table } = subject;
  const { original, reply, texts } = table;
  const datagrams = unanswered.filter((row) => table.protocol[row] === UDP);
  if (datagrams.length < SEVERAL) return [];
  const anySource = new Int32Array(table.size);
  const byOriginal = indexOf(datagrams, keyOf(table, { ...original, src: anySource }));
  const replyKey = keyOf(table, { ...reply, src: anySource });
  const entries = byOriginal.findAll(replyKey, new Int32Array(datagrams));
  return datagrams.flatMap((row, at): Stray[] => {
    const entry = entries[at];
    if (entry === NONE || entry === row || !differ(original.src[entry], reply.src[row])) return [];
    const asked = addressOf(reply.src[row], texts);
    const source = addressOf(original.src[entry], texts);
    // Peers with one port at both ends mirror each other all the time. And a host behind the node
    // that is masqueraded to the address that was asked has only wanted the same port.
    const mayBeChance =
      reply.sport[row] === reply.dport[row] || reply.dst[entry] === reply.src[row];
    const isTelling = !mayBeChance || areOneHost(subject, asked, source);
    return isTelling && !groupAt(subject.snapshot, row)
      ? [{ kind: 'source', row, source, entry }]
      : [];
  });
}

function inPackets(subject: SnapshotSubject, unanswered: readonly number[]): Stray[] {
  const { table, snapshot, all } = subject;
  if (!hasPackets(all)) return [];
  return unanswered.flatMap((row): Stray[] => {
    const { hops, packets } = connectionAt(all, { snapshot, row });
    const server = endOf(table, 'reply', 'src', row);
    const client = endOf(table, 'reply', 'dst', row);
    const isRecognised = new Set(packets.replies);
    const isAnswer = (packet: Packet): boolean =>
      packet.sport === server.port &&
      (packet.protocol === TCP ? isSyn(packet) && isAck(packet) : server.port !== client.port);
    const packet = packetsTo(table.protocol[row], client, all).find(
      (each) => isAnswer(each) && !isRecognised.has(each),
    );
    if (!packet || !hops.every(isUnrepliedAt) || groupAt(snapshot, row)) return [];
    return [{ kind: 'source', row, source: packet.src, packet }];
  });
}

/** Such an entry wants the tuple that its connection holds, so the kernel gives it another port. */
function trackedTwice(table: Table, unanswered: readonly number[]): Stray[] {
  const { original, reply } = table;
  const losers = unanswered.filter(
    (row) => differ(original.sport[row], reply.dport[row]) && addressNat(table, row) === 0,
  );
  if (losers.length === 0) return [];
  const wanted = indexOf(losers, keyOf(table, { ...reply, dport: original.sport }));
  const ports = new Uint8Array(PORTS);
  for (const row of losers) ports[original.sport[row]] = 1;
  const mayHoldIt = (row: number): boolean =>
    ports[original.dport[row]] === 1 &&
    (addressNat(table, row) & DNAT) !== 0 &&
    original.sport[row] !== original.dport[row];
  const key = keyOf(table, original);
  return rowsWhere(table.size, mayHoldIt).flatMap((row): Stray[] => {
    const entry = wanted.find(key, row);
    return entry === NONE ? [] : [{ kind: 'twice', row, entry }];
  });
}

/** The strays of one dump, each with its connection. */
export function straysIn(subject: SnapshotSubject): Stray[] {
  const { table } = subject;
  const unanswered = rowsWhere(
    table.size,
    (row) => isUnreplied(table, row) && table.original.sport[row] >= 0,
  );
  const flagged = unanswered.filter((row) => table.flags[row] & Flag.UNREPLIED);
  const byEntries = fromOtherAddresses(subject, flagged);
  const found = new Set(byEntries.map(({ row }) => row));
  return [
    ...inOtherZones(table, flagged),
    ...trackedTwice(table, flagged),
    ...byEntries,
    ...inPackets(subject, unanswered).filter(({ row }) => !found.has(row)),
  ];
}
