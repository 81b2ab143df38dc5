// All that tcpdump printed of one frame, read into its packets. A space may be missing wherever
// a line was wrapped.
import { detached } from '../../base/words';
import { GRE, ICMP, ICMPV6, isIcmp, PROTOCOLS, SCTP, TCP, UDP } from '../../table/protocols';
import { canonicalAddress } from '../../table/values';
import { SERVICES } from '../services';
import { icmpWordsIn } from './icmp';
import type { Icmp, NeighbourMessage, PrintedPacket, QuotedPacket, Seen } from './packets';

export type Contents = Omit<PrintedPacket, keyof Seen>;

export interface Frame {
  /** The outermost first. */
  packets: Contents[];
  neighbour?: Omit<NeighbourMessage, keyof Seen>;
  /** `named`: tcpdump put a name in the place of an address or a port. */
  fault?: 'named' | 'unread';
}

const NAMED_PORTS = new Map(Object.entries(SERVICES));

const END = '[\\w.:-]{2,300}';
/** The ends of Ethernet are followed by a comma. */
const ENDS = new RegExp(`(?<![\\w.:-])(?:IP6?)?(${END}) ?> ?(${END}):(?= |$|[A-Z[])`, 'g');
/** The ports of IPv6 follow its fragment header. */
const FIRST_FRAGMENT = /^frag \((?:0x\w+:)?0\|\d+\) (?:(\S+) > (\S+): )?/;
/** These have no ports, so conntrack never sees them alone. */
const LATER_FRAGMENT = /^(?:frag \(|ip-proto-(?:1|6|17|132)$|(?:icmp|tcp|udp)$)/;
const CHECKSUM = /^\[(?:bad |no |udp |icmp6 )[^\]]*\] ?/;
const HEADER_PROTOCOL = /\b(?:proto|next-header):? ?[\w-]+ ?\((\d+)\)/;

