// For each check, the smallest input with its fault, and a healthy one that looks like it.
import { line, lines } from '../../support/core.mjs';
import {
  BACKEND,
  BYSTANDERS,
  capture,
  many,
  PICKED_UP,
  STALLED,
  TRANSLATED,
  WAITING,
} from '../../support/findings.mjs';
import {
  BY_PROGRAM,
  captureAt,
  direct,
  eventsAt,
  toVip,
  turnedRound,
} from '../../support/flows.mjs';
import { clusterTable } from '../../support/nat-stage.mjs';
import { ROUTER, saved } from '../../support/rules.mjs';
import { filter, gateway, NODES, sockets } from '../../support/small-network.mjs';

const onRouter = (dump, files = {}) => ({ 'conntrack.txt': dump, ...ROUTER, ...files });
const natRules = (...nat) => ({ rules: saved({ mangle: [], nat }) });
const dbAt = (backend) =>
  natRules(`-A PREROUTING -d 10.96.0.5/32 -j DNAT --to-destination ${backend}`);
const TO_DB = { client: '10.1.0.7:4000', dialled: '10.96.0.5:5432', server: '172.17.0.8:5432' };
const OUTBOUND = { client: '10.1.0.7:4000', dialled: '203.0.113.9:443' };
const DATAGRAM = { protocol: 'udp', timeout: 29, unreplied: true };
const masqueraded = (address, first, more) =>
  toVip(4, (n) => ({ server: undefined, seenAs: `${address}:${first + n}`, ...more }));
const counters = (failed) => `cpu=0 found=0 invalid=0 insert_failed=${failed} drop=${failed}\n`;
const sizes = (count) =>
  `net.netfilter.nf_conntrack_count = ${count}\nnet.netfilter.nf_conntrack_max = 1000\n`;

/** A pair of inputs that differ only in what `make` is given. */
const differing = (make, fault, lookAlike) => ({ fault: make(fault), lookAlike: make(lookAlike) });

const IN_OVN = line({ ...OUTBOUND, zone: 64000 });

/** Connections through the small network's port forward. */
const forwarded = (fields) =>
  lines(4, (n) => ({
    client: `203.0.113.7:${5000 + n}`,
    dialled: '198.51.100.1:8443',
    server: '10.0.2.5:443',
    ...fields,
  }));

function gatewayAt(moment, second, fields, invalid) {
  const files = {
    ...NODES,
    'gw/date.txt': `2026-03-04T10:00:${second}Z\n`,
    'gw/conntrack.txt': forwarded(fields),
    'gw/conntrack-S.txt': `cpu=0 found=0 invalid=${invalid} insert=0 insert_failed=0 drop=0 early_drop=0 error=0\n`,
    'gw/iptables-save.txt': gateway.rules([]),
  };
  const own = Object.entries(files).filter(([file]) => file.startsWith('gw/'));
  return Object.fromEntries(own.map(([file, text]) => [file.replace('/', `/${moment}/`), text]));
}

const ONLY_RELATED = filter(
  ['-A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT'],
  'DROP',
);

