import { PROTOCOLS } from '../../table/protocols';
import { canonicalAddress } from '../../table/values';
import {
  addressBits,
  addressText,
  canonicalPrefix,
  familyOf,
  prefixesBetween,
} from '../network/prefix';
import { SERVICES } from '../services';
import type {
  Addresses,
  Expression,
  Inquiry,
  Match,
  NumberRange,
  Pattern,
  Refusal,
  Step,
  WideMask,
} from './model';

/** Thrown for a word that is not understood. The rule that holds it becomes unknown. */
export class Unreadable extends Error {
  constructor(readonly text: string) {
    super(text);
  }
}

// The kernel's own numbers, which nft prints when it is told not to use names.
export const STATES = { invalid: 1, established: 2, related: 4, new: 8, untracked: 64 };
export const STATUSES = {
  expected: 1,
  'seen-reply': 2,
  assured: 4,
  confirmed: 8,
  snat: 16,
  dnat: 32,
  dying: 512,
};
export const TCP_FLAGS = { fin: 1, syn: 2, rst: 4, psh: 8, ack: 16, urg: 32, ecn: 64, cwr: 128 };
export const DIRECTIONS = { original: 0, reply: 1 };
export const ADDRESS_TYPES = {
  unspec: 0,
  unicast: 1,
  local: 2,
  broadcast: 3,
  anycast: 4,
  multicast: 5,
  blackhole: 6,
  unreachable: 7,
  prohibit: 8,
  throw: 9,
  nat: 10,
  xresolve: 11,
};

const MORE_PROTOCOLS = {
  ip: 0,
  igmp: 2,
  ipencap: 4,
  comp: 108,
  ipcomp: 108,
  ipv6: 41,
  esp: 50,
  ah: 51,
  'ipv6-icmp': 58,
  ospf: 89,
  pim: 103,
  vrrp: 112,
  l2tp: 115,
  mh: 135,
  'mobility-header': 135,
};

const ICMP_TYPES = {
  'echo-reply': 0,
  'destination-unreachable': 3,
  'source-quench': 4,
  redirect: 5,
  'echo-request': 8,
  'router-advertisement': 9,
  'router-solicitation': 10,
  'time-exceeded': 11,
  'parameter-problem': 12,
  'timestamp-request': 13,
  'timestamp-reply': 14,
  'info-request': 15,
  'info-reply': 16,
  'address-mask-request': 17,
  'address-mask-reply': 18,
  ping: 8,
  pong: 0,
  'ttl-exceeded': 11,
};

const ICMPV6_TYPES = {
  'destination-unreachable': 1,
  'packet-too-big': 2,
  'time-exceeded': 3,
  'parameter-problem': 4,
  'echo-request': 128,
  'echo-reply': 129,
  'mld-listener-query': 130,
  'mld-listener-report': 131,
  'mld-listener-done': 132,
  'mld-listener-reduction': 132,
  'nd-router-solicit': 133,
  'nd-router-advert': 134,
  'nd-neighbor-solicit': 135,
  'nd-neighbor-advert': 136,
  'nd-redirect': 137,
  'router-renumbering': 138,
  'ind-neighbor-solicit': 141,
  'ind-neighbor-advert': 142,
  'mld2-listener-report': 143,
  // As ip6tables names them.
  'router-solicitation': 133,
  'router-advertisement': 134,
  'neighbour-solicitation': 135,
  'neighbor-solicitation': 135,
  'neighbour-advertisement': 136,
  'neighbor-advertisement': 136,
  redirect: 137,
};

/** nft's names for the codes of `destination-unreachable`. */
const ICMP_CODES = {
  'net-unreachable': 0,
  'host-unreachable': 1,
  'prot-unreachable': 2,
  'port-unreachable': 3,
  'frag-needed': 4,
  'net-prohibited': 9,
  'host-prohibited': 10,
  'admin-prohibited': 13,
};

const ICMPV6_CODES = {
  'no-route': 0,
  'admin-prohibited': 1,
  'addr-unreachable': 3,
  'port-unreachable': 4,
  'policy-fail': 5,
  'reject-route': 6,
};

const NUMBER_NAMES = {
  number: {},
  port: SERVICES,
  protocol: { ...Object.fromEntries(PROTOCOLS), ...MORE_PROTOCOLS },
  // nft's numbers for the families are not these, so only their names are read.
  family: { ipv4: 4, ip: 4, ipv6: 6, ip6: 6, arp: 0, vlan: 0, '8021q': 0, '8021ad': 0 },
  state: STATES,
  status: { ...STATUSES, none: 0 },
  direction: DIRECTIONS,
  tcpFlags: { ...TCP_FLAGS, none: 0, all: 63 },
  addressType: ADDRESS_TYPES,
  icmpType: ICMP_TYPES,
  icmpv6Type: ICMPV6_TYPES,
  icmpCode: ICMP_CODES,
  icmpv6Code: ICMPV6_CODES,
} satisfies Record<string, Record<string, number>>;

