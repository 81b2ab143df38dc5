import type { Entry, Tuple } from '../table/entry';
import {
  hasPorts,
  ICMP,
  isIcmp,
  protocolName,
  SCTP,
  TCP,
  UDP,
  UNKNOWN_PROTOCOL,
} from '../table/protocols';
import { canonicalAddress, type Value } from '../table/values';
import { entering, isPlainName, placeComment, type Place } from './place';

/** Lines for a shell, for the user to copy. Nothing here ever runs them. */
export interface Deletion {
  /** A command for each entry, and comments that say where they belong and what they leave out. */
  lines: string[];
  commandCount: number;
  /** Entries for which no command is safe, such as those with masked values. */
  leftOut: number;
}

/** A name and its value. The value is undefined where the dump does not show it. */
type Option = [name: string, value: string | number | undefined];

// Only numbers and addresses pass these two, so no text from a file can act in a shell.
const numeric = (value: Value | undefined): number | undefined =>
  typeof value === 'number' && value >= 0 ? value : undefined;
const address = canonicalAddress;

const isKnown = ([, value]: Option): boolean => value !== undefined;

function originalOptions({ protocol, original }: Entry): Option[] {
  const addresses: Option[] = [
    ['-s', address(original.src)],
    ['-d', address(original.dst)],
  ];
  if (hasPorts(protocol)) {
    return [
      ...addresses,
      ['--sport', numeric(original.sport)],
      ['--dport', numeric(original.dport)],
    ];
  }
  const prefix = `--${protocolName(protocol)}`;
  return [
    ...addresses,
    [`${prefix}-type`, numeric(original.type)],
    [`${prefix}-code`, numeric(original.code)],
    [`${prefix}-id`, numeric(original.id)],
  ];
}

function replyOptions({ protocol, reply }: Entry): Option[] {
  const addresses: Option[] = [
    ['-r', address(reply.src)],
    ['-q', address(reply.dst)],
  ];
  if (!hasPorts(protocol)) return addresses;
  return [
    ...addresses,
    ['--reply-port-src', numeric(reply.sport)],
    ['--reply-port-dst', numeric(reply.dport)],
  ];
}

function zoneOptions({ zone, original, reply }: Entry, hasReply: boolean): Option[] {
  if (original.zone !== undefined) return [['--orig-zone', original.zone]];
  if (reply.zone !== undefined) {
    return [
      ['--orig-zone', 0],
      ['--reply-zone', reply.zone],
    ];
  }
  const both: Option = ['-w', numeric(zone)];
  // `-w 0` also matches every zone-orig entry. The reply tuple tells those apart, where it is known.
  return zone === 0 && !hasReply ? [both, ['--orig-zone', 0]] : [both];
}

/** It names the reply tuple too, which spares an entry that was made again with another NAT. */
function conntrackCommand(entry: Entry): string | undefined {
  const { protocol } = entry;
  // conntrack accepts GRE keys, but does not compare them. And for a protocol that it does not
  // know, such as ESP, libnetfilter_conntrack 1.0.8 sends no tuple, which empties the table.
  if (protocol === UNKNOWN_PROTOCOL || !(hasPorts(protocol) || isIcmp(protocol))) return undefined;
  const reply = replyOptions(entry);
  const hasReply = reply.every(isKnown);
  const options: Option[] = [
    ['-p', protocolName(protocol)],
    ...originalOptions(entry),
    ...(hasReply ? reply : []),
    ...zoneOptions(entry, hasReply),
  ];
  return options.every(isKnown) ? `conntrack -D ${options.flat().join(' ')}` : undefined;
}

/** Open vSwitch reads a zero port or id as "any", and so would delete other entries too. */
const ovsPort = (port: Value | undefined): number | undefined => numeric(port) || undefined;

function ovsTransportFields(protocol: number, tuple: Tuple): Option[] {
  if (hasPorts(protocol)) {
    return [
      ['ct_tp_src', ovsPort(tuple.sport)],
      ['ct_tp_dst', ovsPort(tuple.dport)],
    ];
  }
  return [
    ['icmp_type', numeric(tuple.type)],
    ['icmp_code', numeric(tuple.code)],
    ['icmp_id', ovsPort(tuple.id)],
  ];
}

/**
 * The kernel datapath takes no other tuples than these and ICMPv6's. On one of those the userspace
 * datapath aborts ovs-vswitchd, up to a fix of March 2024.
 */
const OVS_PROTOCOLS = [TCP, UDP, SCTP, ICMP];

/** It reaches the userspace datapath's table as well as the kernel's. */
function ovsCommand({ protocol, zone, original }: Entry, place: Place): string | undefined {
  if (!OVS_PROTOCOLS.includes(protocol)) return undefined;
  const family = original.src.includes(':') ? 'ct_ipv6' : 'ct_nw';
  const fields: Option[] = [
    [`${family}_src`, address(original.src)],
    [`${family}_dst`, address(original.dst)],
    ['ct_nw_proto', protocol],
    ...ovsTransportFields(protocol, original),
  ];
  if (numeric(zone) === undefined || !fields.every(isKnown)) return undefined;
  const tuple = fields.map((field) => field.join('=')).join(',');
  const flush = 'ovs-appctl dpctl/flush-conntrack';
  const bare = `${flush} zone=${zone} ${tuple}`;
  if (place.datapath === undefined || !isPlainName(place.datapath)) return bare;
  // Version 3.1.0 refuses a datapath's name here. Every version refuses its lack, where there are several.
  return `${flush} ${place.datapath} zone=${zone} ${tuple} 2>/dev/null || ${entering(place) ?? ''}${bare}`;
}

const COMMANDS = new Map([
  ['netfilter', conntrackCommand],
  ['ovs', ovsCommand],
]);

const NAME_THE_DATAPATH =
  '# With several datapaths, put the name of the one that was dumped before zone=';

/** The commands that delete these entries of one tracker's table, and no others. */
export function deleteCommands(entries: Iterable<Entry>, tracker: string, place: Place): Deletion {
  const prefix = entering(place);
  const commands = new Set<string>();
  let leftOut = 0;
  for (const entry of entries) {
    const command = COMMANDS.get(tracker)?.(entry, place);
    if (command === undefined || prefix === undefined) leftOut++;
    else commands.add(prefix + command);
  }
  if (commands.size === 0) return { lines: [], commandCount: 0, leftOut };
  const lines = [
    placeComment(place) ?? [],
    tracker === 'ovs' && place.datapath === undefined ? NAME_THE_DATAPATH : [],
    [...commands],
    leftOut > 0 ? `# Entries for which no command is safe: ${leftOut}` : [],
  ].flat();
  return { lines, commandCount: commands.size, leftOut };
}
