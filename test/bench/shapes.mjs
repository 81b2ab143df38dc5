// Ordinary inputs that can be large in some other way than by their number of entries.
// Each shape has its small size and some words of its diagnosis, and makes its files for any size.

const lines = (count, lineOf) => Array.from({ length: count }, (_, at) => lineOf(at)).join('');
const files = (count, fileOf) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => fileOf(at)));

const addresses = (net) => (number) =>
  `10.${net + (number >> 14)}.${(number >> 7) & 127}.${1 + (number & 127)}`;
const [client, service, backend, newBackend] = [16, 96, 160, 208].map(addresses);

const timeAt = (second) => new Date(Date.UTC(2026, 5, 1, 12, 0, second)).toISOString();
const capture = (host, second, text) =>
  `# conntrack-lens capture format=1 time=${timeAt(second)} host=${host} boot-id=${host}\n${text}`;

/** `head` is the protocol with its timeout and state. `server` answers for `dialled`. */
function entry(head, { from, port = 40_000, dialled, to = 443, server = dialled, zone }) {
  const isWaiting = head.endsWith('SYN_SENT');
  return [
    `${head} src=${from} dst=${dialled} sport=${port} dport=${to}`,
    isWaiting && '[UNREPLIED]',
    `src=${server} dst=${from} sport=${to} dport=${port}`,
    !isWaiting && '[ASSURED]',
    'mark=0',
    zone && `zone=${zone}`,
    'use=1\n',
  ]
    .filter(Boolean)
    .join(' ');
}

const OPEN = 'tcp      6 431990 ESTABLISHED';
const WAITING = 'tcp      6 100 SYN_SENT';
const STREAM = 'udp      17 119';

const toService = (head, at, services, more) =>
  entry(head, {
    from: client(at),
    dialled: service(at % services),
    server: backend(at % services),
    ...more,
  });

/** What the backend's next packet makes of a connection whose entry was flushed. */
const pickup = (at, zone) =>
  `tcp      6 298 ESTABLISHED src=${backend(0)} dst=${client(at)} sport=443 dport=40000 [UNREPLIED] ` +
  `src=${client(at)} dst=${backend(0)} sport=40000 dport=443 mark=0 zone=${zone} use=1\n`;

const ADDRESSES =
  '1: lo    inet 127.0.0.1/8 scope host lo\n2: eth0    inet 192.0.2.1/24 scope global eth0\n';
const ROUTES = 'default via 192.0.2.254 dev eth0\n192.0.2.0/24 dev eth0 scope link src 192.0.2.1\n';

const natRules = (services, target = backend) =>
  [
    '*nat\n',
    ...['PREROUTING', 'INPUT', 'OUTPUT', 'POSTROUTING'].map((name) => `:${name} ACCEPT [0:0]\n`),
    ':KUBE-SERVICES - [0:0]\n',
    lines(services, (at) => `:KUBE-SVC-${at} - [0:0]\n`),
    '-A PREROUTING -j KUBE-SERVICES\n-A OUTPUT -j KUBE-SERVICES\n',
    lines(
      services,
      (at) => `-A KUBE-SERVICES -d ${service(at)}/32 -p tcp -m tcp --dport 443 -j KUBE-SVC-${at}\n`,
    ),
    lines(
      services,
      (at) => `-A KUBE-SVC-${at} -p tcp -j DNAT --to-destination ${target(at)}:443\n`,
    ),
    'COMMIT\n',
  ].join('');

const node = (services, target) => ({
  'iptables-save.txt': natRules(services, target),
  'ip-addr.txt': ADDRESSES,
  'ip-route.txt': ROUTES,
});

const waiting = (count, services = count) => lines(count, (at) => toService(WAITING, at, services));

function event(at) {
  const stamp = `[${1_780_315_200 + Math.floor(at / 100)}.000000]\t`;
  const row = (head) => toService(head, at, 100).replace(' mark=0 use=1', '');
  const answer = at % 10 === 0 ? '' : `${stamp} [UPDATE] ${row(OPEN)}`;
  return `${stamp}    [NEW] ${row(WAITING)}${answer}`;
}

const socket = (at) => `SYN-SENT 0 1 ${client(at)}:40000 ${service(at % 100)}:443\n`;

const packet = (at) =>
  `12:00:00.${String(at).padStart(6, '0')} IP ${client(at >> 1)}.40000 > ${service((at >> 1) % 100)}.443: ` +
  'Flags [S], seq 7, win 64240, length 0\n';

const serviceRow = (at) =>
  `shop   svc-${at}   ClusterIP   ${service(at)}   <none>   443/TCP   9d\n`;
const endpointsRow = (at) => `shop   svc-${at}   ${newBackend(at)}:443   9d\n`;

