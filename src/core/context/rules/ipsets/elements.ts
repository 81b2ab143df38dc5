import { PROTOCOLS } from '../../../table/protocols';
import { ADDRESS_WIDTH, splitPrefix } from '../../network/prefix';
import type { Dimension, Element, Pattern } from '../model';
import { exactly, readAddresses, readNumber, readRange, Unreadable } from '../values';

/** What the first line of an ipset says of its elements. */
export interface Shape {
  dimensions: Dimension[];
  /** `netmask 24`: an element stands for its whole network. */
  netmask?: number;
  /** `bitmap:port` has no protocol. It holds the ports of TCP and UDP. */
  hasBarePorts: boolean;
}

const DIMENSIONS = new Map<string, Dimension>([
  ['ip', 'address'],
  ['net', 'address'],
  ['port', 'port'],
  ['iface', 'interface'],
  ['mark', 'mark'],
]);

/** Undefined for a set that holds what no file shows of a packet, such as MAC addresses. */
export function shapeOf(type: string, options: string): Shape | undefined {
  const parts = type.slice(type.indexOf(':') + 1).split(',');
  const dimensions = parts.flatMap((part) => DIMENSIONS.get(part) ?? []);
  if (dimensions.length < parts.length || /\bbitmask/.test(options)) return undefined;
  const netmask = /\bnetmask ?(\d+)/.exec(options)?.[1];
  return {
    dimensions,
    netmask: netmask === undefined ? undefined : Number(netmask),
    hasBarePorts: type === 'bitmap:port',
  };
}

const ANY_PORT = { least: 0, most: 65535 };
const BARE_PORT_PROTOCOLS = ['tcp', 'udp'];

/** `tcp:80`, `udp:5000-5010`, `icmp:echo-request` or `gre:0`. With no protocol it is TCP. */
function readPort(text: string): Pattern[] {
  const [protocol, port] = text.includes(':') ? text.split(':') : ['tcp', text];
  const number = readNumber(protocol, 'protocol');
  // ICMP's type stands in place of the port. A packet has no port, so the match stays unknown.
  const isIcmp = number === PROTOCOLS.get('icmp') || number === PROTOCOLS.get('icmpv6');
  return [exactly(number), isIcmp ? ANY_PORT : readRange(port, 'port')];
}

function readPart(
  text: string,
  dimension: Dimension,
  { netmask }: Shape,
  flags: string[],
): Pattern[] {
  switch (dimension) {
    case 'address':
      return [
        readAddresses(netmask === undefined || /[/-]/.test(text) ? text : `${text}/${netmask}`),
      ];
    case 'port':
      return readPort(text);
    case 'interface':
      return [{ name: text, wildcard: flags.includes('wildcard') }];
    case 'mark':
      return [exactly(readNumber(text))];
  }
}

/** `10.0.0.0/24,tcp:80 timeout 30 nomatch`. Throws `Unreadable`. */
export function readElements(text: string, shape: Shape, line: number): Element[] {
  const [value, ...flags] = text.replace(/"[^"]*"/, '').split(' ');
  if (shape.hasBarePorts)
    return BARE_PORT_PROTOCOLS.map((protocol) => ({ key: readPort(`${protocol}:${value}`), line }));
  const parts = value.split(',');
  if (parts.length !== shape.dimensions.length) throw new Unreadable(value);
  const key = parts.flatMap((part, at) => readPart(part, shape.dimensions[at], shape, flags));
  return [flags.includes('nomatch') ? { key, line, isException: true } : { key, line }];
}

const lengthsOf = ({ key }: Element): number[] =>
  key.flatMap((pattern) =>
    'prefixes' in pattern ? (splitPrefix(pattern.prefixes[0])?.length ?? 0) : [],
  );

/** The kernel tries the longest prefixes first, by the first network and then by the second. */
export function mostSpecificFirst(elements: readonly Element[]): Element[] {
  const ranked = elements.map((element) => ({
    element,
    rank: lengthsOf(element).reduce((rank, length) => rank * (ADDRESS_WIDTH[6] + 1) + length, 0),
  }));
  return ranked.sort((a, b) => b.rank - a.rank).map(({ element }) => element);
}
