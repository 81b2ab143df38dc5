import type { DumpSnapshot } from '../../investigation/investigation';
import { backendAt, placeLabel } from '../ends';
import type { Sighting } from '../sighting';
import { lastHop } from '../waiting';

export type Direction = 'request' | 'reply';

export interface LostConnection {
  hops: Sighting[];
}

/** One place where the packets of some connections are lost. */
export interface LossPoint {
  direction: Direction;
  /** The last node that sees them. */
  from: DumpSnapshot;
  /** The node that should see them next. */
  to: DumpSnapshot;
  /** Nothing shows that the two nodes' dumps are of the same moment. */
  isUntimed: boolean;
  connections: LostConnection[];
}

export function serverOf(connection: LostConnection): string {
  const { snapshot, row } = lastHop(connection);
  return placeLabel(backendAt(snapshot.dump.table, row));
}

export const passes = ({ hops }: LostConnection, node: DumpSnapshot): boolean =>
  hops.some(({ snapshot }) => snapshot === node);
