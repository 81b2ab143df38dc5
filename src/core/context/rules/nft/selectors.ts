import { PROTOCOLS } from '../../../table/protocols';
import type { Field, Match } from '../model';
import { exactly, matchOf, type ValueType } from '../values';

export interface Selector {
  field: Field;
  type: ValueType;
  /** What nft checks first without printing it: `tcp dport` is only of TCP. */
  implies?: Match;
}

const IS_IPV4 = matchOf('family', [exactly(4)]);
const IS_IPV6 = matchOf('family', [exactly(6)]);
const isProtocol = (name: string): Match =>
  matchOf('protocol', [exactly(PROTOCOLS.get(name) ?? 0)]);

type Row = [words: string, field: Field, type: ValueType, implies?: Match];

const addressRows = (header: string, implies: Match): Row[] => [
  [`${header} saddr`, 'source', 'address', implies],
  [`${header} daddr`, 'destination', 'address', implies],
  [`ct original ${header} saddr`, 'originalSource', 'address', implies],
  [`ct original ${header} daddr`, 'originalDestination', 'address', implies],
];

const portRows = (header: string, implies?: Match): Row[] => [
  [`${header} sport`, 'sourcePort', 'port', implies],
  [`${header} dport`, 'destinationPort', 'port', implies],
];

const ROWS: Row[] = [
  ...addressRows('ip', IS_IPV4),
  ...addressRows('ip6', IS_IPV6),
  ...portRows('th'),
  ...['tcp', 'udp', 'udplite', 'sctp', 'dccp'].flatMap((name) => portRows(name, isProtocol(name))),
  ['ip protocol', 'protocol', 'protocol', IS_IPV4],
  ['ip6 nexthdr', 'protocol', 'protocol', IS_IPV6],
  ['tcp flags', 'tcpFlags', 'tcpFlags', isProtocol('tcp')],
  ['icmp type', 'icmpType', 'icmpType', isProtocol('icmp')],
  ['icmpv6 type', 'icmpType', 'icmpv6Type', isProtocol('icmpv6')],
  ['icmp code', 'icmpCode', 'icmpCode', isProtocol('icmp')],
  ['icmpv6 code', 'icmpCode', 'icmpv6Code', isProtocol('icmpv6')],
  ['ip ttl', 'hopLimit', 'number', IS_IPV4],
  ['ip6 hoplimit', 'hopLimit', 'number', IS_IPV6],
  ['meta length', 'length', 'number'],
  ['ip length', 'length', 'number', IS_IPV4],
  ['ether type', 'family', 'family'],
  ['meta l4proto', 'protocol', 'protocol'],
  ['meta nfproto', 'family', 'family'],
  ['meta protocol', 'family', 'family'],
  ['meta mark', 'mark', 'number'],
  ['meta iif', 'inInterface', 'interface'],
  ['meta iifname', 'inInterface', 'interface'],
  ['meta oif', 'outInterface', 'interface'],
  ['meta oifname', 'outInterface', 'interface'],
  ['fib saddr type', 'sourceType', 'addressType'],
  ['fib daddr type', 'destinationType', 'addressType'],
  ['ct state', 'state', 'state'],
  ['ct status', 'status', 'status'],
  ['ct direction', 'direction', 'direction'],
  ['ct mark', 'connectionMark', 'number'],
  ['ct protocol', 'protocol', 'protocol'],
  ['ct original protocol', 'protocol', 'protocol'],
  ['ct original saddr', 'originalSource', 'address'],
  ['ct original daddr', 'originalDestination', 'address'],
  ['ct original proto-src', 'originalSourcePort', 'port'],
  ['ct original proto-dst', 'originalDestinationPort', 'port'],
];

const SELECTORS = new Map(
  ROWS.map(([words, field, type, implies]) => [words, { field, type, implies }]),
);

export const selectorOf = (words: readonly string[]): Selector | undefined =>
  SELECTORS.get(words.join(' '));