export type NumberType = keyof typeof NUMBER_NAMES;
/** An `opaque` value is of something that no file shows, so it is never compared. */
export type ValueType = NumberType | 'address' | 'interface' | 'opaque';

export const ALL_BITS = 0xffffffff;
const NUMBER = /^(?:\d+|0x[\da-f]+)$/i;

function findNumber(text: string, type: NumberType): number | undefined {
  if (NUMBER.test(text) && type !== 'family') return Number(text);
  const names: Record<string, number> = NUMBER_NAMES[type];
  const name = text.toLowerCase();
  return Object.hasOwn(names, name) ? names[name] : undefined;
}

export function readNumber(text: string, type: NumberType = 'number'): number {
  const number = findNumber(text, type);
  if (number === undefined) throw new Unreadable(text);
  return number;
}

/** A name from the node's own /etc/services or /etc/protocols. */
export function isUnknownName(text: string, type: NumberType): boolean {
  if (type !== 'port' && type !== 'protocol') return false;
  return text
    .split(':')
    .some((name) => /^[a-z][\w-]+$/i.test(name) && findNumber(name, type) === undefined);
}

/** The bits of several flags together. */
export const readFlags = (words: readonly string[], type: NumberType): number =>
  words.reduce((bits, word) => (bits | readNumber(word, type)) >>> 0, 0);

export const exactly = (number: number): NumberRange => ({ least: number, most: number });

/** `80`, `80-90`, `80:90` or `1024:`. */
export function readRange(text: string, type: NumberType): NumberRange {
  const single = findNumber(text, type);
  if (single !== undefined) return exactly(single);
  const ends = text.includes(':')
    ? text.replace(/^:/, '0:').replace(/:$/, ':65535').split(':')
    : text.split('-');
  if (ends.length !== 2) throw new Unreadable(text);
  return { least: readNumber(ends[0], type), most: readNumber(ends[1], type) };
}

/** An address, a prefix, or `first-last`. IPv6 addresses may stand in brackets. */
export function readAddresses(text: string): Addresses {
  const prefix = canonicalPrefix(text);
  if (prefix) return { prefixes: [prefix] };
  const ends = text.split('-').map((end) => canonicalAddress(end.replaceAll(/^\[|]$/g, '')));
  const first = ends[0];
  const last = ends.at(-1);
  if (ends.length > 2 || !first || !last || familyOf(first) !== familyOf(last))
    throw new Unreadable(text);
  const family = familyOf(first);
  const blocks = prefixesBetween(addressBits(first) ?? 0n, addressBits(last) ?? 0n, family);
  if (blocks.length === 0) throw new Unreadable(text);
  return { prefixes: blocks.map(({ bits, length }) => `${addressText(bits, family)}/${length}`) };
}

/** `10.0.0.1`, `10.0.0.1-10.0.0.5:80-90`, `[fd00::1]:80`, `fd00::1` or `:80`. */
export function readNatTarget(text: string): { addresses?: Addresses; ports?: NumberRange } {
  const withPorts = /^([^:]*|\[.*]):([^:]+)$/.exec(text);
  if (!withPorts) return { addresses: readAddresses(text) };
  const [, addresses, ports] = withPorts;
  return {
    addresses: addresses === '' ? undefined : readAddresses(addresses),
    ports: readRange(ports, 'port'),
  };
}

/** One key against some patterns. */
export function matchOf(key: Expression, patterns: readonly Pattern[], negated = false): Match {
  const set = patterns.map((pattern) => ({ key: [pattern] }));
  return { kind: 'match', keys: [key], set, negated };
}

export const masked = (left: Expression, mask: number): Expression =>
  mask === ALL_BITS ? left : { operator: '&', left, right: mask };

export const unknownMatch = (name: string, asks?: Inquiry): Step => ({
  kind: 'unknown-match',
  opaque: { reason: 'match', name },
  asks,
});

/** The bits of an address, to mask another with. */
export function readMask(text: string): number | WideMask {
  const address = canonicalAddress(text);
  const bits = address === undefined ? undefined : addressBits(address);
  if (bits === undefined) throw new Unreadable(text);
  return familyOf(text) === 4 ? Number(bits) : `0x${bits.toString(16)}`;
}

/** By the words of either tool: `tcp-reset`, `icmp6-adm-prohibited`, `with icmpx no-route`. */
export function readRefusal(text: string): Refusal {
  if (/reset|rst/.test(text)) return 'reset';
  if (/prohib|policy-fail|reject-route/.test(text)) return 'prohibited';
  return /(?:host|net|addr|prot|proto)-unreach|no-route/.test(text)
    ? 'unreachable'
    : 'port-unreachable';
}
