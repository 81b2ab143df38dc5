import { addTo, remembered } from '../../base/lists';
import { secondsBetween } from '../../base/time';
import { scalarOf } from '../../context/network/prefix';
import type { DumpSnapshot } from '../../investigation/investigation';
import { TIME_WAIT } from '../../table/protocols';
import { Flag, isIpv6, type Table } from '../../table/table';
import { addressOf } from '../../table/values';
import { groupAt } from '../ends';
import { fallFrom, limitsOf } from '../limits';
import { FEW } from '../measures';
import type { Sighting } from '../sighting';
import { Nearness } from './nearness';
import type { Paths } from './paths';

/** Enough of a server's working connections to see which way they go. */
const MOST_SIBLINGS = 8;

const kindOf = (table: Table, row: number): number =>
  table.protocol[row] * 2 + Number(isIpv6(table, row));

/** The protocols and families that a dump lists. It may have been asked for only one. */
function kindsIn(table: Table): Set<number> {
  const kinds = new Set<number>();
  for (let row = 0; row < table.size; row++) kinds.add(kindOf(table, row));
  return kinds;
}

/** By the code of a server's address, some of the entries that it answered. */
function answeredRows({ size, reply, flags }: Table): Map<number, number[]> {
  const rows = new Map<number, number[]>();
  for (let row = 0; row < size; row++) {
    const hasRoom = (rows.get(reply.src[row])?.length ?? 0) < MOST_SIBLINGS;
    if (hasRoom && !(flags[row] & Flag.UNREPLIED)) addTo(rows, reply.src[row], row);
  }
  return rows;
}

/** None if there are several, or if the choice rests on something that is not known. */
function gatewayTo(destination: string, { context }: DumpSnapshot): string[] {
  const { ways = [], needs } = context.network?.route({ destination }) ?? {};
  return ways.length === 1 && !needs && ways[0].gateway ? [ways[0].gateway] : [];
}

/** How the nodes of one moment stand to each other: which comes next, and when each was dumped. */
export class Neighbours {
  private readonly byAddress = new Map<string, DumpSnapshot>();
  private readonly byName: ReadonlyMap<string, DumpSnapshot>;
  private readonly skews = new Map<DumpSnapshot, Map<DumpSnapshot, number>>();
  private readonly nextNodes = new Map<string, DumpSnapshot[]>();
  private readonly kinds = new Map<DumpSnapshot, Set<number>>();
  private readonly ports = new Map<DumpSnapshot, Set<number>>();
  private readonly answered = new Map<DumpSnapshot, Map<number, number[]>>();

  constructor(private readonly paths: Paths) {
    this.byName = new Map(paths.snapshots.map((snapshot) => [snapshot.node, snapshot]));
    const owned = paths.snapshots.flatMap((snapshot) =>
      (snapshot.context.network?.addresses ?? []).map(({ address }) => ({ address, snapshot })),
    );
    const owners = new Map<string, DumpSnapshot[]>();
    for (const { address, snapshot } of owned) addTo(owners, address, snapshot);
    // Every node may have the same docker0 address, or a Service's.
    for (const [address, [first, ...others]] of owners) {
      if (others.every((other) => other === first)) this.byAddress.set(address, first);
    }
  }

  /** How many seconds after `here` the dump of `there` was taken, if that is known. */
  skew(here: DumpSnapshot, there: DumpSnapshot): number | undefined {
    // The entries are believed before the stated times, as two nodes' clocks can differ.
    const measured = remembered(this.skews, here, () => measuredSkews(here, this.paths));
    const stated = secondsBetween(here.time, there.time);
    return measured.get(there) ?? (stated && Math.round(stated));
  }

  /** The node that a request reaches after this hop, if its dump would show it. */
  nextAfter(hop: Sighting): DumpSnapshot | undefined {
    const { snapshot, row } = hop;
    const { table } = snapshot.dump;
    const key = `${snapshot.key} ${table.reply.src[row]}`;
    const onTheWay = remembered(this.nextNodes, key, () => this.nodesTowardsServer(hop));
    return onTheWay.find((next) => this.wouldList(next, kindOf(table, row)));
  }

