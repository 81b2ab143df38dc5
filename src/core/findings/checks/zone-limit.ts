// Open vSwitch drops a new connection whose zone is at its limit, and no log says so.
import { equals } from '../../base/condition';
import { addTo } from '../../base/lists';
import type { Location } from '../../base/problem';
import { joined, say } from '../../base/sentence';
import { counted, digits, plural } from '../../base/words';
import { addressWords } from '../../connections/end-words';
import { backendAt } from '../../connections/ends';
import { OvnZones, ovnZonesOf, zoneWords } from '../../connections/ovn-zones';
import { entriesOf, type Sighting } from '../../connections/sighting';
import type { SnapshotSubject } from '../../connections/subject';
import { lastHop, waitingConnections } from '../../connections/waiting';
import { OPEN_VSWITCH } from '../../formats/trackers';
import { NEEDS, onEachNode, orElse } from '../engine/needs';
import { nodeWords } from '../engine/tally-words';
import type { Check, Observation } from '../finding';

const CODE = 'zone-limit';

const LEAK = 'or find what holds so many connections open.';
const RAISE_IN_OVN = say(
  'raise-zone-limit',
)`Raise the owner's ct-zone-limit in OVN's northbound database, ${LEAK}`;
const RAISE_IN_OVS = say(
  'raise-zone-limit',
)`Raise the limit (ovs-appctl dpctl/ct-set-limits, or whatever set it), ${LEAK}`;

interface Limited {
  zone: number;
  limit: number;
  count: number;
  /** The count is the datapath's own. A dump also has the entries that are older than the limit. */
  isCounted: boolean;
  location: Location;
}

function limitInDatabase(
  zones: OvnZones,
  zone: number,
): { limit: number; location: Location } | undefined {
  const owner = zones.ownerOf(zone);
  const row = owner?.port?.zoneLimit === undefined ? owner?.datapath : owner.port;
  return row?.zoneLimit ? { limit: row.zoneLimit, location: row.location } : undefined;
}

/** What the datapath lists outweighs what the database asks for. */
function limitedZones({ snapshot, table }: SnapshotSubject, zones: OvnZones): Limited[] {
  const { zoneLimits: listed, ovn } = snapshot.context;
  if (!listed && !ovn) return [];
  const byZone = new Map(listed?.map((each) => [each.zone, each]));
  const numbers = new Set([...byZone.keys(), ...new Set(table.zone)]);
  return [...numbers].flatMap((zone) => {
    if (zone === undefined) return [];
    const own = byZone.get(zone);
    const set = listed ? (own ?? byZone.get(undefined)) : limitInDatabase(zones, zone);
    if (!set?.limit) return [];
    const count = own?.count ?? zones.rowsIn(zone).length;
    return { zone, limit: set.limit, count, isCounted: own !== undefined, location: set.location };
  });
}

/** By server, the connections that have had no answer to their first packet. */
function unansweredByServer({ all }: SnapshotSubject): Map<string, Sighting[][]> {
  const byServer = new Map<string, Sighting[][]>();
  for (const waiting of all.shared(waitingConnections)) {
    if (waiting.awaits !== 'handshake' && waiting.awaits !== 'query') continue;
    const { snapshot, row } = lastHop(waiting);
    addTo(byServer, backendAt(snapshot.dump.table, row).address, waiting.hops);
  }
  return byServer;
}

function observe(subject: SnapshotSubject, zones: OvnZones, full: Limited): Observation {
  const { snapshot, table } = subject;
  const { zone, limit, count, isCounted, location } = full;
  const addresses = zones.addressesOf(zone);
  const isInZone = (hop: Sighting): boolean =>
    hop.snapshot === snapshot && table.zone[hop.row] === zone;
  const shutOut = addresses
    .flatMap((address) => subject.shared(unansweredByServer).get(address) ?? [])
    .filter((hops) => !hops.some(isInZone));
  const address = zones.ownerOf(zone) ? undefined : addresses.at(0);
  const inDatabase = limitInDatabase(zones, zone);
  const isProven = isCounted || shutOut.length > 0;
  return {
    severity: isProven ? 'warning' : 'info',
    describe: (tally) =>
      joined(CODE, [
        'The limit of ',
        zoneWords(snapshot, zone),
        address ? [' (that of ', ...addressWords(snapshot, address), ')'] : [],
        subject.investigation.nodes.length > 1 ? [' on ', ...nodeWords([snapshot.node])] : [],
        ` ${isProven ? 'is' : 'may be'} reached: it has ${digits(count)} of ${digits(limit)} entries. `,
        shutOut.length > 0
          ? `${counted(tally.count, 'new connection')} ${plural(tally.count, 'waits, and has', 'wait, and have')} no entry there.`
          : 'A full zone drops new connections.',
      ]),
    next: inDatabase ? RAISE_IN_OVN : RAISE_IN_OVS,
    entries: entriesOf(shutOut.flat()),
    filter: shutOut.length > 0 ? undefined : equals('zone', zone),
    node: snapshot.node,
    evidence: [
      { ...location, why: say('zone-limit')`The limit` },
      ...(inDatabase && inDatabase.location !== location
        ? [{ ...inDatabase.location, why: say('zone-limit-row')`The row that sets it` }]
        : []),
    ],
  };
}

function run(subject: SnapshotSubject): Observation[] {
  // Open vSwitch has limits without OVN too.
  const zones = ovnZonesOf(subject.snapshot) ?? new OvnZones(subject.snapshot);
  return limitedZones(subject, zones)
    .filter(({ count, limit }) => count >= limit)
    .map((full) => observe(subject, zones, full));
}

const showsOpenVswitch = ({ snapshot, dump }: SnapshotSubject): boolean =>
  dump.tracker.name === OPEN_VSWITCH.name ||
  (snapshot.context.zoneLimits ?? ovnZonesOf(snapshot)) !== undefined;

const LIMITS = onEachNode(
  say('needs-zone-limits')`the zones' limits (ovs-appctl dpctl/ct-get-limits)`,
  ({ snapshot }) => snapshot.context.zoneLimits !== undefined,
);
/** It has only the limits that OVN sets. */
const DATABASE = onEachNode(LIMITS.lacking, ({ snapshot }) => snapshot.context.ovn !== undefined);

export const zoneLimit: Check = {
  code: CODE,
  title: 'A zone of Open vSwitch that is at its limit',
  scope: 'snapshot',
  explains: ['lost-in-path'],
  appliesTo: ({ latest }) => latest.some(showsOpenVswitch),
  needs: [NEEDS.dump, orElse(LIMITS, DATABASE)],
  wants: [LIMITS],
  run,
};
