import { describe, expect, test } from 'vitest';
import { anonymizePiece } from '../../../src/core/context/kinds';
import { readMixed, withoutPlaces } from '../../support/context.mjs';
import { diagnosed } from '../../support/diagnose.mjs';

const ADDRESSES = `1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00
    inet 127.0.0.1/8 scope host lo
       valid_lft forever preferred_lft forever
2: enp0s31f6: <NO-CARRIER,BROADCAST,MULTICAST,UP> mtu 1400 qdisc fq_codel master br0 state DOWN group default qlen 1000
    link/ether 52:54:00:12:34:56 brd ff:ff:ff:ff:ff:ff
    inet 192.168.100.105/24 brd 192.168.100.255 scope global secondary dynamic noprefixroute enp0s31f6
       valid_lft 86000sec preferred_lft 86000sec
    inet6 2001:db8:1234:5678:9abc:def0:1234:5678/64 scope global temporary deprecated dynamic
       valid_lft 86000sec preferred_lft 0sec
`;
const BRIEF = `lo               UNKNOWN        127.0.0.1/8 ::1/128
eth0@if5         UP             192.168.100.105/24 2001:db8:1234:5678::5/64 fe80::5054:ff:fe12:3456/64
`;
const ROUTES = `default via 192.168.100.1 dev enp0s31f6 proto dhcp src 192.168.100.105 metric 100 linkdown
192.168.100.0/24 dev enp0s31f6 proto kernel scope link src 192.168.100.105 metric 100 mtu 1300
2001:db8:aaaa:bbbb::/64 via fe80::5054:ff:fe12:3456 dev enp0s31f6 table 100 proto static metric 1024 pref medium
`;
const STATISTICS = [0, 1]
  .map(
    (cpu) =>
      `cpu=${cpu}   \tfound=1234 invalid=56789 insert=0 insert_failed=12345 drop=12345 early_drop=0 error=17 search_restart=99123 (null)=7 (null)=0\n`,
  )
  .join('');
const NEIGHBOURS = `10.0.0.1 dev eth0 lladdr 52:54:00:aa:bb:cc REACHABLE
10.0.0.9 dev eth0  used 12/72/9 probes 6 FAILED
2001:db8:1234:5678:9abc:def0:1234:5678 dev enp0s31f6 lladdr 52:54:00:aa:bb:cd router STALE
`;
const LINKS = `3: br0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP mode DEFAULT group default
    link/ether 52:54:00:12:34:57 brd ff:ff:ff:ff:ff:ff promiscuity 0
    bridge forward_delay 1500 stp_state 0 nf_call_iptables 1 nf_call_ip6tables 0 nf_call_arptables 0
4: vx7: <BROADCAST,MULTICAST> mtu 1450 qdisc noop master br0 state DOWN mode DEFAULT group default
    link/ether 52:54:00:12:34:58 brd ff:ff:ff:ff:ff:ff promiscuity 1
    vxlan id 7 remote 172.20.0.2 local 172.20.0.1 srcport 0 0 dstport 4789 ttl auto
    bridge_slave state disabled priority 32 cost 100 hairpin off isolated on
`;

const byTerminal = (text, width) => text.replace(new RegExp(`(.{${width}})(?=.)`, 'g'), '$1\n');
const byMail = (text, width) =>
  text.replace(new RegExp(`(?=.{${width + 1}})(.{1,${width}}) `, 'g'), '$1\n');

describe('a wrapped output says what the whole one does', () => {
  const outputs = { ADDRESSES, BRIEF, ROUTES, STATISTICS, NEIGHBOURS };
  test.each(Object.entries(outputs))('%s', (_, text) => {
    const whole = withoutPlaces(readMixed(text).pieces);
    expect(whole).toHaveLength(1);
    for (let width = 72; width <= 120; width++) {
      for (const wrapped of [byTerminal(text, width), byMail(text, width)]) {
        const { pieces, problems } = readMixed(wrapped);
        expect({ wrapped, problems, pieces: withoutPlaces(pieces) }).toEqual({
          wrapped,
          problems: [],
          pieces: whole,
        });
      }
    }
  });

  test('what follows a long last line is no part of it', () => {
    const { kinds, network } = readMixed(`${BRIEF}default via 192.168.100.1 dev eth0\n`);
    expect(kinds).toEqual(['addresses', 'routes']);
    expect(readMixed(`${BRIEF}any idea?\n`).network.addresses).toEqual(network.addresses);
  });
});

test("a link's details are read where a paste has lost their indentation", () => {
  const { network, kinds } = readMixed(
    [
      '3: left@if2: <BROADCAST,UP,LOWER_UP> mtu 1500 qdisc noqueue master br0 state UP mode DEFAULT',
      'link/ether 02:00:00:00:00:01 brd ff:ff:ff:ff:ff:ff',
      'veth',
      'bridge_slave state blocking priority 32 isolated on locked off',
    ].join('\n'),
  );
  expect([kinds, network.link('left').port]).toMatchObject([
    ['links'],
    { isForwarding: false, isIsolated: true },
  ]);
});

test('the columns that an old conntrack cannot name are the newest counters', () => {
  expect(readMixed(STATISTICS).counters.sum('clash_resolve').value).toBe(14);
});

