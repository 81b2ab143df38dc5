import { hasPorts, isIcmp } from './protocols';
import type { Side, Table } from './table';
import { ABSENT, addressOf, valueOf, type Value } from './values';

// Every protocol shares a tuple's two port columns, so that one comparison of four numbers pairs
// them all. ICMP keeps its echo id in `sport` and its type in `dport`; GRE keeps its two keys.

/** A port's code. `ABSENT` for a protocol that has no ports, whatever the column holds. */
export function portCode(table: Table, side: Side, port: 'sport' | 'dport', row: number): number {
  return hasPorts(table.protocol[row]) ? table[side][port][row] : ABSENT;
}

export function icmpType(table: Table, side: Side, row: number): Value | undefined {
  return isIcmp(table.protocol[row]) ? valueOf(table[side].dport[row], table.texts) : undefined;
}

export function icmpId(table: Table, side: Side, row: number): Value | undefined {
  return isIcmp(table.protocol[row]) ? valueOf(table[side].sport[row], table.texts) : undefined;
}

/** The code of the client's port, or of its echo id, in the reply tuple. SNAT rewrites it. */
export function replyClientPort({ protocol, reply }: Table, row: number): number {
  return isIcmp(protocol[row]) ? reply.sport[row] : reply.dport[row];
}

/** One end of a tuple. ICMP has no ports; GRE's keys stand in for them. */
export interface End {
  address: string;
  port?: Value;
}

export function endOf(table: Table, side: Side, end: 'src' | 'dst', row: number): End {
  const tuple = side === 'original' ? table.original : table.reply;
  const addresses = end === 'src' ? tuple.src : tuple.dst;
  const address = addressOf(addresses[row], table.texts);
  if (isIcmp(table.protocol[row])) return { address };
  const ports = end === 'src' ? tuple.sport : tuple.dport;
  return { address, port: valueOf(ports[row], table.texts) };
}

const DNS_PORT = 53;

export const isDns = ({ original, reply }: Table, row: number): boolean =>
  original.dport[row] === DNS_PORT || reply.sport[row] === DNS_PORT;
