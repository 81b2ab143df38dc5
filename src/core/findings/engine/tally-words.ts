import { hostPart, type Part } from '../../base/sentence';
import { listed } from '../../base/words';
import type { Investigation } from '../../investigation/investigation';
import type { Tally } from '../finding';

/** More than this are counted and not named. */
const MOST_NAMED = 2;

/** `node-a`, `node-a and node-b`, `3 nodes`. */
export function nodeWords(nodes: readonly string[]): Part[] {
  if (nodes.length > MOST_NAMED) return [`${nodes.length} nodes`];
  return nodes.flatMap((node, index) =>
    index === 0 ? [hostPart(node)] : [' and ', hostPart(node)],
  );
}

/** ` on node-a`, or nothing in an investigation of one node. */
export function onNodes({ nodes }: Pick<Tally, 'nodes'>): Part[] {
  return nodes.length === 0 ? [] : [' on ', ...nodeWords(nodes)];
}

/** ` in zone 5`, ` in 25 zones`, or nothing where there is only one zone. */
function inZones({ zones }: Pick<Tally, 'zones'>): Part[] {
  if (zones.length === 0) return [];
  if (zones.length > MOST_NAMED) return [` in ${zones.length} zones`];
  return [zones.length === 1 ? ' in zone ' : ' in zones ', listed(zones.map(String))];
}

/** ` in zone 5 on node-a`, with what goes without saying left out. */
export const whereWords = (tally: Omit<Tally, 'count'>): Part[] => [
  ...inZones(tally),
  ...onNodes(tally),
];

/** ` on node-a`, for a finding that has no entries to tell its node by. */
export function onNode(name: string | undefined, { nodes }: Investigation): Part[] {
  const goesWithoutSaying = nodes.length === 1 && nodes[0].name === name;
  return name === undefined || goesWithoutSaying ? [] : [' on ', hostPart(name)];
}
