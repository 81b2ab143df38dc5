import { hostPart, say } from '../../base/sentence';
import { counted } from '../../base/words';
import type { Snapshot } from '../../investigation/investigation';
import { backendAt } from '../ends';
import type { Evidence, Sighting } from '../sighting';
import { dropAt, isCertain, type DropAt } from './drops';

const DEAD_ENDS = ['blackhole', 'unreachable', 'prohibit'];

/** A node's route that takes packets for an entry's server nowhere. */
export function deadEnd(
  { node, context }: Snapshot,
  { snapshot, row }: Sighting,
): Evidence | undefined {
  const { address } = backendAt(snapshot.dump.table, row);
  const way = context.network?.route({ destination: address }).ways.at(0);
  if (!way || !DEAD_ENDS.includes(way.type)) return undefined;
  const why = say(
    'dead-end',
  )`${hostPart(node)} has no way to that address: its route is "${way.type}"`;
  return { ...way.location, why };
}

export function dropEvidence(drop: DropAt): Evidence {
  const { rule, policy, packets, direction } = drop;
  const what = `The ${policy ? 'policy' : 'rule'} that ${isCertain(drop) ? 'stops' : 'may stop'}`;
  const count = packets === undefined ? '' : `; it has counted ${counted(packets, 'packet')}`;
  const why = say('drop')`${what} the ${direction === 'request' ? 'requests' : 'replies'}${count}`;
  return { ...rule, why };
}

/** What the files show of a server that does not answer. */
export function obstaclesTo(last: Sighting): Evidence[] {
  const { snapshot, row } = last;
  const holder = snapshot.context.names.holderOf(backendAt(snapshot.dump.table, row).address);
  const drop = dropAt(last, 'request');
  return [
    drop && dropEvidence(drop),
    deadEnd(snapshot, last),
    holder && { ...holder.location, why: say('server')`The server` },
  ].filter((evidence) => evidence !== undefined);
}
