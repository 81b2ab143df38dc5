import { ADDRESS_WIDTH, addressBits, familyOf, splitPrefix } from '../../context/network/prefix';
import { addressText } from '../../context/rules/address-ranges';
import { ipv4Bits } from '../../table/values';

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

/** A test for lying in any of some prefixes, of either family. */
export function inAnyOf(prefixes: readonly string[]): (address: Scalar) => boolean {
  const spans = prefixes.map(spanOf);
  return (address) =>
    spans.some((span) => typeof span.least === typeof address && within(span, address));
}

export const PRIVATE = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  'fc00::/7',
];
export const LOOPBACK = ['127.0.0.0/8', '::1'];
export const MULTICAST = ['224.0.0.0/4', 'ff00::/8'];
export const BROADCAST = ['255.255.255.255'];
/** No route tells which link such an address is on. */
export const ANY_LINK = ['0.0.0.0', '::', 'fe80::/10'];

export const isPrivate = inAnyOf(PRIVATE);
const isSpecial = inAnyOf([
  ...LOOPBACK,
  ...MULTICAST,
  ...ANY_LINK,
  '169.254.0.0/16',
  '240.0.0.0/4',
]);
export const isPublic = (address: Scalar): boolean => !isPrivate(address) && !isSpecial(address);
