// The files of a healthy gateway that forwards its port 8443 to a web server, for tests to change one of.
const lines = (...rows) =>
  rows
    .flat()
    .map((row) => `${row}\n`)
    .join('');

const link = (index, name, mac, prefix) =>
  lines(
    `${index}: ${name}: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP group default`,
    `    link/ether 02:00:00:00:${mac} brd ff:ff:ff:ff:ff:ff`,
    `    inet ${prefix} scope global ${name}`,
  );
const LOOPBACK = lines(
  '1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default',
  '    inet 127.0.0.1/8 scope host lo',
);

export const nat = (...rules) =>
  lines(
    '*nat',
    ['PREROUTING', 'INPUT', 'OUTPUT', 'POSTROUTING'].map((chain) => `:${chain} ACCEPT [0:0]`),
    rules,
    'COMMIT',
  );

export const filter = (rules, policy = 'ACCEPT') =>
  lines(
    '*filter',
    ':INPUT ACCEPT [0:0]',
    `:FORWARD ${policy} [0:0]`,
    ':OUTPUT ACCEPT [0:0]',
    rules,
    'COMMIT',
  );

export const sockets = (...rows) =>
  lines('State Recv-Q Send-Q Local Address:Port Peer Address:Port', rows);

export const gateway = {
  /** `forwarded` is the counter of the port forward. */
  rules: (rules, policy, forwarded) =>
    nat(
      `${forwarded === undefined ? '' : `[${forwarded}:0] `}-A PREROUTING -i wan0 -p tcp --dport 8443 -j DNAT --to-destination 10.0.2.5:443`,
    ) + filter(rules, policy),
  sysctls: (forwarding) =>
    lines(
      `net.ipv4.ip_forward = ${forwarding}`,
      ['all', 'wan0', 'lan0'].flatMap((name) => [
        `net.ipv4.conf.${name}.rp_filter = 1`,
        `net.ipv4.conf.${name}.route_localnet = 0`,
      ]),
    ),
};

export const NODES = {
  'gw/conntrack.txt': 'conntrack v1.4.7 (conntrack-tools): 0 flow entries have been shown.\n',
  'gw/ip-addr.txt':
    LOOPBACK +
    link(2, 'wan0', '01:01', '198.51.100.1/24') +
    link(3, 'lan0', '01:02', '10.0.2.1/24'),
  'gw/ip-route.txt': lines(
    'default via 198.51.100.254 dev wan0',
    '10.0.2.0/24 dev lan0 proto kernel scope link src 10.0.2.1',
    '198.51.100.0/24 dev wan0 proto kernel scope link src 198.51.100.1',
  ),
  'gw/ip-neigh.txt': '198.51.100.254 dev wan0 lladdr 02:00:00:00:03:01 REACHABLE\n',
  'gw/iptables-save.txt': gateway.rules([]),
  'gw/sysctl.txt': gateway.sysctls(1),
  'web/ip-addr.txt': LOOPBACK + link(2, 'eth0', '02:01', '10.0.2.5/24'),
  'web/ss.txt': sockets('LISTEN 0 128 *:443 *:*'),
};

/** The text of a cited line, of files that were written to `folder`. */
export const placeOf = (files, folder, { file, line }) =>
  files[file.slice(folder.length + 1)].split('\n')[line - 1];