  /** Some of its entries are for this port, so no rule exempts the port as a whole. */
  tracksPort(snapshot: DumpSnapshot, port: number): boolean {
    const portsOf = (): Set<number> => new Set(snapshot.dump.table.original.dport);
    return remembered(this.ports, snapshot, portsOf).has(port);
  }

  /** A node that tracks nothing has no entry for anything, and a part of a table lacks many. */
  private wouldList(snapshot: DumpSnapshot, kind: number): boolean {
    const { table, partial, notSnapshot } = snapshot.dump;
    if (partial || notSnapshot) return false;
    return remembered(this.kinds, snapshot, () => kindsIn(table)).has(kind);
  }

  private nodesTowardsServer(hop: Sighting): DumpSnapshot[] {
    const { snapshot, row } = hop;
    const { reply, texts } = snapshot.dump.table;
    const server = addressOf(reply.src[row], texts);
    const isHere = this.paths.nearnessTo(snapshot, server) >= Nearness.HOSTED;
    if (isHere || scalarOf(server) === undefined || groupAt(snapshot, row)) return [];
    const waypoints = [...gatewayTo(server, snapshot), server];
    const nodes = waypoints.flatMap((address) => this.nodeOf(address, snapshot) ?? []);
    const candidates = nodes.filter((next) => next !== snapshot);
    return candidates.length > 0 ? candidates : this.nodesThatSiblingsReach(hop);
  }

  private nodeOf(address: string, { context }: DumpSnapshot): DumpSnapshot | undefined {
    const holder = context.names.holderOf(address);
    const name = holder?.kind === 'node' ? holder.name : holder?.node;
    return this.byAddress.get(address) ?? (name === undefined ? undefined : this.byName.get(name));
  }

  /**
   * With no addresses or routes: the one node where this server's other connections are seen too.
   */
  private nodesThatSiblingsReach({ snapshot, row }: Sighting): DumpSnapshot[] {
    const { table } = snapshot.dump;
    const siblings = remembered(this.answered, snapshot, () => answeredRows(table));
    const reached = (siblings.get(table.reply.src[row]) ?? []).map((sibling) => {
      const hops = this.paths.of({ snapshot, row: sibling });
      const own = hops.findLastIndex((each) => each.snapshot === snapshot);
      return hops.at(own + 1)?.snapshot;
    });
    const [next] = reached;
    return next && reached.every((each) => each === next) ? [next] : [];
  }
}

/** Enough closed connections to give some readings for each of fifty other nodes. */
const MOST_TRIES = 500;

/** Undefined for an entry that is not in TIME_WAIT, or whose timeout is not shown. */
function closedAgo({ snapshot, row }: Sighting): number | undefined {
  const { state, timeout } = snapshot.dump.table;
  return state[row] === TIME_WAIT && timeout[row] >= 0
    ? fallFrom(limitsOf(snapshot).of('timeWait').seconds, timeout[row])
    : undefined;
}

/**
 * By other node, how many seconds after this dump its own was taken. A closed connection gets no
 * more packets, so its entries on two nodes run down as one clock.
 */
function measuredSkews(here: DumpSnapshot, paths: Paths): Map<DumpSnapshot, number> {
  const { state } = here.dump.table;
  const readings = new Map<DumpSnapshot, number[]>();
  let row = state.indexOf(TIME_WAIT);
  for (let tries = 0; row >= 0 && tries < MOST_TRIES; tries++) {
    const ago = closedAgo({ snapshot: here, row });
    for (const twin of paths.of({ snapshot: here, row })) {
      const twinAgo = closedAgo(twin);
      if (ago !== undefined && twinAgo !== undefined) addTo(readings, twin.snapshot, twinAgo - ago);
    }
    row = state.indexOf(TIME_WAIT, row + 1);
  }
  const median = (own: number[]): number => own.sort((a, b) => a - b)[own.length >> 1];
  const enough = [...readings].filter(([, own]) => own.length >= FEW);
  return new Map(enough.map(([there, own]) => [there, median(own)]));
}
