import type { Location } from '../../base/problem';
import { evaluatorOf } from '../../explain/evaluator';
import { explainerOf } from '../../explain/explainer';
import type { Drop } from '../../explain/rule-check';
import type { DumpSnapshot } from '../../investigation/investigation';
import { endOf } from '../../table/ports';
import type { Sighting } from '../sighting';

export type Direction = 'request' | 'reply';

/** A rule of one node that stops a connection's packets. */
export interface DropAt extends Drop {
  snapshot: DumpSnapshot;
  direction: Direction;
}

/** Nothing unknown stands before it. */
export const isCertain = ({ unknown }: Drop): boolean => !unknown;

/** A rule whose counter is zero has stopped nothing, whatever it matches. */
function ifCounted(
  drop: Drop | undefined,
  snapshot: DumpSnapshot,
  direction: Direction,
): DropAt | undefined {
  return drop && drop.packets !== 0 ? { ...drop, snapshot, direction } : undefined;
}

export function dropAt({ snapshot, row }: Sighting, direction: Direction): DropAt | undefined {
  const drop = explainerOf(snapshot).dropOf(row, direction === 'request' ? 'original' : 'reply');
  return ifCounted(drop, snapshot, direction);
}

/** Why a request that left one hop would make no entry on the next node, by that node's rules. */
export function fateOnArrival(
  { snapshot, row }: Sighting,
  next: DumpSnapshot,
): { drop?: DropAt; notrack?: Location } {
  const { table } = snapshot.dump;
  const endAt = (end: 'src' | 'dst'): { address: string; port?: number } => {
    const { address, port } = endOf(table, 'reply', end, row);
    return { address, port: typeof port === 'number' ? port : undefined };
  };
  const packet = { protocol: table.protocol[row], source: endAt('dst'), destination: endAt('src') };
  const { drop, notrack } = evaluatorOf(next.context)?.fateOf(packet) ?? {};
  return { drop: ifCounted(drop, next, 'request'), notrack };
}
