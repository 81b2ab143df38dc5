// A connection that is refused at once leaves no entry and no socket. Packets and events show it.
import { grouped } from '../base/lists';
import type { Location } from '../base/problem';
import { familyOf } from '../context/network/prefix';
import type { Packet } from '../context/packets/packets';
import type { PacketTuple } from '../explain/facts/flow';
import { rowsWhere } from '../table/groups';
import { endOf } from '../table/ports';
import { ICMPV6, STATES, TCP, UDP } from '../table/protocols';
import { extra, Flag, hasEvents, isLive, isUnreplied, sameTuple } from '../table/table';
import type { Side, Table } from '../table/table';
import { endpoint } from '../table/values';
import { FEW, SEVERAL, SLACK } from './measures';
import { isAck, isSyn } from './packets';
import type { Sighting } from './sighting';
import { latestWith, type SnapshotSubject, type Subject } from './subject';

type End = PacketTuple['source'];

/** What came back in place of an answer. */
export type Rebuff =
  { kind: 'reset' } | { kind: 'closed' | 'forbidden' | 'unreachable'; from: string };

/** One try to open a connection. */
export interface Attempt {
  /** As its client sends it. */
  flow: PacketTuple;
  /** Where it was last seen to be going. */
  server: End;
  isAnswered?: boolean;
  refusal?: Location & Rebuff;
  /** Its entry, where a dump or its events have one. */
  entry?: Sighting;
}

export type Refused = Attempt & Required<Pick<Attempt, 'refusal'>>;

/** The refused attempts at one server. */
export interface Refusals {
  attempts: Refused[];
  /** They are more than a stray try, and no later one was answered. */
  isLasting: boolean;
}

const CLOSE = STATES.indexOf('CLOSE');
/** An input with no more attempts than this was picked out, and each is a question. */
const MOST_PICKED = 20;

const keyOf = ({ address, port }: End): string => endpoint(address, port);
const flowKey = (protocol: number, from: End, to: End): string =>
  `${protocol} ${keyOf(from)} ${keyOf(to)}`;

/** By the type and code of ICMP and of ICMPv6. A packet that is too large is not refused. */
function kindOfError({
  protocol,
  icmp,
}: Packet): 'closed' | 'forbidden' | 'unreachable' | undefined {
  const isIpv6 = protocol === ICMPV6;
  const { type, code = 0 } = icmp ?? {};
  if (type !== (isIpv6 ? 1 : 3) || (!isIpv6 && code === 4)) return undefined;
  if (code === (isIpv6 ? 4 : 3)) return 'closed';
  return (isIpv6 ? [1] : [9, 10, 13]).includes(code) ? 'forbidden' : 'unreachable';
}

/** The attempts in one run of tcpdump. */
class PacketAttempts {
  readonly all: Attempt[] = [];
  private readonly byFlow = new Map<string, Attempt>();
  /** A SYN keeps its sequence number through NAT. */
  private readonly bySequence = new Map<number | undefined, Attempt>();
  /** Without `-v`, an error shows little more of its packet than the two addresses. */
  private readonly latestBetween = new Map<string, Attempt>();

  take(packet: Packet): void {
    const { protocol, file, line } = packet;
    if (packet.icmp) return this.takeError(packet);
    const source = { address: packet.src, port: packet.sport };
    const destination = { address: packet.dst, port: packet.dport };
    const asked = this.byFlow.get(flowKey(protocol, destination, source));
    if (asked && packet.flags?.includes('R')) asked.refusal ??= { file, line, kind: 'reset' };
    else if (asked && !asked.refusal) asked.isAnswered = true;
    else if (protocol === UDP || (isSyn(packet) && !isAck(packet)))
      this.takeRequest({ protocol, source, destination }, packet.seq);
  }

  private takeRequest(flow: PacketTuple, sequence?: number): void {
    const { protocol, source, destination } = flow;
    const key = flowKey(protocol, source, destination);
    const known =
      protocol === TCP && sequence ? this.bySequence.get(sequence) : this.byFlow.get(key);
    const attempt = known ?? { flow, server: destination };
    if (!known) this.all.push(attempt);
    if (!this.byFlow.has(key)) attempt.server = destination;
    this.byFlow.set(key, attempt);
    this.bySequence.set(sequence, attempt);
    this.latestBetween.set(`${source.address} ${destination.address}`, attempt);
    this.latestBetween.set(`${source.address} ${keyOf(destination)}`, attempt);
  }

