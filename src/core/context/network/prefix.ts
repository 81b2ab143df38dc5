// All arithmetic on addresses and prefixes.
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

/** A number, or an address by its bits. IPv4 stays a plain number, which is far quicker. */
export type Scalar = number | bigint;

export interface Span {
  least: Scalar;
  most: Scalar;
}

/** Undefined for a placeholder. */
export function scalarOf(address: string): Scalar | undefined {
  const bits = ipv4Bits(address);
  return bits === undefined ? addressBits(address) : bits >>> 0;
}

export const textOf = (address: Scalar): string =>
  addressText(BigInt(address), typeof address === 'number' ? 4 : 6);

/** Takes a prefix as the context stores it, or a bare address. */
export function spanOf(prefix: string): Span {
  const { address, length } = splitPrefix(prefix) ?? { address: '0.0.0.0', length: 32 };
  const hostBits = ADDRESS_WIDTH[familyOf(address)] - length;
  const bits = scalarOf(address) ?? 0;
  if (typeof bits === 'number') {
    const least = bits - (bits % 2 ** hostBits);
    return { least, most: least + 2 ** hostBits - 1 };
  }
  const size = 1n << BigInt(hostBits);
  const least = bits - (bits % size);
  return { least, most: least + size - 1n };
}

export function plus(address: Scalar, count: Scalar): Scalar {
  return typeof address === 'number' ? address + Number(count) : address + BigInt(count);
}

export const sizeOf = ({ least, most }: Span): bigint => BigInt(most) - BigInt(least) + 1n;

export const within = ({ least, most }: Span, value: Scalar): boolean =>
  value >= least && value <= most;

export function addressText(bits: bigint, family: Family): string {
  const size = ADDRESS_WIDTH[family] / 8;
  const byteAt = (index: number): number => Number((bits >> BigInt(8 * (size - 1 - index))) & 255n);
  const text = ipaddr.fromByteArray(Array.from({ length: size }, (_, at) => byteAt(at))).toString();
  return canonicalAddress(text) ?? text;
}

/** The fewest prefixes that cover the addresses from `first` to `last`, in order. */
export function prefixesBetween(
  first: bigint,
  last: bigint,
  family: Family,
): { bits: bigint; length: number }[] {
  const prefixes = [];
  let bits = first;
  while (bits <= last) {
    let length = ADDRESS_WIDTH[family];
    let size = 1n;
    while (length > 0 && bits % (2n * size) === 0n && bits + 2n * size - 1n <= last) {
      size *= 2n;
      length--;
    }
    prefixes.push({ bits, length });
    bits += size;
  }
  return prefixes;
}

const GROUPS = 8;
const GROUP_BITS = 16;

/** Of a canonical address. A full parse of a large table's would be felt at every keystroke of a filter. */
function groupsOf(address: string): number[] {
  const mapped = address.includes('.') ? ipv4Bits(address.slice('::ffff:'.length)) : undefined;
  if (mapped !== undefined) return [0, 0, 0, 0, 0, 0xffff, mapped >>> GROUP_BITS, mapped & 0xffff];
  const numbersIn = (half: string): number[] =>
    half ? half.split(':').map((group) => Number(`0x${group}`)) : [];
  const [head, tail = []] = address.split('::').map(numbersIn);
  // A placeholder may have a colon too. Its groups are no numbers.
  const missing = address.includes('::') ? 0 : NaN;
  while (head.length + tail.length < GROUPS) head.push(missing);
  return head.concat(tail);
}

/** Makes a test for one prefix, to be asked about many canonical addresses. */
export function prefixTest(prefix: string): (address: string) => boolean {
  const parts = splitPrefix(prefix);
  if (!parts) return () => false;
  if (familyOf(parts.address) === 4) {
    const span = spanOf(prefix);
    return (address) => {
      const bits = ipv4Bits(address);
      return bits !== undefined && within(span, bits >>> 0);
    };
  }
  const wanted = groupsOf(parts.address);
  const agrees = (group: number, index: number): boolean => {
    const hostBits = Math.min(GROUP_BITS, Math.max(0, GROUP_BITS * (index + 1) - parts.length));
    return group >= 0 && (group ^ wanted[index]) >> hostBits === 0;
  };
  return (address) => familyOf(address) === 6 && groupsOf(address).every(agrees);
}
