import ipaddr from 'ipaddr.js';
import { allOf, equals, type Condition } from '../base/condition';
import { portCode, type End } from '../table/ports';
import { protocolName, PROTOCOLS } from '../table/protocols';
import { hasReply, type Table } from '../table/table';
import { addressOf, endpoint, valueOf } from '../table/values';

/** Where connections go. */
export interface Destination extends End {
  protocol: number;
}

/** What a row's client dialled. */
export function dialledAt(table: Table, row: number): Destination {
  return {
    protocol: table.protocol[row],
    address: addressOf(table.original.dst[row], table.texts),
    port: valueOf(portCode(table, 'original', 'dport', row), table.texts),
  };
}

/** What really answers a row's client, as far as the row shows. */
export function backendAt(table: Table, row: number): Destination {
  if (!hasReply(table, row)) return dialledAt(table, row);
  return {
    protocol: table.protocol[row],
    address: addressOf(table.reply.src[row], table.texts),
    port: valueOf(portCode(table, 'reply', 'sport', row), table.texts),
  };
}

/** `10.0.0.2:6443/tcp`. It is the same in every table, so it can name a cause. */
export const placeLabel = ({ protocol, address, port }: Destination): string =>
  `${endpoint(address, port)}/${protocolName(protocol)}`;

export function protocolCondition(protocol: number): Condition {
  const name = protocolName(protocol);
  return equals('proto', PROTOCOLS.has(name) ? name : protocol);
}

export function dialledCondition({ protocol, address, port }: Destination): Condition {
  const ports = port === undefined ? [] : [equals('dport', port)];
  return allOf(protocolCondition(protocol), equals('dst', address), ...ports);
}

export function backendCondition({ address, port }: Destination): Condition {
  const ports = port === undefined ? [] : [equals('reply.sport', port)];
  return allOf(equals('reply.src', address), ...ports);
}

export const isUnicast = (address: string): boolean =>
  ipaddr.isValid(address) && !['multicast', 'broadcast'].includes(ipaddr.parse(address).range());