  private takeError(packet: Packet): void {
    const { file, line, src: from, dst: client, icmp } = packet;
    const kind = kindOfError(packet);
    const { dst: address, dport: port, protocol } = icmp?.about ?? {};
    if (!kind || !address) return;
    const attempt = this.latestBetween.get(`${client} ${keyOf({ address, port })}`);
    if (attempt && (protocol ?? attempt.flow.protocol) === attempt.flow.protocol)
      attempt.refusal ??= { file, line, kind, from };
  }
}

function endAt(table: Table, side: Side, end: 'src' | 'dst', row: number): End {
  const { address, port } = endOf(table, side, end, row);
  return { address, port: typeof port === 'number' ? port : undefined };
}

const portsAt = ({ original }: Table, row: number): number =>
  original.sport[row] * 2 ** 16 + original.dport[row];

/** The kernel removes an entry at once when its first reply is a reset. Older ones do not say CLOSE. */
function resetRows(table: Table): number[] {
  const opened = new Map<number, number>();
  const isStream = hasEvents(table);
  if (!isStream && !table.state.includes(CLOSE)) return [];
  return rowsWhere(table.size, (row) => {
    if (table.protocol[row] !== TCP || !isUnreplied(table, row)) return false;
    const flags = table.flags[row];
    if (flags & Flag.NEW) opened.set(portsAt(table, row), row);
    if (!(flags & Flag.DESTROY)) return !isStream && table.state[row] === CLOSE;
    const first = opened.get(portsAt(table, row));
    opened.delete(portsAt(table, row));
    if (table.state[row] === CLOSE) return true;
    if (first === undefined || flags & Flag.USERSPACE) return false;
    const lived = (extra(table, 'time', row) ?? NaN) - (extra(table, 'time', first) ?? NaN);
    const isSyn = STATES[table.state[first]] === 'SYN_SENT';
    return isSyn && lived < SLACK * 1000 && sameTuple(table.original, first, table.original, row);
  });
}

/** Those that were reset and, of events, those to the same ports that were answered. */
function attemptsIn(table: Table, file: string, entryAt?: (row: number) => Sighting): Attempt[] {
  const reset = new Set(resetRows(table));
  const ports = new Set([...reset].map((row) => table.original.dport[row]));
  const isAnswer = (row: number): boolean =>
    (table.flags[row] & Flag.UPDATE) !== 0 &&
    STATES[table.state[row]] === 'SYN_RECV' &&
    ports.has(table.original.dport[row]);
  const rows =
    reset.size > 0 ? rowsWhere(table.size, (row) => reset.has(row) || isAnswer(row)) : [];
  return rows.map((row) => {
    const source = endAt(table, 'original', 'src', row);
    const flow = { protocol: TCP, source, destination: endAt(table, 'original', 'dst', row) };
    const server = endAt(table, 'reply', 'src', row);
    if (!reset.has(row)) return { flow, server, isAnswered: true };
    const refusal = { file, line: table.line[row], kind: 'reset' as const };
    return { flow, server, refusal, entry: entryAt?.(row) };
  });
}

/** An entry outlives an ICMP error, and would pass for one that waits. */
function addEntries(attempts: readonly Attempt[], { snapshot, table }: SnapshotSubject): void {
  const byPorts = new Map(
    attempts.map((each) => [
      (each.flow.source.port ?? 0) * 2 ** 16 + (each.flow.destination.port ?? 0),
      each,
    ]),
  );
  for (let row = 0; row < table.size && byPorts.size > 0; row++) {
    const attempt = byPorts.get(portsAt(table, row));
    if (!attempt || !isUnreplied(table, row) || !isLive(table, row)) continue;
    if (endAt(table, 'original', 'src', row).address === attempt.flow.source.address)
      attempt.entry ??= { snapshot, row };
  }
}

const isRefused = (attempt: Attempt): attempt is Refused =>
  attempt.refusal !== undefined && !attempt.isAnswered;

