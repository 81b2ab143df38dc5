import { remembered } from '../../base/lists';
import type { DumpSnapshot } from '../../investigation/investigation';
import { isLoopback } from '../../table/addresses';
import { Flag, hasSeveralZones } from '../../table/table';
import { addressOf } from '../../table/values';
import type { Sighting } from '../sighting';
import { HopIndex, LONGEST_PATH } from './hop-index';
import { nearnessOf } from './nearness';

/**
 * A connection's path is its entries in every zone and on every node, from the client to the
 * server. One entry's reply tuple, reversed, is the original tuple of the next.
 */
export class Paths {
  private built?: HopIndex;
  /** One zone of one node, where each entry is a whole path. */
  private readonly isOnePlace: boolean;
  private readonly numbers: ReadonlyMap<DumpSnapshot, number>;
  /** By snapshot and address. Few addresses stand for many connections. */
  private readonly nearness: Map<string, number>[];

  /** The snapshots are of one moment, each of another node. */
  constructor(readonly snapshots: readonly DumpSnapshot[]) {
    this.isOnePlace = snapshots.length === 1 && !hasSeveralZones(snapshots[0].dump.table);
    this.numbers = new Map(snapshots.map((snapshot, number) => [snapshot, number]));
    this.nearness = snapshots.map(() => new Map<string, number>());
  }

  /** The whole path through an entry, which is among its hops. */
  of(sighting: Sighting): Sighting[] {
    if (this.isAlone(sighting)) return [sighting];
    const { index } = this;
    const translations = this.translationsUpTo(this.hopOf(sighting));
    const path: number[] = [];
    let stage = index.alongside(translations[0]);
    while (stage.length > 0 && path.length < LONGEST_PATH) {
      const hops = this.inOrder(this.joining(stage, [...path, ...translations]));
      const fresh = hops.filter((hop) => !path.includes(hop));
      path.push(...fresh);
      const translating = fresh.filter((hop) => index.translates(hop));
      const onward = translating.find((hop) => translations.includes(hop)) ?? translating.at(0);
      stage = onward === undefined ? [] : index.after(onward);
    }
    const hops = path.map((hop) => this.sightingAt(hop));
    return path.includes(this.hopOf(sighting)) ? hops : [sighting];
  }

  /** The connection as its client dialled it. */
  firstHop(sighting: Sighting): Sighting {
    return this.of(sighting)[0];
  }

  /** A number that all the entries of one path share. It is much quicker than the path. */
  connectionOf(sighting: Sighting): number {
    if (this.isOnePlace) return sighting.row;
    if (this.isAlone(sighting)) return this.hopOf(sighting);
    const [first] = this.translationsUpTo(this.hopOf(sighting));
    const stage = this.joining(this.index.alongside(first), [first]);
    return Math.min(first, ...stage);
  }

  /** Both translate the same request, as two gateways do that stand in for each other. */
  areAlternatives(one: Sighting, other: Sighting): boolean {
    const { index } = this;
    const hops = [one, other].map((sighting) => this.hopOf(sighting));
    return hops.every((hop) => index.translates(hop)) && index.alongside(hops[0]).includes(hops[1]);
  }

  /** How near a snapshot's node is to an address, as a `Nearness`. */
  nearnessTo(snapshot: DumpSnapshot, address: string): number {
    const known = this.nearness[this.numberOf(snapshot)];
    return remembered(known, address, () => nearnessOf(snapshot, address));
  }

  /** Built on first use: most findings lie in one zone of one node, and need no path. */
  private get index(): HopIndex {
    this.built ??= new HopIndex(this.snapshots.map(({ dump }) => dump.table));
    return this.built;
  }

  private isAlone(sighting: Sighting): boolean {
    return this.isOnePlace || this.index.isAlone(this.hopOf(sighting));
  }

  private numberOf(snapshot: DumpSnapshot): number {
    const number = this.numbers.get(snapshot);
    if (number === undefined) throw new Error(`${snapshot.label} is not of this moment.`);
    return number;
  }

  private hopOf({ snapshot, row }: Sighting): number {
    return this.index.hopAt(this.numberOf(snapshot), row);
  }

  private sightingAt(hop: number): Sighting {
    return { snapshot: this.snapshots[this.index.tableOf(hop)], row: this.index.rowOf(hop) };
  }

  /** The hops whose translations led to this one, the client's first, and then the hop itself. */
  private translationsUpTo(hop: number): number[] {
    const hops = [hop];
    while (hops.length < LONGEST_PATH && !this.lostItsTuple(hops[0])) {
      const earlier = this.index.before(hops[0]).find((other) => this.isElsewhere(other, hops));
      if (earlier === undefined) break;
      hops.unshift(earlier);
    }
    return hops;
  }

  /** In a port clash another entry leaves this place with the tuple, and is the one seen beyond. */
  private lostItsTuple(hop: number): boolean {
    const { index } = this;
    return index.before(hop).some((other) => index.inSamePlace(other, hop));
  }

  private isElsewhere(hop: number, others: readonly number[]): boolean {
    return others.every((other) => !this.index.inSamePlace(hop, other));
  }

  /** Of the hops that share a tuple, those that belong to the same connection as the members. */
  private joining(stage: readonly number[], members: readonly number[]): number[] {
    const own = stage.filter((hop) => members.includes(hop));
    if (own.some((hop) => this.lostItsTuple(hop))) return own;
    const joined = [...own];
    for (const hop of stage) {
      const isFree = this.isElsewhere(hop, members) && this.isElsewhere(hop, joined);
      if (isFree && !this.lostItsTuple(hop) && this.canReach(members[0], hop)) joined.push(hop);
    }
    return joined;
  }

  /** Every node has its own loopback, so the same tuple there is another connection. */
  private canReach(from: number, to: number): boolean {
    if (this.index.tableOf(from) === this.index.tableOf(to)) return true;
    const { client } = this.endsAt(to);
    return !isLoopback(client);
  }

  private endsAt(hop: number): { client: string; server: string } {
    const { snapshot, row } = this.sightingAt(hop);
    const { original, texts } = snapshot.dump.table;
    return {
      client: addressOf(original.src[row], texts),
      server: addressOf(original.dst[row], texts),
    };
  }

  /** A hop that only watches a tuple comes before the one that rewrites it. */
  private inOrder(stage: number[]): number[] {
    const { index } = this;
    return stage.sort(
      (a, b) =>
        Number(index.translates(a)) - Number(index.translates(b)) ||
        this.leaning(a) - this.leaning(b) ||
        Number(this.isAnswered(a)) - Number(this.isAnswered(b)) ||
        a - b,
    );
  }

  /** An answer that is lost on its way back was seen nearer to the server. */
  private isAnswered(hop: number): boolean {
    const { snapshot, row } = this.sightingAt(hop);
    return !(snapshot.dump.table.flags[row] & Flag.UNREPLIED);
  }

  /** Below zero at the client's end, and above zero at the server's. */
  private leaning(hop: number): number {
    const { snapshot } = this.sightingAt(hop);
    const { client, server } = this.endsAt(hop);
    return this.nearnessTo(snapshot, server) - this.nearnessTo(snapshot, client);
  }
}
