import ipaddr from 'ipaddr.js';
import { addTo } from '../../base/lists';
import { canonicalAddress, ipv4Bits } from '../../table/values';

export type Family = 4 | 6;

export const familyOf = (address: string): Family => (address.includes(':') ? 6 : 4);

export const ADDRESS_WIDTH = { 4: 32, 6: 128 };

/** The bits of a canonical address. A placeholder has none. */
export function addressBits(address: string): bigint | undefined {
  const bits = ipv4Bits(address);
  if (bits !== undefined) return BigInt(bits >>> 0);
  if (!ipaddr.IPv6.isValid(address)) return undefined;
  return ipaddr.IPv6.parse(address).parts.reduce((sum, part) => (sum << 16n) | BigInt(part), 0n);
}

/** `10.0.0.5/24` or a bare address, in parts. */
export function splitPrefix(text: string): { address: string; length: number } | undefined {
  const [, written = '', length] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const address = canonicalAddress(written);
  if (!address) return undefined;
  const width = ADDRESS_WIDTH[familyOf(address)];
  const bits = length === undefined ? width : Number(length);
  return bits <= width ? { address, length: bits } : undefined;
}

/** As the context stores a prefix: canonical, and always with its length. */
export function canonicalPrefix(text: string): string | undefined {
  const prefix = splitPrefix(text);
  return prefix && `${prefix.address}/${prefix.length}`;
}

export interface PrefixMatch<Value> {
  length: number;
  values: readonly Value[];
}

/** Values by prefix, for longest-prefix matching in a time that their number does not change. */
export class PrefixMap<Value> {
  /** For each family, the lengths in use from the longest down. */
  private readonly levels: Record<Family, { length: number; networks: Map<bigint, Value[]> }[]> = {
    4: [],
    6: [],
  };

  add(prefix: string, value: Value): void {
    const parts = splitPrefix(prefix);
    const bits = parts && addressBits(parts.address);
    if (!parts || bits === undefined) return;
    const family = familyOf(parts.address);
    const networks = this.level(family, parts.length);
    const network = bits >> BigInt(ADDRESS_WIDTH[family] - parts.length);
    addTo(networks, network, value);
  }

  /** The longest prefix that holds the address, of those that are shorter than `below`. */
  longest(address: string, below = Infinity): PrefixMatch<Value> | undefined {
    const bits = addressBits(address);
    if (bits === undefined) return undefined;
    const family = familyOf(address);
    for (const { length, networks } of this.levels[family]) {
      const values = length < below && networks.get(bits >> BigInt(ADDRESS_WIDTH[family] - length));
      if (values) return { length, values };
    }
    return undefined;
  }

  /** The values of every prefix that holds the address. */
  all(address: string): Value[] {
    const found: Value[] = [];
    for (let match = this.longest(address); match; match = this.longest(address, match.length))
      found.push(...match.values);
    return found;
  }

  private level(family: Family, length: number): Map<bigint, Value[]> {
    const levels = this.levels[family];
    const known = levels.find((level) => level.length === length);
    if (known) return known.networks;
    const networks = new Map<bigint, Value[]>();
    levels.push({ length, networks });
    levels.sort((a, b) => b.length - a.length);
    return networks;
  }
}

/** Makes a test for one prefix, to be asked many times. */
export function prefixTest(prefix: string): (address: string) => boolean {
  const map = new PrefixMap<true>();
  map.add(prefix, true);
  return (address) => map.longest(address) !== undefined;
}