const BEGINS_IP = /^IP|\bIPv[46](?: \(0x|, )/;
/** What a tunnel carries. */
const CARRIED = /(?:\bvni ?\d+|^GREv.*?\blength \d+:?) ?(.*)/;

const PROTOCOL_SIGNS: [RegExp, number][] = [
  [/^(?:Flags ?\[|tcp \d|[SFRP.]{1,3} (?:\d+:\d+\(|ack |cksum ))/, TCP],
  [/^(?:HBH (?:\(.*?\) ?)?)?(?:\[[^\]]*\] )?ICMP6/, ICMPV6],
  [/^ICMP/, ICMP],
  [/^sctp/, SCTP],
  [/^GREv/, GRE],
  [/^igmp/, 2],
  [/^ESP\(/, 50],
  [/^AH\(/, 51],
  [/^OSPF/, 89],
  [/^VRRP/, 112],
];
const IP_IN_IP = 4;
const IPV6_IN_IP = 41;

const ARP = /\b(?:Request who-has ([^\s,]+)|Reply (\S+) is-at )/;
const DISCOVERY = /\bICMP6, neighbor .*?(?:who has|tgt is) ([^\s,]+)/;

function numberAfter(pattern: RegExp, text: string): number | undefined {
  const digits = pattern.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function portIn(text: string): number | undefined {
  return /^\d{1,5}$/.test(text) && Number(text) < 2 ** 16 ? Number(text) : NAMED_PORTS.get(text);
}

function addressIn(text: string): string | undefined {
  const address = canonicalAddress(text);
  return address && detached(address);
}

function endIn(text: string): { address: string; port?: number } | undefined {
  const whole = addressIn(text);
  if (whole) return { address: whole };
  const dot = text.lastIndexOf('.');
  const address = addressIn(text.slice(0, dot));
  const port = portIn(text.slice(dot + 1));
  return address && port !== undefined ? { address, port } : undefined;
}

/** One IP header, and what is printed of its payload. */
interface Layer {
  /** What `-v` prints before the addresses. */
  header: string;
  from: string;
  to: string;
  payload: string;
}

function layersIn(text: string): Layer[] {
  const found = [...text.matchAll(ENDS)].filter(([, from]) => !/^\d+$/.test(from));
  const endOf = (index: number): number =>
    index < 0 ? 0 : found[index].index + found[index][0].length;
  return found.map(({ 1: from, 2: to, index: start }, index) => ({
    header: text.slice(endOf(index - 1), start),
    from,
    to,
    payload: text.slice(endOf(index), found.at(index + 1)?.index).trim(),
  }));
}

function protocolOf({ header }: Layer, payload: string, hasPorts: boolean): number | undefined {
  const signed = PROTOCOL_SIGNS.find(([sign]) => sign.test(payload))?.[1];
  // Whatever tcpdump decodes over TCP begins with the flags.
  if (hasPorts) return signed === TCP || signed === SCTP ? signed : UDP;
  return signed ?? numberAfter(/^ip-proto-(\d+)/, payload) ?? numberAfter(HEADER_PROTOCOL, header);
}

function tcpIn(payload: string): Partial<Contents> {
  const quiet = numberAfter(/^tcp (\d+)/, payload);
  if (quiet !== undefined) return { length: quiet };
  const letters = /^Flags ?\[([^\]]*)\]/.exec(payload)?.[1];
  const ack = numberAfter(/\back ?(\d+)/, payload);
  const window = numberAfter(/\bwin ?(\d+)/, payload);
  if (letters !== undefined) {
    const seq = numberAfter(/\bseq ?(\d+)/, payload);
    const length = numberAfter(/\blength ?(\d+)/, payload);
    return { flags: letters === 'none' ? '' : letters, seq, ack, window, length };
  }
  // Before version 4: `S 100:100(0) ack 7 win 5840`.
  const flags = payload.split(' ')[0].replace('.', '') + (ack === undefined ? '' : '.');
  const length = numberAfter(/\d\((\d+)\)/, payload) ?? 0;
  return { flags, seq: numberAfter(/ (\d+):\d+\(/, payload), ack, window, length };
}

function icmpIn(payload: string, protocol: number): Icmp | undefined {
  const words = icmpWordsIn(payload.replace(/^.*?ICMP(?:6,)? ?/, ''), protocol === ICMPV6);
  if (!words) return undefined;
  const { dst = '', port = '', protocol: name } = words.about ?? {};
  const about: QuotedPacket = {
    protocol: name === undefined ? undefined : (PROTOCOLS.get(name) ?? Number(name)),
    dst: addressIn(dst),
    dport: portIn(port),
  };
  return {
    type: words.type,
    code: words.code,
    id: numberAfter(/\becho \w+, id (\d+)/, payload),
    mtu: numberAfter(/\bmtu ?(\d+)/, payload),
    about: words.about && about,
  };
}

function detailsIn(payload: string, protocol: number): Partial<Contents> {
  if (protocol === TCP) return tcpIn(payload);
  if (isIcmp(protocol)) return { icmp: icmpIn(payload, protocol) };
  // DNS ends with its length in brackets.
  return {
    length: numberAfter(/\blength:? ?(\d+)/, payload) ?? numberAfter(/\((\d+)\)$/, payload),
  };
}

function contentsOf(layer: Layer, inner?: Layer): Contents | Frame['fault'] | 'fragment' {
  const [from, to] = [endIn(layer.from), endIn(layer.to)];
  if (!from || !to) return 'named';
  const fragment = FIRST_FRAGMENT.exec(layer.payload);
  const payload = layer.payload.slice(fragment?.[0].length).replace(CHECKSUM, '');
  const sport = from.port ?? portIn(fragment?.[1] ?? '');
  const dport = to.port ?? portIn(fragment?.[2] ?? '');
  if (sport === undefined && LATER_FRAGMENT.test(payload)) return 'fragment';
  // A line that was cut here would pass for UDP.
  if (sport !== undefined && 'Flags '.startsWith(payload)) return 'unread';
  const tunnel = inner && (inner.from.includes(':') ? IPV6_IN_IP : IP_IN_IP);
  const protocol = protocolOf(layer, payload, sport !== undefined) ?? tunnel;
  if (protocol === undefined) return 'unread';
  const ends = { src: from.address, dst: to.address, sport, dport };
  return { protocol, ...ends, ...detailsIn(payload, protocol) };
}

function neighbourIn(text: string): Frame['neighbour'] {
  const found: (string | undefined)[] | null = ARP.exec(text) ?? DISCOVERY.exec(text);
  const address = addressIn(found?.[1] ?? found?.[2] ?? '');
  if (!address) return undefined;
  return { kind: /who.has/.test(found?.[0] ?? '') ? 'request' : 'reply', address };
}

/** Takes the frame's lines as one, from its link layer on. */
export function frameIn(text: string): Frame {
  const layers = layersIn(text);
  const frame: Frame = { packets: [], neighbour: neighbourIn(text) };
  if (layers.length === 0 && BEGINS_IP.test(text)) return { ...frame, fault: 'unread' };
  for (const [depth, layer] of layers.entries()) {
    const contents = contentsOf(layer, layers.at(depth + 1));
    if (contents === 'fragment') break;
    const outer = frame.packets.at(-1);
    // What an error quotes may be cut anywhere.
    if (typeof contents !== 'object') return outer?.icmp ? frame : { ...frame, fault: contents };
    if (outer?.icmp) {
      const { protocol, src, dst, sport, dport } = contents;
      outer.icmp.about = { protocol, src, dst, sport, dport };
      break;
    }
    frame.packets.push(outer ? { ...contents, isInner: true } : contents);
    // The payload of TCP is shown as text, which may hold anything.
    if (contents.protocol === TCP) break;
    if (layer === layers.at(-1) && BEGINS_IP.test(CARRIED.exec(layer.payload)?.[1] ?? ''))
      return { ...frame, fault: 'unread' };
  }
  return frame;
}