export const EXAMPLES = {
  'acl-blocked': differing(
    (zone) =>
      IN_OVN +
      line({ ...TO_DB, server: undefined, timeout: 250, zone }).replace('mark=0', 'mark=1'),
    22,
    64000,
  ),
  'asymmetric-route': differing(
    (socket) => ({
      'fw/conntrack.txt': many(2, WAITING),
      'server/ss.txt': [0, 1]
        .map((n) => `tcp ${socket} 0 0 10.0.0.2:6443 10.1.0.${n}:${20000 + n}\n`)
        .join(''),
    }),
    'SYN-RECV',
    'ESTAB',
  ),
  'entry-lost': differing(
    (state) =>
      eventsAt(1, 'DESTROY', toVip(2, { state }), BY_PROGRAM) + eventsAt(2, 'NEW', turnedRound(2)),
    'ESTABLISHED',
    'TIME_WAIT',
  ),
  failover: differing(
    (fields) => ({
      'gw1/ct.txt': masqueraded('192.0.2.1', 7000),
      'gw2/ct.txt': masqueraded(fields ? '192.0.2.2' : '192.0.2.1', 7000, fields),
    }),
    PICKED_UP,
    undefined,
  ),
  flush: differing(
    (later) => ({
      '1.txt': captureAt(0, toVip(9) + direct(3)),
      '2.txt': captureAt(30, later + direct(3)),
    }),
    turnedRound(6),
    toVip(9),
  ),
  hairpin: differing(
    (fields) =>
      onRouter(line({ ...TO_DB, dialled: '198.51.100.2:443', server: '10.1.0.20:443', ...fields })),
    WAITING,
    {},
  ),
  'helper-missing': differing(
    (raw) => ({
      ...NODES,
      'gw/conntrack.txt': line({ client: '203.0.113.7:4000', dialled: '10.0.2.5:21' }),
      'gw/iptables-save.txt': `*raw\n:PREROUTING ACCEPT [0:0]\n${raw}COMMIT\n${ONLY_RELATED}`,
      'laptop/ss.txt': sockets(
        ...[5000, 5001].map((port) => `SYN-SENT 0 1 203.0.113.7:${port} 10.0.2.5:30001`),
      ),
    }),
    '',
    '-A PREROUTING -p tcp --dport 21 -j CT --helper ftp\n',
  ),
  'idle-timeout': differing(
    (later) => ({
      '1.txt': captureAt(0, masqueraded('192.0.2.1', 7000, { timeout: 20 })),
      '2.txt': captureAt(30, `net.netfilter.nf_conntrack_tcp_timeout_established = 60\n${later}`),
    }),
    masqueraded('192.0.2.1', 9000, { unreplied: true, timeout: 59 }),
    masqueraded('192.0.2.1', 7000, { timeout: 50 }),
  ),
  'insert-failed': differing(
    (later) => `$ conntrack -S\n${counters(7)}$ conntrack -S\n${counters(later)}`,
    90,
    7,
  ),
  'invalid-resets': differing(
    (invalid) => ({
      ...gatewayAt('before', 10, {}, 0),
      ...gatewayAt('after', 20, { state: 'CLOSE', timeout: 8 }, invalid),
    }),
    8,
    0,
  ),
  leak: differing(
    (counts) =>
      Object.fromEntries(
        counts.map((count, step) => [
          `${step}.txt`,
          captureAt(10 * step, direct(count, { state: 'CLOSE_WAIT', timeout: 3599 - 10 * step })),
        ]),
      ),
    [2, 4, 7],
    [7, 7, 7],
  ),
  'lost-in-path': differing(
    (far) => ({
      'a.txt': capture('node-a', many(2, { ...TRANSLATED, ...WAITING }) + BYSTANDERS),
      'b.txt': capture('node-b', many(2, { dialled: BACKEND, ...far }) + BYSTANDERS),
    }),
    { state: 'SYN_RECV', timeout: 55 },
    WAITING,
  ),
  'midstream-pickup': differing((count) => many(count, PICKED_UP) + many(20, {}, 100), 9, 1),
  'nat-missing': differing(
    (server) => onRouter(line({ ...TO_DB, ...DATAGRAM, server }), dbAt('172.17.0.8')),
    TO_DB.dialled,
    TO_DB.server,
  ),
  'no-reply': differing((timeout) => many(3, { ...TRANSLATED, ...WAITING, timeout }), 110, 119),
  'not-accepted': differing(
    (queued) => ({
      ...NODES,
      'gw/conntrack.txt': forwarded(WAITING),
      'web/ss.txt': sockets(`LISTEN ${queued} 5 *:443 *:*`),
    }),
    6,
    5,
  ),
  refused: differing(
    (flags) =>
      [1, 2, 3]
        .flatMap((n) => [
          `IP 10.1.0.7.400${n} > 10.2.0.9.80: Flags [S], seq ${n}, win 512, length 0`,
          `IP 10.2.0.9.80 > 10.1.0.7.400${n}: Flags [${flags}], seq 0, ack ${n + 1}, win 0, length 0`,
        ])
        .join('\n'),
    'R.',
    'S.',
  ),
  'port-clash': differing(
    (holder) =>
      line({ ...OUTBOUND, ...DATAGRAM, seenAs: '198.51.100.2:1025' }) +
      line({ ...DATAGRAM, ...holder }),
    { client: OUTBOUND.dialled, dialled: '198.51.100.2:4000' },
    { client: OUTBOUND.dialled, dialled: '198.51.100.2:4001' },
  ),
  'rules-behind': differing(
    (endpoint) =>
      onRouter(line({ ...TO_DB, ...WAITING }), {
        ...dbAt('172.17.0.8'),
        objects: clusterTable([endpoint]),
      }),
    '172.17.0.9',
    '172.17.0.8',
  ),
  'snat-exhaustion': differing(
    (ports) =>
      onRouter(
        lines(20, (n) => ({
          ...OUTBOUND,
          client: `10.1.0.7:${40000 + n}`,
          seenAs: `198.51.100.2:${5000 + n}`,
        })),
        natRules(`-A POSTROUTING -p tcp -j MASQUERADE --to-ports ${ports}`),
      ),
    '5000-5019',
    '5000-5099',
  ),
  'stale-backend': differing(
    (timeout) => onRouter(line({ ...TO_DB, timeout }) + BYSTANDERS, dbAt('172.17.0.9')),
    288,
    299,
  ),
  'stale-snat': differing(
    (seenAs) =>
      onRouter(
        line({ ...OUTBOUND, ...STALLED, seenAs }) +
          line({ client: '10.1.0.8:1', dialled: '10.1.0.1:22' }),
        natRules('-A POSTROUTING -o wan -j MASQUERADE'),
      ),
    '192.0.2.77:4000',
    '198.51.100.2:4000',
  ),
  stalled: differing((timeout) => many(3, { timeout }) + BYSTANDERS, 288, 299),
  'stray-reply': differing(
    (port) =>
      line({ ...DATAGRAM, client: '10.1.0.7:4000', dialled: '10.2.0.9:161' }) +
      line({ ...DATAGRAM, client: `10.3.0.9:${port}`, dialled: '10.1.0.7:4000' }),
    161,
    162,
  ),
  'sync-mismatch': differing(
    (address) => ({
      'a.txt': capture('fw-a', masqueraded('192.0.2.1', 7000)),
      'b.txt': capture('fw-b', masqueraded(address, 7000)),
    }),
    '1.2.0.192',
    '192.0.2.1',
  ),
  'table-full': differing(sizes, 950, 500),
  'table-hog': differing(
    (fields) =>
      lines(1000, (n) => ({
        client: `10.1.${n >> 8}.${n & 255}:4000`,
        dialled: `10.2.${n >> 8}.${n & 255}:80`,
        ...fields,
      })),
    { dialled: '10.2.0.1:80' },
    {},
  ),
  'tunnel-tracked': differing(
    (port) => many(120, { ...DATAGRAM, dialled: `10.0.0.9:${port}` }),
    4789,
    514,
  ),
  'zone-limit': differing(
    (count) => ({ 'conntrack.txt': IN_OVN, limits: `zone=24,limit=10,count=${count}\n` }),
    10,
    9,
  ),
  'zone-mismatch': differing(
    (client) =>
      line({ ...DATAGRAM, client: '10.1.0.7:4000', dialled: '10.2.0.9:161', zone: 1 }) +
      line({ ...DATAGRAM, client, dialled: '10.1.0.7:4000', zone: 2 }),
    '10.2.0.9:161',
    '10.2.0.9:162',
  ),
};
