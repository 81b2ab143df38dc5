import { ADDRESS_WIDTH, familyOf } from '../../network/prefix';
import type { Expression, Field, InterfaceField, Step } from '../model';
import {
  ALL_BITS,
  exactly,
  isUnknownName,
  masked,
  matchOf,
  readAddresses,
  readFlags,
  readMask,
  readNumber,
  readRange,
  STATES,
  STATUSES,
  TCP_FLAGS,
  unknownMatch,
  Unreadable,
  type NumberType,
} from '../values';
import type { Option } from './option-grammar';

export type OptionReader = (option: Option) => Step[];

export const opaque =
  (name: string): OptionReader =>
  () => [unknownMatch(name)];
export const always: OptionReader = () => [];

export function onlyValue({ name, values }: Option): string {
  if (values.length !== 1) throw new Unreadable([name, ...values].join(' '));
  return values[0];
}

/** `0x10/0xf0` */
export function valueAndMask(text: string): { value: number; mask: number } {
  const [value, mask] = text.split('/') as [string, string?];
  return { value: readNumber(value), mask: mask === undefined ? ALL_BITS : readNumber(mask) };
}

const listIn = (option: Option): string[] => onlyValue(option).split(',');

/** Not `10.0.x.x`, which someone has masked. */
const HOST_NAME = /^(?:[\w-]+\.)*(?!x+\b)[a-z_][\w-]+(?:\/\d+)?$/i;

export const addresses =
  (field: Field): OptionReader =>
  (option) => {
    if (HOST_NAME.test(onlyValue(option)))
      return [unknownMatch('an address that is given by name')];
    if (onlyValue(option) === '0/0') return option.negated ? [matchOf('protocol', [])] : [];
    const [, address, mask] = /^([^,/]+)\/([^,]*[.:][^,]*)$/.exec(onlyValue(option)) ?? [];
    if (!mask) return [matchOf(field, listIn(option).map(readAddresses), option.negated)];
    const length = prefixLengthOf(mask);
    if (length !== undefined)
      return [matchOf(field, [readAddresses(`${address}/${length}`)], option.negated)];
    const key: Expression = { operator: '&', left: field, right: readMask(mask) };
    return [matchOf(key, [readAddresses(address)], option.negated)];
  };

/** Undefined for a mask with holes. */
function prefixLengthOf(mask: string): number | undefined {
  const bits = BigInt(readMask(mask)).toString(2).padStart(ADDRESS_WIDTH[familyOf(mask)], '0');
  return /^(1*)0*$/.exec(bits)?.[1].length;
}

const NAMED_NUMBER = 'a port or a protocol that is given by name';

export const numbers =
  (field: Field, type: NumberType): OptionReader =>
  (option) => {
    if (listIn(option).some((text) => isUnknownName(text, type)))
      return [unknownMatch(NAMED_NUMBER)];
    const ranges = listIn(option).map((text) => readRange(text, type));
    return [matchOf(field, ranges, option.negated)];
  };

export const interfaceName =
  (field: InterfaceField): OptionReader =>
  (option) => {
    const text = onlyValue(option);
    if (text.includes('$')) throw new Unreadable(text);
    const wildcard = text.endsWith('+');
    return [
      matchOf(field, [{ name: wildcard ? text.slice(0, -1) : text, wildcard }], option.negated),
    ];
  };

export const mark =
  (field: Field): OptionReader =>
  (option) => {
    const { value, mask } = valueAndMask(onlyValue(option));
    return [matchOf(masked(field, mask), [exactly(value)], option.negated)];
  };

export const protocol: OptionReader = (option) =>
  ['all', '0'].includes(onlyValue(option).toLowerCase())
    ? []
    : numbers('protocol', 'protocol')(option);

const ANY_PORT = { least: 0, most: 65535 };

export const eitherPort: OptionReader = (option) => {
  if (listIn(option).some((text) => isUnknownName(text, 'port')))
    return [unknownMatch(NAMED_NUMBER)];
  const ranges = listIn(option).map((text) => readRange(text, 'port'));
  const set = ranges.flatMap((range) => [{ key: [range, ANY_PORT] }, { key: [ANY_PORT, range] }]);
  return [{ kind: 'match', keys: ['sourcePort', 'destinationPort'], set, negated: option.negated }];
};

