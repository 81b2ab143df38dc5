import { grouped } from '../../base/lists';
import { addressOf } from '../../table/values';
import type { Sighting } from '../sighting';
import { serverOf, type Break, type Connection } from './break';
import { dropAt, isCertain, type DropAt } from './drops';

/** A server's own firewall makes it a server that does not answer, and is no fault of the path. */
function dropsOnTheWay(hop: Sighting): DropAt[] {
  const { dump, context } = hop.snapshot;
  const server = addressOf(dump.table.reply.src[hop.row], dump.table.texts);
  if (context.network?.isLocal(server)) return [];
  return [dropAt(hop, 'request'), dropAt(hop, 'reply')].filter((drop) => drop !== undefined);
}

/** Connections that are alike in this meet the same rules. */
function likeness(connection: Connection): string {
  const [{ snapshot, row }] = connection.hops;
  const { original, state } = snapshot.dump.table;
  return `${snapshot.key} ${original.src[row]} ${state[row]} ${serverOf(connection)}`;
}

/** A flow that shows no failure of its own takes a rule that is seen to drop packets. */
export const isSeenToDrop = ({ policy, packets }: DropAt): boolean =>
  !policy && packets !== undefined;

/** Where one node's own rule stops some of these connections. */
export function breaksAtRules(
  connections: readonly Connection[],
  counts: (drop: DropAt) => boolean = () => true,
): Break[] {
  const withRules = connections.filter(({ hops }) =>
    hops.some(({ snapshot }) => snapshot.context.rules),
  );
  const stopped = grouped(withRules, likeness).flatMap((alike) => {
    const drop = alike[0].hops
      .flatMap(dropsOnTheWay)
      .find((each) => isCertain(each) && counts(each));
    return drop ? { drop, alike } : [];
  });
  const byRule = grouped(
    stopped,
    ({ drop: { rule, direction } }) => `${direction} ${rule.line} ${rule.file}`,
  );
  return byRule.map((own) => {
    const [{ drop }] = own;
    const all = own.flatMap(({ alike }) => alike);
    return {
      direction: drop.direction,
      from: drop.snapshot,
      drop,
      isUntimed: false,
      connections: all,
    };
  });
}
