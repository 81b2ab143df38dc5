// OVN's database is read in step with its size, and holding a table against it adds little.
import fs from 'node:fs';
import path from 'node:path';
import { writeFiles } from '../../support/files.mjs';
import { change, databaseOf, map, record, uuid } from '../../support/ovn.mjs';

const BALANCERS = 5000;
const BACKENDS = 5;
const PODS = 250;
const DATABASE_BYTES = 100e6;

const range = (count) => Array.from({ length: count }, (_, at) => at);
const address = (second, at) => `10.${second + (at >> 16)}.${(at >> 8) & 255}.${at & 255}`;
const rowsOf = (first, count, row) =>
  Object.fromEntries(range(count).map((at) => [uuid(first + at), row(at)]));
const setOf = (first, count) => ['set', range(count).map((at) => ['uuid', uuid(first + at)])];
const [FIRST_BALANCER, FIRST_PORT, FIRST_ACL] = [1e6, 2e6, 3e6];

const vipsOf = (at, shift = 0) =>
  map({
    [`${address(96, at)}:80`]: range(BACKENDS)
      .map((backend) => `${address(128, at * BACKENDS + backend + shift)}:8080`)
      .join(),
  });

const balancer = (at) => ({
  name: `Service_shop/api-${at}_TCP_cluster`,
  protocol: 'tcp',
  vips: vipsOf(at),
  options: map({
    event: 'false',
    hairpin_snat_ip: '169.254.0.5 fd69::5',
    reject: 'true',
    skip_snat: 'false',
  }),
  external_ids: map({ 'k8s.ovn.org/kind': 'Service', 'k8s.ovn.org/owner': `shop/api-${at}` }),
});

const port = (at) => ({
  name: `shop_web-${at}`,
  addresses: `0a:58:0a:40:00:01 ${address(64, at)}`,
  port_security: `0a:58:0a:40:00:01 ${address(64, at)}`,
  options: map({ 'iface-id-ver': uuid(at), 'requested-chassis': 'worker-1' }),
  external_ids: map({ namespace: 'shop', pod: 'true' }),
});

const acl = (at) => ({
  name: `NP:shop:policy-${at}:Ingress:0`,
  action: 'allow-related',
  direction: 'to-lport',
  priority: 1001,
  match: `ip4.src == {$a${at}} && tcp && tcp.dst==5432 && outport == @a${at}`,
  external_ids: map({
    'k8s.ovn.org/id': `default-network-controller:NetworkPolicy:shop:policy-${at}:Ingress:0:tcp:-1`,
    'k8s.ovn.org/name': `shop:policy-${at}`,
    'k8s.ovn.org/owner-controller': 'default-network-controller',
    'k8s.ovn.org/owner-type': 'NetworkPolicy',
  }),
});

const compacted = (balancers, ports, acls) =>
  databaseOf({
    _comment: 'compacting database online',
    Load_Balancer: rowsOf(FIRST_BALANCER, balancers, balancer),
    Load_Balancer_Group: { [uuid(1)]: { load_balancer: setOf(FIRST_BALANCER, balancers) } },
    Logical_Switch_Port: rowsOf(FIRST_PORT, ports, port),
    Logical_Switch: {
      [uuid(2)]: {
        name: 'worker-1',
        ports: setOf(FIRST_PORT, ports),
        load_balancer_group: setOf(1, 1),
      },
    },
    ACL: rowsOf(FIRST_ACL, acls, acl),
  });

function entry(number) {
  const [service, pod] = [number % BALANCERS, Math.floor(number / BALANCERS) % PODS];
  const [client, sport] = [address(64, pod), 20_000 + (number % 40_000)];
  const backend = address(128, service * BACKENDS + (pod % BACKENDS));
  const original = `src=${client} dst=${address(96, service)} sport=${sport} dport=80`;
  const reply = `src=${backend} dst=${client} sport=8080 dport=${sport}`;
  return `tcp      6 ${431_999 - (number % 600)} ESTABLISHED ${original} ${reply} [ASSURED] mark=2 zone=${pod + 1} use=1\n`;
}

function writeNode(folder, rows, database) {
  const zones = range(PODS).map((pod) => `shop_web-${pod} ${pod + 1}\n`);
  writeFiles(folder, {
    'ovnnb_db.db': database,
    'ct-zone-list': zones.join(''),
    'conntrack.txt': '',
  });
  for (let first = 0; first < rows; first += 10_000) {
    const lines = range(Math.min(10_000, rows)).map((at) => entry(first + at));
    fs.appendFileSync(path.join(folder, 'conntrack.txt'), lines.join(''));
  }
  return folder;
}

/** As ovsdb-server lets a file grow to twice its compacted size: half rows, and half differences. */
function largeDatabase() {
  const parts = [compacted(20_000, 50_000, 40_000)];
  for (let size = parts[0].length, at = 0; size < DATABASE_BYTES; size += parts.at(-1).length) {
    const number = at++ % 20_000;
    const vips = vipsOf(number, 1 + Math.floor(at / 20_000));
    parts.push(
      record(change(at, { Load_Balancer: { [uuid(FIRST_BALANCER + number)]: { vips } } })),
    );
  }
  return parts.join('');
}

export default function ({ rows, at, lens, measure, goal }) {
  const large = writeNode(at('large'), 10, largeDatabase());
  const busy = writeNode(at('busy'), rows, compacted(BALANCERS, PODS, 0));
  const taken = measure({
    'explain, a database of 100 MB': lens('10 differ', 'explain', large),
    'analyze, 5,000 load balancers': lens("OVN's database", 'analyze', busy),
    'analyze, the dump alone': lens('entries', 'analyze', path.join(busy, 'conntrack.txt')),
  });
  const [database, withBalancers, alone] = Object.values(taken);
  goal('a database of 100 MB, seconds of CPU', database.cpuSeconds, 5);
  goal('a database of 100 MB, megabytes', database.megabytes, 600);
  goal('with load balancers, times the CPU', withBalancers.cpuSeconds / alone.cpuSeconds, 3);
}