export const SHAPES = {
  'flushed zones': {
    expected: 'whole table was probably flushed',
    size: 1000,
    make: (zones) => ({
      'before.txt': lines(zones * 8, (at) => toService(OPEN, at, 1, { zone: 1 + (at >> 3) })),
      'after.txt': lines(zones * 8, (at) => pickup(at, 1 + (at >> 3))),
    }),
  },
  'DNAT rules with no table': {
    expected: 'stale-backend (',
    size: 500,
    make: (ports) => ({
      'conntrack.txt': lines(ports * 5, (at) =>
        toService(STREAM, at, ports, { dialled: '192.0.2.1', to: 2000 + (at % ports) }),
      ),
      'ip-addr.txt': ADDRESSES,
      'rules.txt': lines(
        ports,
        (at) =>
          `-A DOCKER -p udp -m udp --dport ${2000 + at} -j DNAT --to-destination ${newBackend(at)}:53\n`,
      ),
    }),
  },
  'interfaces with an ip rule': {
    expected: 'No cause was found',
    size: 200,
    make: (count) => ({
      ...node(100),
      'conntrack.txt': lines(count * 10, (at) => toService(OPEN, at, 100)),
      'ip-addr.txt':
        ADDRESSES +
        lines(
          count,
          (at) => `${at + 3}: wg${at}    inet ${backend(at + 100)}/32 scope global wg${at}\n`,
        ),
      'ip-route.txt': ROUTES + lines(count, (at) => `default dev wg${at} table ${at + 1000}\n`),
      'ip-rule.txt': [
        '0:\tfrom all lookup local\n',
        lines(count, (at) => `${at + 10}:\tfrom ${client(at * 10)} lookup ${at + 1000}\n`),
        '32766:\tfrom all lookup main\n',
      ].join(''),
    }),
  },
  'logged deletions': {
    expected: 'flushed at 12:00:30',
    size: 3000,
    make: (count) => ({
      'before.txt': capture(
        'a',
        0,
        lines(count, (at) => toService(STREAM, at, count)),
      ),
      'after.txt': capture('a', 60, toService(OPEN, 0, 1)),
      'auth.log': lines(
        count,
        (at) =>
          `${timeAt(30)} a sudo[7]: ops : PWD=/ ; USER=root ; COMMAND=/usr/sbin/conntrack -D -d ${service(at)}\n`,
      ),
    }),
  },
  'nodes with the same rules': {
    expected: 'No cause was found',
    size: 10,
    mostMemory: 3,
    make(nodes) {
      const text = lines(500, (at) => toService(OPEN, at, 500)) + natRules(2000);
      return files(nodes, (at) => [`node${at}/capture.txt`, capture(`node${at}`, 0, text)]);
    },
  },
  'nodes with waiting connections': {
    expected: 'does not answer',
    size: 30,
    make: (nodes) =>
      files(nodes, (at) => {
        const table = lines(50, (row) => toService(row < 10 ? WAITING : OPEN, at * 50 + row, 50));
        const own = ADDRESSES.replace('192.0.2.1/24', `${newBackend(at)}/16`);
        return [`node${at}/capture.txt`, capture(`node${at}`, 0, table + natRules(50) + own)];
      }),
  },
  'dumps in a series': {
    expected: 'does not answer',
    size: 80,
    make: (dumps) =>
      files(dumps, (at) => {
        const table = lines(200, (row) => toService(row % 20 ? OPEN : WAITING, at * 20 + row, 20));
        return [`dump-${at}.txt`, capture('a', at * 10, table)];
      }),
  },
  'servers that do not answer': {
    expected: 'does not answer',
    size: 500,
    make: (servers) => ({ ...node(servers), 'conntrack.txt': waiting(servers * 4, servers) }),
  },
  'Services with a stale backend': {
    expected: 'for shop/svc-0',
    size: 300,
    make: (count) => ({
      ...node(count, newBackend),
      'conntrack.txt': waiting(count * 3, count),
      'services.txt': `NAMESPACE   NAME   TYPE   CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE\n${lines(count, serviceRow)}`,
      'endpoints.txt': `NAMESPACE   NAME   ENDPOINTS   AGE\n${lines(count, endpointsRow)}`,
    }),
  },
  events: {
    expected: 'does not answer',
    size: 5000,
    make: (count) => ({ 'events.txt': lines(count, event) }),
  },
  sockets: {
    expected: 'does not answer',
    size: 3000,
    make: (count) => ({
      ...node(100),
      'conntrack.txt': waiting(count / 2, 100),
      'ss.txt': `State Recv-Q Send-Q Local Address:Port Peer Address:Port\n${lines(count, socket)}`,
    }),
  },
  packets: {
    expected: 'does not answer',
    size: 3000,
    make: (count) => ({
      ...node(100),
      'conntrack.txt': waiting(count / 2, 100),
      'tcpdump.txt': lines(count, packet),
    }),
  },
  'members of an ipset': {
    expected: 'a rule in FORWARD drops',
    size: 5000,
    make: (count) => ({
      ...node(100),
      'conntrack.txt': waiting(count / 5, 100),
      'filter.txt':
        '*filter\n:INPUT ACCEPT [0:0]\n:FORWARD ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\n' +
        '-A FORWARD -m set --match-set blocked src -j DROP\nCOMMIT\n',
      'ipset.txt': `create blocked hash:ip family inet hashsize 1024 maxelem 1000000\n${lines(count, (at) => `add blocked ${client(at)}\n`)}`,
    }),
  },
};