export const tcpFlags: OptionReader = ({ name, values, negated }) => {
  if (values.length !== 2) throw new Unreadable(name);
  const [mask, wanted] = values.map((text) => readFlags(text.split(','), 'tcpFlags'));
  return [matchOf(masked('tcpFlags', mask), [exactly(wanted)], negated)];
};

export const syn: OptionReader = ({ negated }) => {
  const mask = TCP_FLAGS.fin | TCP_FLAGS.syn | TCP_FLAGS.rst | TCP_FLAGS.ack;
  return [matchOf(masked('tcpFlags', mask), [exactly(TCP_FLAGS.syn)], negated)];
};

const coded = (type: number, names: string): [string, string][] =>
  names.split(' ').map((name, code) => [name, `${type}/${code}`]);

/** The names that stand for a type and a code, in the order of the codes. */
const ICMP_ERRORS: Partial<Record<NumberType, Map<string, string>>> = {
  icmpType: new Map([
    ...coded(
      3,
      'network-unreachable host-unreachable protocol-unreachable port-unreachable fragmentation-needed source-route-failed network-unknown host-unknown - network-prohibited host-prohibited TOS-network-unreachable TOS-host-unreachable communication-prohibited host-precedence-violation precedence-cutoff',
    ),
    ...coded(5, 'network-redirect host-redirect TOS-network-redirect TOS-host-redirect'),
    ...coded(11, 'ttl-zero-during-transit ttl-zero-during-reassembly'),
    ...coded(12, 'ip-header-bad required-option-missing'),
  ]),
  icmpv6Type: new Map([
    ...coded(
      1,
      'no-route communication-prohibited beyond-scope address-unreachable port-unreachable failed-policy reject-route',
    ),
    ...coded(3, 'ttl-zero-during-transit ttl-zero-during-reassembly'),
    ...coded(4, 'bad-header unknown-header-type unknown-option'),
  ]),
};

export const icmpType =
  (type: NumberType): OptionReader =>
  (option) => {
    const text = onlyValue(option);
    if (text === 'any' || text === '255') return [];
    const parts = (ICMP_ERRORS[type]?.get(text) ?? text).split('/');
    if (parts.length === 1) return numbers('icmpType', type)(option);
    const key = parts.map((part) => exactly(readNumber(part)));
    return [
      { kind: 'match', keys: ['icmpType', 'icmpCode'], set: [{ key }], negated: option.negated },
    ];
  };

/** iptables counts SNAT and DNAT among the states. */
export const state: OptionReader = (option) => {
  const words = listIn(option).map((word) => word.toLowerCase());
  const isState = (word: string): boolean => Object.hasOwn(STATES, word);
  const states = readFlags(words.filter(isState), 'state');
  const translations = readFlags(
    words.filter((word) => !isState(word)),
    'status',
  );
  const either: Expression = {
    operator: '|',
    left: masked('state', states),
    right: masked('status', translations & (STATUSES.snat | STATUSES.dnat)),
  };
  return [matchOf(either, [exactly(0)], !option.negated)];
};

export const status: OptionReader = (option) => {
  const bits = readFlags(
    listIn(option).map((word) => word.replace('_', '-')),
    'status',
  );
  return [matchOf(masked('status', bits), [exactly(0)], !option.negated)];
};

export const ipset: OptionReader = ({ name, values, negated }) => {
  const sides = values.at(1)?.split(',') ?? [];
  if (values.length !== 2 || !sides.every((side) => side === 'src' || side === 'dst'))
    throw new Unreadable([name, ...values].join(' '));
  const opaque = { reason: 'ipset', name: values[0] } as const;
  return [{ kind: 'unknown-match', opaque, asks: { of: 'ipset', sides, negated } }];
};

export const probability: OptionReader = (option) => {
  const share = Number(onlyValue(option));
  if (Number.isNaN(share)) throw new Unreadable(onlyValue(option));
  if (share > 0 && share < 1) return [{ kind: 'chance' }];
  const matches = share >= 1 !== option.negated;
  return matches ? [] : [matchOf('protocol', [])];
};
