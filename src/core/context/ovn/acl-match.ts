// Whether an ACL's match holds for a connection's first packet. ovn-sb(5) has the language.
import { ICMP, ICMPV6, SCTP, TCP, UDP } from '../../table/protocols';
import { canonicalPrefix, familyOf, prefixTest } from '../network/prefix';
import type { Endpoint } from './columns';

/** Undefined where the answer depends on what an entry does not show. */
type Truth = boolean | undefined;

export interface AclPacket {
  protocol: number;
  source: Endpoint;
  destination: Endpoint;
  inport?: string;
  outport?: string;
}

/** The members of `$set` or `@group`. Undefined if it is not listed. */
export type Members = (name: string) => readonly string[] | undefined;

const TOKEN = /"[^"]*"|&&|\|\||[=!<>]=|[!<>(){},]|[^\s"&|=!<>(){},]+/g;
const RELATION = /^(?:[=!<>]=|[<>])$/;
const DEEPEST = 100;

export const tokensOf = (match: string): string[] => match.match(TOKEN) ?? [];

const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
const some = (truths: readonly Truth[]): Truth =>
  truths.includes(true) || (truths.includes(undefined) ? undefined : false);
const every = (truths: readonly Truth[]): Truth => not(some(truths.map(not)));

const PROTOCOLS = new Map([
  ['tcp', [TCP]],
  ['udp', [UDP]],
  ['sctp', [SCTP]],
  ['icmp', [ICMP, ICMPV6]],
  ['icmp4', [ICMP]],
  ['icmp6', [ICMPV6]],
]);

function predicate(name: string, { protocol, source }: AclPacket): Truth {
  if (name === 'ip' || name === '1') return true;
  if (name === 'ip4' || name === 'ip6') return name === `ip${familyOf(source.address)}`;
  // What is tracked is no ARP, neighbour discovery or multicast control.
  if (/^(?:0|r?arp|nd(?:_\w+)?|igmp|mldv[12])$/.test(name)) return false;
  return PROTOCOLS.get(name)?.includes(protocol);
}

function valueOf(field: string, packet: AclPacket): string | number | undefined {
  if (field === 'inport' || field === 'outport') return packet[field];
  if (field === 'ip.proto') return packet.protocol;
  const [, layer, side] = /^(ip[46]|tcp|udp|sctp)\.(src|dst)$/.exec(field) ?? [];
  if (!layer) return undefined;
  const end = side === 'src' ? packet.source : packet.destination;
  return layer.startsWith('ip') ? end.address : end.port;
}

function equals(field: string, value: string | number, constant: string): Truth {
  if (typeof value === 'number')
    return isNaN(Number(constant)) ? undefined : value === Number(constant);
  if (field.endsWith('port')) return value === constant.replaceAll('"', '');
  if (!constant.includes('/') && !constant.includes(':')) return value === constant;
  const prefix = canonicalPrefix(constant);
  return prefix === undefined ? undefined : prefixTest(prefix)(value);
}

class Reading {
  private at = 0;

  constructor(
    private readonly tokens: readonly string[],
    private readonly packet: AclPacket,
    private readonly members: Members,
  ) {}

  whole(): Truth {
    const truth = this.expression(0);
    return this.at === this.tokens.length ? truth : undefined;
  }

  private next = (): string => this.tokens.at(this.at++) ?? '';
  private isAtRelation = (): boolean => RELATION.test(this.tokens.at(this.at) ?? '');

  private skips(token: string): boolean {
    if (this.tokens[this.at] !== token) return false;
    this.at++;
    return true;
  }

  /** The language has no precedence: `&&` and `||` are never mixed without brackets. */
  private expression(depth: number): Truth {
    const terms = [this.term(depth)];
    const operator = this.tokens[this.at] === '||' ? '||' : '&&';
    while (this.skips(operator)) terms.push(this.term(depth));
    return operator === '||' ? some(terms) : every(terms);
  }

  private term(depth: number): Truth {
    if (depth > DEEPEST) return undefined;
    if (this.skips('!')) return not(this.term(depth + 1));
    if (this.skips('(')) {
      const truth = this.expression(depth + 1);
      return this.skips(')') ? truth : undefined;
    }
    const first = this.next();
    if (!this.isAtRelation()) return predicate(first, this.packet);
    const relation = this.next();
    if (!/^\d/.test(first)) return this.compare(first, relation, this.constants());
    // `1024 <= tcp.dst`, and perhaps `<= 2048` after it.
    const field = this.next();
    const mirrored = relation.replace(/[<>]/, (sign) => (sign === '<' ? '>' : '<'));
    const lower = this.compare(field, mirrored, [first]);
    if (!this.isAtRelation()) return lower;
    return every([lower, this.compare(field, this.next(), this.constants())]);
  }

  private constants(): string[] {
    if (!this.skips('{')) return [this.next()];
    const constants: string[] = [];
    while (this.at < this.tokens.length && !this.skips('}'))
      if (!this.skips(',')) constants.push(this.next());
    return constants;
  }

  private compare(field: string, relation: string, constants: readonly string[]): Truth {
    // A field implies its protocol.
    if (predicate(field.split('.')[0], this.packet) === false) return false;
    const value = valueOf(field, this.packet);
    if (value === undefined) return undefined;
    if (relation.startsWith('<') || relation.startsWith('>')) {
      const difference = Number(value) - Number(constants[0]);
      if (isNaN(difference)) return undefined;
      return difference === 0
        ? relation.endsWith('=')
        : difference < 0 === relation.startsWith('<');
    }
    const isAmong = (constant: string): Truth => {
      const all = /^[$@]/.test(constant) ? this.members(constant) : [constant];
      return all && some(all.map((each) => equals(field, value, each)));
    };
    const isEqual = some(constants.map(isAmong));
    return relation === '==' ? isEqual : not(isEqual);
  }
}

export function matches(match: string, packet: AclPacket, members: Members): Truth {
  return new Reading(tokensOf(match), packet, members).whole();
}
