import type { Flush } from './flush';
import type { Log } from './log-reader';
import { datapathOf } from './zone-records';

/** Zones that the network plugins fix in their source. */
const WELL_KNOWN: ReadonlyMap<number, string> = new Map([
  [64000, 'ovn-kubernetes: pod connections on the external bridge'],
  [64001, 'ovn-kubernetes: host-to-service masquerade'],
  [64002, 'ovn-kubernetes: hairpin masquerade'],
  [64003, 'ovn-kubernetes: NodePort DNAT'],
  [64004, 'ovn-kubernetes: fragment reassembly'],
  [65520, 'Antrea: main IPv4 zone'],
  [65510, 'Antrea: main IPv6 zone'],
  [65521, 'Antrea: IPv4 SNAT'],
  [65511, 'Antrea: IPv6 SNAT'],
]);
const HOST_ZONE = "the host's own";
/** As OVN's own tools shorten a UUID. */
const SHORT_UUID = 8;

export function wellKnownZone(zone: number): string | undefined {
  if (zone === 0) return HOST_ZONE;
  const use = WELL_KNOWN.get(zone);
  return use && `by convention ${use}`;
}

/** The gateway router that an owner is, by ovn-kubernetes' naming. */
export function gatewayOf(owner: string): string | undefined {
  return /^(?:rtoe-|etor-)?(GR_.+?)(?:_[sd]nat)?$/.exec(owner)?.[1];
}

function onlyGateway(logs: readonly Log[]): string | undefined {
  const owners = new Set(logs.flatMap((log) => [...log.owners.keys()]));
  for (const { mentions } of logs) {
    for (const { owner } of mentions) if (owner) owners.add(owner);
  }
  const [gateway, ...others] = new Set([...owners].flatMap((owner) => gatewayOf(owner) ?? []));
  return others.length === 0 ? gateway : undefined;
}

/** A list of all owners beats scattered lines, and the first list is the one from before. */
function ownersByZone(logs: readonly Log[]): Map<number, string> {
  const listings = logs.filter((log) => log.listing);
  const others = logs.filter((log) => !log.listing);
  const pairs = [...others, ...listings.reverse()].flatMap((log) => [...log.owners]);
  return new Map(pairs.map(([owner, zone]) => [zone, owner]));
}

/** A snapshot, for the southbound database that may lie beside it. */
interface WithBindings {
  context: { ovn?: { datapathName(uuid: string): string | undefined } };
}

/** Who owns which zone, from whatever the logs tell. */
export class ZoneNames {
  private readonly owners: ReadonlyMap<number, string>;
  private readonly gateway: string | undefined;

  constructor(
    logs: readonly Log[],
    private readonly snapshots: readonly WithBindings[] = [],
  ) {
    this.owners = ownersByZone(logs);
    this.gateway = onlyGateway(logs);
  }

  /** Undefined when nothing names the zone. */
  isPortZone(zone: number): boolean | undefined {
    const owner = this.owners.get(zone);
    return owner === undefined ? undefined : !datapathOf(owner);
  }

  /** Zones change hands, so a flush of the zone has the say on who held it then. */
  describe(zone: number, flush?: Pick<Flush, 'zoneOwner'>): string | undefined {
    const owner = flush?.zoneOwner ?? this.owners.get(zone);
    if (owner === undefined) return wellKnownZone(zone);
    const datapath = datapathOf(owner);
    if (!datapath) return `port ${owner}`;
    // Only a gateway router asks for zone 0, so that one UUID can be given its name.
    const gateway = zone === 0 ? this.gateway : undefined;
    const bound = this.snapshots.flatMap(
      ({ context }) => context.ovn?.datapathName(datapath.name) ?? [],
    );
    const byUuid = bound.at(0) ?? gateway ?? `datapath ${datapath.name.slice(0, SHORT_UUID)}`;
    const name = datapath.isUuid ? byUuid : datapath.name;
    const use = `the ${datapath.nat.toUpperCase()} zone of ${name}`;
    return zone === 0 ? `${HOST_ZONE}, also ${use}` : use;
  }
}
