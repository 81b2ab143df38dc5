import ipaddr from 'ipaddr.js';

const OCTET = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^${OCTET}\\.${OCTET}\\.${OCTET}\\.${OCTET}$`);

/** The 32 bits of a dotted quad. Octal and short forms are not addresses here. */
export function ipv4Bits(text: string): number | undefined {
  const octets = IPV4.exec(text);
  if (!octets) return undefined;
  const high = (Number(octets[1]) << 8) | Number(octets[2]);
  const low = (Number(octets[3]) << 8) | Number(octets[4]);
  return (high << 16) | low;
}

const GROUP = '(?:[1-9a-f][\\da-f]{0,3}|0(?!:0|::))';
/** Nearly all that the kernel prints: zero groups stand alone, so there is one spelling only. */
const PLAIN_IPV6 = new RegExp(
  `^(?:${GROUP}(?::${GROUP}){7}|(?!(?:[^:]*:){7})(?:${GROUP}:){1,5}(?!:0)(?::${GROUP}){1,5})$`,
);
const LEADING_ZEROS = /\b0+(?=\w)/g;
const ZERO_GROUPS = /(?::0){2,}:/;
/** As `/proc` prints them. */
const EXPANDED_IPV6 = /^[\da-f]{4}(?::[\da-f]{4}){7}$/;

/** A quick test for an IPv6 address in its canonical spelling. A few such fail it. */
export const isPlainIpv6 = (text: string): boolean => PLAIN_IPV6.test(text);

/** The address as RFC 5952 spells it, or undefined when the text is no address. */
export function canonicalAddress(text: string): string | undefined {
  if (IPV4.test(text) || isPlainIpv6(text)) return text;
  // The library takes ten times as long.
  const short =
    EXPANDED_IPV6.test(text) && text.replace(LEADING_ZEROS, '').replace(ZERO_GROUPS, '::');
  if (short && isPlainIpv6(short)) return short;
  if (!/^[\da-f:.]{2,45}$/i.test(text) || !text.includes(':')) return undefined;
  try {
    const address = ipaddr.IPv6.parse(text);
    return address.isIPv4MappedAddress()
      ? `::ffff:${address.toIPv4Address().toString()}`
      : address.toRFC5952String();
  } catch {
    return undefined;
  }
}

/** Takes a canonical address. */
export const isLoopback = (address: string): boolean =>
  address.startsWith('127.') || address === '::1';