test('ip addr and ip -d link together describe an interface', () => {
  const { network, kinds } = readMixed(LINKS + ADDRESSES);
  expect(kinds).toEqual(['links', 'addresses']);
  expect(network.link('enp0s31f6')).toMatchObject({
    isUp: true,
    hasCarrier: false,
    mtu: 1400,
    master: 'br0',
  });
  expect(network.link('br0').bridge.calls).toEqual({ 4: true, 6: false });
  expect(network.link('vx7')).toMatchObject({
    isUp: false,
    tunnel: { kind: 'vxlan', id: 7, remote: '172.20.0.2', port: 4789 },
  });
  expect(readMixed(LINKS).network.addressesOf('br0')).toBeUndefined();
});

test('neighbours are found by address and interface', () => {
  const { network } = readMixed(NEIGHBOURS);
  expect(network.neighbour('10.0.0.9', 'eth0')).toMatchObject({
    state: 'FAILED',
    location: { line: 2 },
  });
  expect(network.neighbour('10.0.0.9', 'eth1')).toBeUndefined();
});

const SETTINGS = `net.ipv4.ip_forward = 1
net.ipv4.conf.uplink/100.rp_filter = 2
/proc/sys/net/ipv6/conf/all/forwarding:0
$ cat /proc/sys/net/bridge/bridge-nf-call-iptables
1
`;

test('the sysctls that steer packets are read in each form', () => {
  const { counters } = readMixed(SETTINGS);
  const asked = [
    ['ipv4.ip_forward'],
    ['ipv4.rp_filter', 'uplink.100'],
    ['ipv6.forwarding', 'all'],
    ['bridge.bridge-nf-call-iptables'],
  ];
  expect(asked.map((key) => counters.setting(...key).value)).toEqual([1, 2, 0, 1]);
});

test('a counter that nstat leaves out is at 0, unless the output was filtered', () => {
  const valuesIn = (text) =>
    readMixed(text)
      .counters.stackReadings('TcpExtListenDrops')
      .map(({ value }) => value);
  expect(valuesIn('#kernel\nIpInReceives  16  0.0\n#kernel\nTcpExtListenDrops  5  0.0\n')).toEqual([
    0, 5,
  ]);
  expect(valuesIn('$ nstat -a IpInReceives\n#kernel\nIpInReceives  16  0.0\n')).toEqual([]);
  expect(valuesIn('TcpExt: SyncookiesSent ListenOverflows ListenDrops\nTcpExt: 0 3 4\n')).toEqual([
    4,
  ]);
});

const SOCKETS = `State    Recv-Q Send-Q Local Address:Port Peer Address:Port Process
LISTEN   6      5            0.0.0.0:80        0.0.0.0:*
LISTEN   0      128             [::]:80           [::]:*
LISTEN   0      128         *%uplink:81              *:*
SYN-SENT 0      1           10.0.0.5:40000    10.0.0.9:443  timer:(on,3.2sec,4)
ESTAB    0      4000        10.0.0.5:40001    10.0.0.9:443
\t cubic rto:6528 backoff:5 mss:1448 pmtu:1500 rcvmss:536 cwnd:1 lastack:11176 retrans:1/7
`;

test('sockets have their queues, retries and bindings', () => {
  const { sockets } = readMixed(SOCKETS);
  expect(sockets.listenersOn(6, 80)).toMatchObject([
    { family: 4, receiveQueue: 6, backlog: 5 },
    { family: 6 },
  ]);
  expect(sockets.listenersOn(6, 81)).toMatchObject([{ family: undefined, device: 'uplink' }]);
  expect(sockets.list.slice(-2)).toMatchObject([
    { retries: 4 },
    { retries: 5, mss: 1448, pathMtu: 1500, lastAckMs: 11176 },
  ]);
});

test.each([
  ['', true],
  ['$ ss -tan\n', true],
  ['$ ss -tan | grep 80\n', false],
  ['$ ss -tan sport = :80\n', false],
  ['$ ss -4tan\n', false],
])('under %j, every listener is listed: %s', (prompt, isWhole) => {
  const { sockets } = readMixed(prompt + SOCKETS);
  expect([sockets.listsListeners(6), sockets.listsListeners(17)]).toEqual([isWhole, false]);
});

test('anonymising leaves no address, interface or file name', () => {
  const hide = () => 'hidden';
  const masks = { address: hide, prefix: hide, name: hide, host: hide, file: hide };
  const { pieces } = readMixed(
    `${LINKS}${NEIGHBOURS}${SETTINGS}${SOCKETS}#kernel\nIpInReceives 1 0.0\n`,
  );
  const text = JSON.stringify(pieces.map((piece) => anonymizePiece(piece, masks)));
  expect(text).not.toMatch(/52:54|172\.20|10\.0\.0|2001:|uplink|br0|vx7|eth0|paste/);
});

test('a sosreport brings its links, neighbours and counters', async () => {
  const folder = 'sosreport-gw/sos_commands';
  const { diagnosis } = await diagnosed({
    [`${folder}/conntrack/conntrack_-L_-o_extended`]:
      'ipv4 2 udp 17 9 src=10.0.0.2 dst=10.0.0.1 sport=9 dport=7 src=10.0.0.1 dst=10.0.0.2 sport=7 dport=9 mark=0 use=1\n',
    [`${folder}/networking/ip_-s_-d_link`]: LINKS,
    [`${folder}/networking/ip_-s_-s_neigh_show`]: NEIGHBOURS,
    [`${folder}/networking/nstat_-zas`]: '#kernel\nIpInReceives  16  0.0\n',
  });
  const [{ pieces }] = diagnosis.investigation.snapshots;
  expect(pieces.map(({ kind }) => kind).sort()).toEqual(['counters', 'links', 'neighbours']);
});
