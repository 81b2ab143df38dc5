// Which entries lie in OVN's zones, and whose those are.
import { oncePer, remembered } from '../base/lists';
import { namePart, type Part } from '../base/sentence';
import { FIRST_FOREIGN_ZONE, mayBeOvnZone, NATTED } from '../context/ovn/marks';
import { Northbound, type ZoneOwner } from '../context/ovn/northbound';
import type { Port } from '../context/ovn/model';
import { OPEN_VSWITCH } from '../formats/trackers';
import type { DumpSnapshot } from '../investigation/investigation';
import { isUuidOwner } from '../logs/zone-records';
import { groupRows, rowsByGroup } from '../table/groups';
import { DNAT, extra, natOf } from '../table/table';
import { addressOf } from '../table/values';

const NO_DATABASE = new Northbound([]);
const SHORT_UUID = 8;

function showsOvn({ dump: { table, tracker }, context }: DumpSnapshot): boolean {
  if (context.ovn ?? context.zones) return true;
  // A router with several uplinks has small zones and small marks too, but no Open vSwitch.
  const isBalanced = (zone: number, row: number): boolean =>
    mayBeOvnZone(zone) &&
    ((extra(table, 'mark', row) ?? 0) & NATTED) !== 0 &&
    (natOf(table, row) & DNAT) !== 0;
  return (
    table.zone.includes(FIRST_FOREIGN_ZONE) ||
    (tracker.name === OPEN_VSWITCH.name && table.zone.some(isBalanced))
  );
}

/** The zones of one dump of a node that runs OVN. */
export class OvnZones {
  readonly database: Northbound;
  private readonly owners = new Map<number, ZoneOwner | undefined>();
  private rowsByZone?: Map<number, number[]>;

  constructor(private readonly snapshot: DumpSnapshot) {
    this.database = snapshot.context.ovn ?? NO_DATABASE;
  }

  /** As the list of zones has it. */
  ownerOf(zone: number): ZoneOwner | undefined {
    const key = this.snapshot.context.zones?.get(zone);
    return key === undefined
      ? key
      : remembered(this.owners, zone, () => this.database.ownerOf(key));
  }

  rowsIn(zone: number): readonly number[] {
    const { size, zone: zones } = this.snapshot.dump.table;
    this.rowsByZone ??= new Map(
      [...rowsByGroup(groupRows(size, [zones])).values()].map((rows) => [zones[rows[0]], rows]),
    );
    return this.rowsByZone.get(zone) ?? [];
  }

  /** Of the port that owns a zone. With no listing of it, the one address that all its entries have. */
  addressesOf(zone: number): string[] {
    const owner = this.ownerOf(zone);
    if (owner && (owner.port ?? owner.kind !== 'port')) return owner.port?.addresses ?? [];
    const { original, reply, texts } = this.snapshot.dump.table;
    const rows = this.rowsIn(zone);
    const ends = rows.slice(0, 1).flatMap((row) => [original.src[row], reply.src[row]]);
    const common = [...new Set(ends)].filter((code) =>
      rows.every((row) => original.src[row] === code || reply.src[row] === code),
    );
    return common.length === 1 ? [addressOf(common[0], texts)] : [];
  }

  portOf(zone: number): Port | undefined {
    const ports = this.addressesOf(zone).flatMap((address) => this.database.portsAt(address));
    return this.ownerOf(zone)?.port ?? (ports.length === 1 ? ports[0] : undefined);
  }

  /** "the port of shop/db-0", "the DNAT zone of GR_worker-1". Empty if no list names the zone. */
  ownerWords(zone: number): Part[] {
    const owner = this.ownerOf(zone);
    if (!owner) return [];
    const { kind, name, port } = owner;
    if (kind === 'port')
      return port?.holder
        ? ['the port of ', namePart(port.holder.name)]
        : ['port ', namePart(name)];
    const whose = isUuidOwner(`${name}_${kind}`)
      ? ['datapath ', namePart(name.slice(0, SHORT_UUID))]
      : [namePart(name)];
    return [`the ${kind.toUpperCase()} zone of `, ...whose];
  }
}

/** Undefined where nothing shows that the node runs OVN. */
export const ovnZonesOf = oncePer((snapshot: DumpSnapshot) =>
  showsOvn(snapshot) ? new OvnZones(snapshot) : undefined,
);

/** "zone 18 (the port of shop/web-1)". Zone 0 is the host's, whoever shares it. */
export function zoneWords(snapshot: DumpSnapshot, zone: number): Part[] {
  const isNamed = zone !== 0 && snapshot.context.zones !== undefined;
  const owner = (isNamed ? ovnZonesOf(snapshot)?.ownerWords(zone) : undefined) ?? [];
  return owner.length > 0 ? [`zone ${zone} (`, ...owner, ')'] : [`zone ${zone}`];
}

export const isInOvnZone = (snapshot: DumpSnapshot, row: number): boolean =>
  mayBeOvnZone(snapshot.dump.table.zone[row]) && ovnZonesOf(snapshot) !== undefined;