/** Selectors that are known, and that ask about something that no file shows. */
const OPAQUE_SELECTORS: [RegExp, string][] = [
  [/^long ipsec /, 'the IPsec policy'],
  [/^long socket /, 'a local socket'],
  [/^long /, "the packet's contents"],
  [/^meta sk[ug]id$/, "the socket's owner"],
  [/^socket |^meta cgroup$/, 'a local socket'],
  [/^(?:ether|vlan|arp) |^meta pkttype$/, 'the link-layer header'],
  [
    /^meta (?:[io]if(?:type|group|kind)|[io]bri?(?:name|port|pvid|vproto|hwaddr)|sdif(?:name)?)$/,
    'the kind of interface',
  ],
  [/^meta (?:time|day|hour)$/, 'the time of day'],
  [/^meta (?:ipsec|secpath)$/, 'the IPsec policy'],
  [/^fib .*oif(?:name)?$|^fib .*check$/, 'the reverse-path check'],
  [/^fib .*type$/, "the address's type on one interface"],
  [/^rt /, "the packet's route"],
  [/^ct count/, 'the number of connections'],
  [/^ct helper$/, "the connection's helper"],
  [/^ct reply /, 'the reply tuple'],
  [
    /^ct (?:original )?(?:zone|label|bytes|packets|avgpkt|expiration|id|l3proto|event|secmark)$/,
    "the connection's other fields",
  ],
  [
    /^meta (?:priority|cpu|secmark|rtclassid|nftrace|random|broute)$|^(?:tcp option|frag|hbh|exthdr|esp|ah|igmp|osf) /,
    "the packet's contents",
  ],
  [
    /^(?:ip6?|tcp|udp|udplite|sctp|dccp|icmp|icmpv6) (?:ackseq|doff|reserved|urgptr|csumcov|vtag|type|mtu|gateway|max-delay|parameter-problem|[td]addr|dscp|ecn|ttl|hoplimit|length|frag-off|id|flowlabel|hdrlength|version|checksum|window|sequence|code)$/,
    "the packet's contents",
  ],
];

/** What a selector that is not evaluated asks about, in words. Undefined if it is not known. */
export function opaqueSubject(words: readonly string[]): string | undefined {
  const text = words.join(' ');
  return OPAQUE_SELECTORS.find(([pattern]) => pattern.test(text))?.[1];
}

const TYPE_NAMES = new Map<string, ValueType>([
  ['ipv4_addr', 'address'],
  ['ipv6_addr', 'address'],
  ['inet_proto', 'protocol'],
  ['inet_service', 'port'],
  ['nf_proto', 'family'],
  ['ifname', 'interface'],
  ['iface_index', 'interface'],
  ['mark', 'number'],
  ['ct_state', 'state'],
  ['icmp_type', 'icmpType'],
  ['icmpv6_type', 'icmpv6Type'],
  ['fib_addrtype', 'addressType'],
  ['tcp_flag', 'tcpFlags'],
  ['ct_status', 'status'],
  ['ct_dir', 'direction'],
  ['icmp_code', 'icmpCode'],
  ['icmpv6_code', 'icmpv6Code'],
  ['ether_type', 'family'],
  ...[
    'ether_addr',
    'pkt_type',
    'uid',
    'gid',
    'iface_type',
    'devgroup',
    'dscp',
    'classid',
    'cgroupsv2',
    'time',
    'day',
    'hour',
  ].map((name): [string, ValueType] => [name, 'opaque']),
]);

/** One part of a set's `type` or `typeof`. */
export function declaredType(text: string): ValueType | undefined {
  if (/^(?:numgen|jhash|symhash) /.test(text)) return 'number';
  const type = TYPE_NAMES.get(text) ?? (SELECTORS.get(text) ?? SELECTORS.get(`meta ${text}`))?.type;
  return type ?? (text.startsWith('@') || opaqueSubject([text]) ? 'opaque' : undefined);
}
