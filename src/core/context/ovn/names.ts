// OVN's ports name pods, and its load balancers name Services.
import { oncePer } from '../../base/lists';
import { emptyList, type NameList, type Service } from '../names/model';
import { isMasqueradeAddress } from '../network/address-kinds';
import { endpointIn } from './columns';
import type { OvnListing } from './model';

function servicesIn({ tables }: OvnListing): Service[] {
  const ofNodes = new Set(tables.Logical_Router_Port?.flatMap(({ addresses }) => addresses));
  const services = new Map<string, Service>();
  for (const { name: own, service: name, protocol, vips, location } of tables.Load_Balancer ?? []) {
    // A load balancer of one node may have that node's address, for a NodePort.
    if (!name || (!own.endsWith('_cluster') && ofNodes.size === 0)) continue;
    const service = services.get(name) ?? {
      name,
      clusterAddresses: [],
      externalAddresses: [],
      ports: [],
      location,
    };
    for (const [vip, backends] of vips) {
      const { address, port } = endpointIn(vip) ?? {};
      if (!address || !port || ofNodes.has(address) || isMasqueradeAddress(address)) continue;
      if (!service.clusterAddresses.includes(address)) service.clusterAddresses.push(address);
      // A port with no backend is served by nothing, so an entry to it lacks no DNAT.
      if (
        backends &&
        !service.ports.some((each) => each.protocol === protocol && each.port === port)
      )
        service.ports.push({ protocol, port });
      services.set(name, service);
    }
  }
  return [...services.values()];
}

/** It names what it has, and says nothing of what it lacks. */
export const namesInListing = oncePer((listing: OvnListing): NameList => ({
  ...emptyList('named'),
  holders: (listing.tables.Logical_Switch_Port ?? []).flatMap(({ holder, addresses, location }) =>
    holder && addresses.length > 0
      ? { kind: holder.kind, name: holder.name, addresses, location }
      : [],
  ),
  services: servicesIn(listing),
}));
