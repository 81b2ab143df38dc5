// OVN's pipeline is not traced here. Its own tracer does that, so a suspect there has that command.
import { say } from '../base/sentence';
import { backendAt } from '../connections/ends';
import { isInOvnZone, ovnZonesOf } from '../connections/ovn-zones';
import type { Sighting } from '../connections/sighting';
import { firstPacket } from '../connections/translation';
import { addressBits, familyOf } from '../context/network/prefix';
import type { Port } from '../context/ovn/model';
import type { Northbound } from '../context/ovn/northbound';
import { isPlainName } from '../shell/place';
import { hasPorts, isIcmp, protocolName } from '../table/protocols';
import { addressOf } from '../table/values';
import type { Suspect } from './model';

const words = say('suspect');

const plain = (name: string | undefined, otherwise: string): string =>
  name !== undefined && isPlainName(name) ? name : otherwise;

/** A packet for another port of the switch goes straight there, and any other to the router. */
function nextMac(database: Northbound, from: Port, destination: string): string | undefined {
  const own = database.switchOf(from);
  const peer = database.portsAt(destination).find((port) => database.switchOf(port) === own);
  const ports = database.some('Logical_Switch_Port', own?.ports ?? []).rows;
  const gateway = ports.find(({ routerPort }) => routerPort)?.routerPort;
  return peer?.mac ?? database.named('Logical_Router_Port', gateway ?? '')?.mac;
}

/** What is not known stays a word in capitals. */
function ovnTrace({ snapshot, row }: Sighting): string {
  const { table } = snapshot.dump;
  const zones = ovnZonesOf(snapshot);
  const { protocol, source, destination } = firstPacket(table, row);
  const ports = zones?.database.portsAt(source.address) ?? [];
  const owned = zones?.ownerOf(table.zone[row]);
  const port = ports.find((each) => each === owned?.port) ?? ports.at(0);
  const ip = `ip${familyOf(source.address)}`;
  const safe = (address: string): string =>
    addressBits(address) === undefined ? 'ADDRESS' : address;
  const name = protocolName(protocol);
  const transport =
    hasPorts(protocol) && source.port && destination.port
      ? [`${name}.src == ${source.port}`, `${name}.dst == ${destination.port}`]
      : [isIcmp(protocol) ? `icmp${familyOf(source.address)}` : `ip.proto == ${protocol}`];
  const fields = [
    `inport == "${plain(port?.name, 'PORT')}"`,
    `eth.src == ${plain(port?.mac, 'PORT_MAC')}`,
    `eth.dst == ${plain(zones && port && nextMac(zones.database, port, destination.address), 'GATEWAY_MAC')}`,
    `${ip}.src == ${safe(source.address)}`,
    `${ip}.dst == ${safe(destination.address)}`,
    'ip.ttl == 64',
    ...transport,
  ];
  const backend = addressOf(table.reply.src[row], table.texts);
  const { port: backendPort } = backendAt(table, row);
  const isBalanced = backend !== destination.address && typeof backendPort === 'number';
  const host = familyOf(backend) === 6 ? `[${safe(backend)}]` : safe(backend);
  const choice = isBalanced ? ` '--lb-dst=${host}:${backendPort}'` : '';
  const datapath = plain(port && zones?.database.switchOf(port)?.name, 'SWITCH');
  return `ovn-trace --ct=new --ct=new${choice} ${datapath} '${fields.join(' && ')}'`;
}

/** Undefined for a connection that is in none of OVN's zones. */
export function ovnSuspects(hops: readonly Sighting[]): Suspect[] | undefined {
  const first = hops.find(({ snapshot, row }) => isInOvnZone(snapshot, row));
  if (!first) return undefined;
  const inPipeline: Suspect = {
    step: 'filter',
    direction: 'request',
    sentence: words`An ACL, a policy or a route of OVN's drops it.`,
    test: ovnTrace(first),
  };
  const atLimit: Suspect = {
    step: 'conntrack',
    direction: 'request',
    sentence: words`The next zone on its way is at its limit.`,
    test: 'ovs-appctl dpctl/ct-get-limits',
  };
  return first.snapshot.context.zoneLimits ? [inPipeline] : [inPipeline, atLimit];
}
