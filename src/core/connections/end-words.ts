import { addressPart, hostPart, namePart, type Part } from '../base/sentence';
import type { Snapshot } from '../investigation/investigation';
import type { End } from '../table/ports';
import { protocolName, UNKNOWN_PROTOCOL } from '../table/protocols';
import { backendAt, dialledAt, placeLabel, type Destination } from './ends';
import { isMostly } from './measures';
import type { Sighting } from './sighting';
import { lastHop, type Waiting } from './waiting';

function withName({ context }: Snapshot, address: string, parts: Part[]): Part[] {
  const name = context.names.nameOf(address);
  return name === undefined ? parts : [namePart(name), ' (', ...parts, ')'];
}

/** `shop/db (10.96.0.7)`, or the address alone where it has no name. */
export function addressWords(snapshot: Snapshot, address: string): Part[] {
  return withName(snapshot, address, [addressPart(address)]);
}

function endParts({ address, port }: End): Part[] {
  if (port === undefined) return [addressPart(address)];
  const host = address.includes(':') ? ['[', addressPart(address), ']'] : [addressPart(address)];
  return [...host, ':', typeof port === 'number' ? String(port) : namePart(port)];
}

/** `shop/db (10.96.0.7:5432)`, or without the name where there is none. */
export function endWords(snapshot: Snapshot, end: End): Part[] {
  return withName(snapshot, end.address, endParts(end));
}

/** `shop/db (10.96.0.7:5432/tcp)`, or without the name where there is none. */
export function placeWords(snapshot: Snapshot, place: Destination): Part[] {
  const protocol = place.protocol === UNKNOWN_PROTOCOL ? '' : `/${protocolName(place.protocol)}`;
  return withName(snapshot, place.address, [...endParts(place), protocol]);
}

/** The server, with the node that it runs on where that is known. */
export function serverWords(
  { snapshot, row }: Sighting,
  { withPort = true, withNode = true } = {},
): Part[] {
  const server = backendAt(snapshot.dump.table, row);
  const words = withPort ? placeWords(snapshot, server) : addressWords(snapshot, server.address);
  const node = snapshot.context.names.holderOf(server.address)?.node;
  return node === undefined || !withNode ? words : [...words, ' on ', hostPart(node)];
}

/** What most of the connections dialled, if that is not the server itself. */
export function commonlyDialledWords(
  connections: readonly Pick<Waiting, 'hops'>[],
): Part[] | undefined {
  const middle = connections[connections.length >> 1];
  const labelOf = ({ hops: [{ snapshot, row }] }: typeof middle): string =>
    placeLabel(dialledAt(snapshot.dump.table, row));
  const label = labelOf(middle);
  const last = lastHop(middle);
  if (label === placeLabel(backendAt(last.snapshot.dump.table, last.row))) return undefined;
  if (!isMostly(connections, (each) => labelOf(each) === label)) return undefined;
  const [{ snapshot, row }] = middle.hops;
  return placeWords(snapshot, dialledAt(snapshot.dump.table, row));
}
