// An address with its port, as lists print it: `10.96.0.10:53`, `[fd00::1]:53/udp`, `53/udp`.
import { PROTOCOLS } from '../table/protocols';
import type { Side } from '../table/table';
import { PORT_FIELD, withPortsOnly } from './fields';
import type { Word } from './grammar';
import { and, maskOf, oneOf, or } from './masks';
import { networkOf } from './networks';
import type { RowsTest } from './subject';
import { addressTest, valueTest } from './values';

type Position = readonly [Side, 'src' | 'dst'];

const POSITIONS = new Map<string, readonly Position[]>([
  ['src', [['original', 'src']]],
  ['dst', [['original', 'dst']]],
  ['reply.src', [['reply', 'src']]],
  ['reply.dst', [['reply', 'dst']]],
]);
const ANY_POSITION = [...POSITIONS.values()].flat();
const PORT_BESIDE = { src: 'sport', dst: 'dport' } as const;

export interface TypedEnd {
  address?: Word;
  port?: Word;
  protocol?: number;
}

const ADDRESS_AND_PORT = /^(?:(\[.*\]|[\d.]+)?:)?(\d+)$/;

/** Undefined for a plain address, a plain port, or anything else. */
export function endOf(word: Word): TypedEnd | undefined {
  if (word.literal || networkOf(word.text)) return undefined;
  const [, place, protocolName] = /^(.*?)(?:\/([a-z][a-z\d]*))?$/i.exec(word.text) ?? [];
  const protocol = protocolName ? PROTOCOLS.get(protocolName.toLowerCase()) : undefined;
  if (protocolName && protocol === undefined) return undefined;
  const piece = (text: string | undefined): Word | undefined =>
    text ? { ...word, text } : undefined;
  if (networkOf(place)) return { address: piece(place), protocol };
  const [, address, port] = ADDRESS_AND_PORT.exec(place) ?? [];
  if (!port || port === word.text) return undefined;
  return { address: piece(address), port: piece(port), protocol };
}

/** The address and the port must be those of one end. */
export function endTest({ address, port, protocol }: TypedEnd, fieldName: string): RowsTest {
  return (table) => {
    const { size, texts } = table;
    const addresses = address && addressTest(address, texts);
    const ports = port && valueTest(PORT_FIELD, '==', port, texts);
    const masks = (POSITIONS.get(fieldName) ?? ANY_POSITION).map(([side, end]) => {
      const tuple = table[side];
      const byAddress = addresses && maskOf(size, [tuple[end]], addresses);
      const byPort = ports && withPortsOnly(maskOf(size, [tuple[PORT_BESIDE[end]]], ports), table);
      return [byAddress, byPort].filter((mask) => mask !== undefined).reduce(and);
    });
    const mask = masks.reduce(or);
    return protocol === undefined
      ? mask
      : and(mask, maskOf(size, [table.protocol], oneOf([protocol])));
  };
}
