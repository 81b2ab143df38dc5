import type { Network } from '../../context/network/network';
import { familyOf, type Family } from '../../context/network/prefix';
import { ADDRESS_TYPES } from '../../context/rules/values';
import { INNER_INTERFACE } from '../../context/rules/well-known';
import { Blank } from './blank';
import type { Region } from './regions';
import type { Exit, Surroundings } from './surroundings';
import { unknownArrival } from './unknowns';

/** Past this many, the interfaces that a packet may have come by are not tried one by one. */
const MOST_TRIED = 8;

/** The ways that a packet can have taken, though the routes suggest another. */
export class Detours {
  /** The interfaces that have a router behind them. */
  private readonly routed: Record<Family, Set<string>> = { 4: new Set(), 6: new Set() };
  /** The interfaces that may lead to other networks. */
  private readonly outer: Record<Family, Set<string>> = { 4: new Set(), 6: new Set() };
  private readonly arrivals = new Map<string, Blank>();
  private readonly onLink = new Map<Region, boolean>();
  private readonly hasBareBridge: boolean;

  constructor(
    private readonly network: Network | undefined,
    private readonly surroundings: Surroundings,
  ) {
    const { routes = [], addresses = [] } = network ?? {};
    const links = [...(network?.links ?? [])];
    for (const { destination, hops } of routes) {
      for (const hop of hops)
        if (hop.gateway && hop.interface) this.routed[familyOf(destination)].add(hop.interface);
    }
    const global = addresses.filter(({ scope }) => scope === 'global');
    for (const own of global)
      if (!INNER_INTERFACE.test(own.interface))
        this.outer[familyOf(own.address)].add(own.interface);
    const addressed = new Set(global.map((own) => own.interface));
    const masters = new Set(links.flatMap(({ master }) => master ?? []));
    this.hasBareBridge = links.some(
      ({ name, master }) => masters.has(name) && !master && !addressed.has(name),
    );
  }

  /** Whether a second walk can tell anything new. */
  get exist(): boolean {
    return [this.routed, this.outer].some((names) => names[4].size > 1 || names[6].size > 1);
  }

  /** Routes need not be symmetric: what comes from afar may come through any router. */
  arrival(source: Region, destination: Region): Blank | undefined {
    const back = this.surroundings.arrival(source, destination);
    const family = familyOf(source.sample);
    const routed = this.routed[family];
    if (typeof back !== 'string' || routed.size < 2 || !routed.has(back) || this.isOnLink(source))
      return undefined;
    const key = `${family} ${back}`;
    const blank =
      this.arrivals.get(key) ??
      new Blank(unknownArrival(), back, routed.size > MOST_TRIED ? undefined : [...routed]);
    this.arrivals.set(key, blank);
    return blank;
  }

  /** Policy routing needs an interface that is neither the way in nor the usual way out. */
  hasOtherExit(source: Region, destination: Region, exit: Exit): boolean {
    if (exit.local || this.isOnLink(destination)) return false;
    const outer = this.outer[familyOf(destination.sample)];
    const back =
      source.type === ADDRESS_TYPES.local
        ? undefined
        : this.surroundings.arrival(source, destination);
    const usual = [...new Set([back, exit.interface])].filter(
      (name) => typeof name === 'string' && outer.has(name),
    );
    return outer.size > usual.length;
  }

  /**
   * With br_netfilter, the rules also see what a bridge passes between its ports. The node has no
   * address in such a network, so its routes lead to both ends through one router.
   */
  mayBeBridged(source: Region, destination: Region): boolean {
    if (!this.hasBareBridge) return false;
    if (
      [source, destination].some((end) => end.type !== ADDRESS_TYPES.unicast || this.isOnLink(end))
    )
      return false;
    const { surroundings } = this;
    return surroundings.arrival(source, destination) === surroundings.arrival(destination, source);
  }

  private isOnLink(region: Region): boolean {
    const known = this.onLink.get(region);
    if (known !== undefined) return known;
    const ways = this.network?.route({ destination: region.sample }).ways ?? [];
    const isOnLink =
      this.network?.subnetOf(region.sample) !== undefined ||
      (ways.length > 0 && ways.every(({ gateway }) => !gateway));
    this.onLink.set(region, isOnLink);
    return isOnLink;
  }
}
