import {
  broadcastOf,
  isBroadcast,
  isMulticast,
  isOnAnyLink,
  isPublic,
  WELL_KNOWN,
} from '../../context/network/address-kinds';
import type { Network } from '../../context/network/network';
import { plus, spanOf, textOf, type Scalar } from '../../context/network/prefix';
import { ADDRESS_TYPES } from '../../context/rules/values';
import { isLoopback } from '../../table/addresses';

/** A stretch of addresses that no route, address or `ip rule` of the node tells apart. */
export interface Region {
  id: number;
  /** One of its addresses, to ask the network about. */
  sample: string;
  /** One of `ADDRESS_TYPES`. Undefined if it may or may not be the node's own. */
  type?: number;
  isPublic: boolean;
  /** It is multicast, broadcast or link-local, so it can be on any link. */
  onAnyLink: boolean;
}

/** Sorts addresses into regions, so that a million addresses cost only a few route lookups. */
export class Regions {
  /** Where each region begins, ascending. */
  private readonly starts: { ipv4: Scalar[]; ipv6: Scalar[] };
  private readonly broadcasts: ReadonlySet<Scalar>;
  private readonly regions: (Region | undefined)[] = [];

  constructor(private readonly network: Network | undefined) {
    const { addresses = [], routes = [], routeRules = [] } = network ?? {};
    const prefixes = [
      ...WELL_KNOWN,
      ...addresses.flatMap(({ address, subnet }) => [address, subnet]),
      ...routes.flatMap(({ destination, preferredSource }) => [
        destination,
        preferredSource ?? destination,
      ]),
      ...routeRules.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()),
    ];
    this.broadcasts = new Set(addresses.flatMap(({ subnet }) => broadcastOf(subnet) ?? []));
    const edges = prefixes.map(spanOf).flatMap(({ least, most }) => [least, plus(most, 1)]);
    const sorted = [...new Set([...edges, ...this.broadcasts])].sort((a, b) => (a < b ? -1 : 1));
    this.starts = {
      ipv4: sorted.filter((start) => typeof start === 'number'),
      ipv6: sorted.filter((start) => typeof start === 'bigint'),
    };
    this.regions.length = sorted.length;
  }

  of(address: Scalar): Region {
    const isIpv4 = typeof address === 'number';
    const starts = isIpv4 ? this.starts.ipv4 : this.starts.ipv6;
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (starts[middle] <= address) low = middle;
      else high = middle;
    }
    const id = isIpv4 ? low : this.starts.ipv4.length + low;
    return (this.regions[id] ??= this.describe(id, address));
  }

  private describe(id: number, address: Scalar): Region {
    const sample = textOf(address);
    const type = this.typeOf(address, sample);
    const isGroup = type === ADDRESS_TYPES.multicast || isBroadcast(address);
    return {
      id,
      sample,
      type,
      isPublic: isPublic(address),
      onAnyLink: isGroup || isOnAnyLink(address),
    };
  }

  private typeOf(address: Scalar, text: string): number | undefined {
    if (isLoopback(text)) return ADDRESS_TYPES.local;
    if (isMulticast(address)) return ADDRESS_TYPES.multicast;
    const isLocal = this.network?.isLocal(text);
    if (isLocal) return ADDRESS_TYPES.local;
    if (isBroadcast(address) || this.broadcasts.has(address)) return ADDRESS_TYPES.broadcast;
    return isLocal === undefined ? undefined : ADDRESS_TYPES.unicast;
  }
}
