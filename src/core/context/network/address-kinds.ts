// The addresses that mean the same on every network.
import { sizeOf, spanOf, within, type Scalar } from './prefix';

/** A test for lying in any of some prefixes, of either family. */
function inAnyOf(prefixes: readonly string[]): (address: Scalar) => boolean {
  const spans = prefixes.map(spanOf);
  return (address) =>
    spans.some((span) => typeof span.least === typeof address && within(span, address));
}

const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'];
const LOOPBACK = ['127.0.0.0/8', '::1'];
const MULTICAST = ['224.0.0.0/4', 'ff00::/8'];
const BROADCAST = ['255.255.255.255'];
/** No route tells which link such an address is on. */
const ANY_LINK = ['0.0.0.0', '::', 'fe80::/10'];
const IPV4_LINK_LOCAL = ['169.254.0.0/16'];
const RESERVED = ['240.0.0.0/4'];

export const WELL_KNOWN = [
  ...PRIVATE,
  ...LOOPBACK,
  ...MULTICAST,
  ...BROADCAST,
  ...ANY_LINK,
  ...IPV4_LINK_LOCAL,
];

export const isPrivate = inAnyOf(PRIVATE);
export const isMulticast = inAnyOf(MULTICAST);
export const isBroadcast = inAnyOf(BROADCAST);
export const isOnAnyLink = inAnyOf(ANY_LINK);
const isSpecial = inAnyOf([...WELL_KNOWN, ...RESERVED]);
export const isPublic = (address: Scalar): boolean => !isSpecial(address);

/** Takes a canonical address. */
export const isIpv4LinkLocal = (address: string): boolean => address.startsWith('169.254.');

/** ovn-kubernetes gives every node the same ones. Takes a canonical address. */
export const isMasqueradeAddress = (address: string): boolean =>
  isIpv4LinkLocal(address) || address.startsWith('fd69::');

const SMALLEST_BROADCAST_SUBNET = 4n;

/** IPv6 has none, and nor has a /31 or a /32. */
export function broadcastOf(subnet: string): Scalar | undefined {
  const span = spanOf(subnet);
  const hasOne = typeof span.most === 'number' && sizeOf(span) >= SMALLEST_BROADCAST_SUBNET;
  return hasOne ? span.most : undefined;
}
