import type { Snapshot } from '../../investigation/investigation';

/** How near a node is to an address. Higher is nearer. */
export const Nearness = {
  UNKNOWN: 0,
  /** It lies in one of the node's subnets, as a neighbour's address does too. */
  ATTACHED: 1,
  /** It is a pod of the node. */
  HOSTED: 2,
  OWN: 3,
} as const;

export function nearnessOf({ node, context }: Snapshot, address: string): number {
  const { network, names } = context;
  const holder = names.holderOf(address);
  if (network?.isLocal(address)) return Nearness.OWN;
  if (holder?.kind === 'node' && holder.name === node) return Nearness.OWN;
  if (holder?.node === node) return Nearness.HOSTED;
  if (!network) return Nearness.UNKNOWN;
  const { ways } = network.route({ destination: address });
  const isDirect = ways.length > 0 && ways.every((way) => way.type === 'unicast' && !way.gateway);
  // A default route out of a point-to-point link has no gateway either.
  const isDefault = ways.some(({ location }) =>
    network.routes.some((route) => route.location === location && route.destination.endsWith('/0')),
  );
  return isDirect && !isDefault ? Nearness.ATTACHED : Nearness.UNKNOWN;
}
