// The kernel's "table full, dropping packet", from pastes and from logs, sorted by node.
import { addTo } from '../../../base/lists';
import { stampResolver } from '../../../base/time-zone';
import type { TableFullLine } from '../../../context/counters/counters';
import { latestLogTime, type Investigation, type Node } from '../../../investigation/investigation';
import { sameHost } from '../../../logs/hosts';
import type { Log } from '../../../logs/log-reader';

function linesIn({ file, tableFull }: Log): TableFullLine[] {
  return tableFull.map(({ line, time, host }) => ({ time, host, location: { file, line } }));
}

const statedHosts = ({ snapshots }: Node): string[] =>
  snapshots.flatMap(({ dump, pieces }) =>
    [dump?.host, ...pieces.map(({ host }) => host)].filter((host) => host !== undefined),
  );

/** `holders` are the nodes among whose files the line was found. A line may name another host. */
function ownerOf(
  { host }: TableFullLine,
  holders: readonly Node[],
  all: readonly Node[],
): string | undefined {
  const sole = holders.length === 1 ? holders[0] : undefined;
  if (host === undefined) return sole?.name;
  const isHost = (name: string): boolean => sameHost(name, host);
  const named = all.find((node) => isHost(node.name) || statedHosts(node).some(isHost));
  if (named) return named.name;
  return sole && statedHosts(sole).length === 0 ? sole.name : host;
}

/** By the name of a node, or of a host that has no snapshot; undefined where neither is known. */
export function fullLinesByNode(
  investigation: Investigation,
): Map<string | undefined, TableFullLine[]> {
  const { nodes, logs, snapshots, options } = investigation;
  const holders = new Map<TableFullLine, Node[]>();
  for (const node of nodes) {
    const own = node.snapshots.flatMap(({ context }) => context.counters?.tableFull ?? []);
    for (const line of new Set(own)) addTo(holders, line, node);
  }
  for (const log of logs.filter(({ tableFull }) => tableFull.length > 0)) {
    const own = nodes.filter((node) => node.logs.includes(log));
    for (const line of linesIn(log)) holders.set(line, own);
  }

  const resolve = stampResolver(options, latestLogTime(snapshots));
  const byNode = new Map<string | undefined, TableFullLine[]>();
  for (const [line, own] of holders)
    addTo(byNode, ownerOf(line, own, nodes), { ...line, time: line.time && resolve(line.time) });
  return byNode;
}