/** A client that is refused at several ports or addresses is searching, as a scanner or traceroute does. */
function withoutSearches(refused: readonly Refused[]): Refused[] {
  return grouped(refused, ({ flow }) => flow.source.address).flatMap((own) => {
    const byPlace = grouped(own, ({ flow }) => keyOf(flow.destination));
    return byPlace.length < FEW ? own : byPlace.filter(({ length }) => length >= FEW).flat();
  });
}

/** Whether its client was answered later: by that server or, as for a name, over the other family. */
function cureTest(attempts: readonly Attempt[]): (attempt: Attempt) => boolean {
  const pairOf = ({ flow, server }: Attempt): string => `${flow.source.address} ${keyOf(server)}`;
  const portOf = ({ flow: { destination } }: Attempt, isOwnFamily: boolean): string =>
    `${(familyOf(destination.address) === 6) === isOwnFamily} ${destination.port}`;
  const answeredLater = new Set<string>();
  const cured = new Set<Attempt>();
  for (const attempt of attempts.toReversed()) {
    if (attempt.isAnswered) answeredLater.add(pairOf(attempt)).add(portOf(attempt, true));
    else if (answeredLater.has(pairOf(attempt)) || answeredLater.has(portOf(attempt, false)))
      cured.add(attempt);
  }
  return (attempt) => cured.has(attempt);
}

/** Takes the attempts of one listing, in their order. `size`: how many connections that shows. */
function refusalsAmong(attempts: readonly Attempt[], size: number): Refusals[] {
  const isCured = cureTest(attempts);
  const byServer = grouped(
    withoutSearches(attempts.filter(isRefused)),
    ({ flow, server, refusal }) => `${flow.protocol} ${keyOf(server)} ${refusal.kind}`,
  );
  return byServer.flatMap((own) => {
    const [{ flow, server }] = own;
    const byClient = grouped(own, (each) => each.flow.source.address);
    if (byClient.every((tries) => isCured(tries[tries.length - 1]))) return [];
    // Strangers knock at every port. One that is forwarded was meant to be open.
    const isForwarded = keyOf(server) !== keyOf(flow.destination);
    const isLasting = (isForwarded ? [own] : byClient).some(({ length }) => length >= FEW);
    // One datagram to a closed port is mostly a late answer to a query.
    const isAsked = size <= MOST_PICKED && (flow.protocol === TCP || own.length >= SEVERAL);
    return isLasting || isAsked ? { attempts: own, isLasting } : [];
  });
}

function inPackets(subject: Subject): Refusals[] {
  const listings = latestWith('packets', subject).flatMap(({ context }) =>
    grouped(context.packets?.all ?? [], ({ listing }) => listing),
  );
  const found = listings.flatMap((packets) => {
    const attempts = new PacketAttempts();
    for (const packet of packets) attempts.take(packet);
    return refusalsAmong(attempts.all, attempts.all.length);
  });
  const refused = found.flatMap(({ attempts }) => attempts);
  for (const own of subject.latest) addEntries(refused, own);
  return found;
}

function inEntries(subject: Subject): Refusals[] {
  const ofDumps = subject.latest.flatMap(({ snapshot: standing, table: { size } }) => {
    if (size === 0) return [];
    const [{ snapshot }] = subject.historyOf({ snapshot: standing, row: 0 });
    const { table, file } = snapshot.dump;
    return refusalsAmong(
      attemptsIn(table, file, (row) => subject.standing({ snapshot, row })),
      size,
    );
  });
  const ofLogs = subject.investigation.logs.flatMap(({ file, rows: { table } }) =>
    hasEvents(table) ? refusalsAmong(attemptsIn(table, file), table.size) : [],
  );
  return [...ofDumps, ...ofLogs];
}

/** Each server once, by the input that shows most of it. */
export function refusals(subject: Subject): Refusals[] {
  const byServer = grouped(
    [...inEntries(subject), ...inPackets(subject)],
    ({ attempts: [{ flow, server }] }) => `${flow.protocol} ${keyOf(server)}`,
  );
  return byServer.map((own) =>
    own.reduce((a, b) => (b.attempts.length > a.attempts.length ? b : a)),
  );
}
