// Forms that the tools print, and what the model keeps of them.
import { describe, expect, test } from 'vitest';
import { counterRise } from '../../../../src/core/context/rules/counter-rise';
import { readMixed, withoutPlaces } from '../../../support/context.mjs';
import { line } from '../../../support/core.mjs';
import { explained, lineOf, nftTable, ROUTER, saved } from '../../../support/rules.mjs';

const SENT = { client: '203.0.113.9:40000', dialled: '198.51.100.2:80', server: '10.1.0.20:80' };
const DNAT = 'dnat to 10.1.0.20';
const COUNTER = 'counter packets 3 bytes 87';
const under = (rules, entry = SENT, more = {}) =>
  explained(line(entry), { rules, ...ROUTER, ...more });
const ruleset = (table) => `$ nft list ruleset\n${nftTable(table)}`;
const ruleSetOf = (rules) => under(rules).snapshot.context.rules;

function columns(rows, policy = '0') {
  const chain = (name, own = []) => [
    `Chain ${name} (policy ACCEPT ${policy} packets, 0 bytes)`,
    ' pkts bytes target     prot opt in     out     source               destination',
    ...own,
    '',
  ];
  return [chain('PREROUTING', rows), chain('INPUT'), chain('OUTPUT'), chain('POSTROUTING')]
    .flat()
    .join('\n');
}

describe('nft', () => {
  test.each([
    'update @seen { ip saddr . tcp dport timeout 1m : ip daddr }',
    'counter name ip saddr map { 10.0.0.1 : "a" }',
    'ct helper set ip saddr map @helpers',
    'ct event set new,destroy',
    'meter flood size 65535 { ip saddr & 255.255.255.0 limit rate 1/second } log',
    'tcp flags & (syn | ack) == { syn | ack, ack } counter',
    'ipsec in reqid 7 last used never',
    'ip saddr . @nh,32,32 { 10.0.0.1 . 0x14 } log prefix "x"',
    'dup to 10.1.0.9 device "lan"',
    'tcp dport 1 tproxy ip to 127.0.0.1:symhash mod 2 map { 0 : 23, 1 : 42 }',
    'tcp dport vmap { 25:accept, 28: accept }',
    'ip6 saddr vmap { fd00::1: accept, fd00:: : accept } ip6 daddr fd00:: accept',
    'iif 90000 dnat to 10.1.0.21',
    `# limit: avg 1/sec burst 5 ${COUNTER} # LOG level warn`,
    `xt match "limit" ${COUNTER} xt target "NFLOG"`,
  ])('"%s" is no problem, and changes no translation', (rule) => {
    expect(under(ruleset({ prerouting: [rule, DNAT] }))).toMatchObject({
      verdicts: ['agrees'],
      problems: [],
    });
  });

  test('a match that is not understood does no more than the rest of its rule', () => {
    expect(under(ruleset({ prerouting: ['quic version 1 counter log', DNAT] }))).toMatchObject({
      verdicts: ['agrees'],
      problems: [{ code: 'unknown-rule-syntax' }],
    });
  });

  test.each([
    [
      [
        'iifname "wan" jump {',
        '\ttcp dport 80 goto {',
        `\t\t${DNAT}`,
        '\t}',
        '}',
        'dnat to 10.1.0.21',
      ],
    ],
    [['dnat to 10.1.0.20:tcp dport map { 80 : 80, 81 : 8081 }']],
    [['dnat ip to tcp dport map { 79 - 81 : 10.1.0.20 . 80 - 90 }']],
    [[`ip saddr & 255.0.0.255 == 203.0.0.9 ${DNAT}`, 'dnat to 10.1.0.21']],
    [
      [
        `# match-set office src # recent: SET name: a side: source mask: 255.255.255.255 ${COUNTER} ${DNAT}`,
      ],
    ],
  ])('%j is followed', (prerouting) => {
    const sets = 'create office hash:net\nadd office 203.0.113.0/24\n';
    const verdictFor = (server) => under(ruleset({ prerouting }), { ...SENT, server }, { sets });
    expect(verdictFor(SENT.server)).toMatchObject({ verdicts: ['agrees'], problems: [] });
    expect(verdictFor('10.1.0.21:80').verdicts).toEqual(['differs']);
  });

  test('a redirect takes its port from a map', () => {
    const rules = ruleset({ prerouting: ['redirect to :tcp dport map { 80 : 8080, 443 : 8443 }'] });
    const verdicts = [8080, 8443].flatMap(
      (port) => under(rules, { ...SENT, server: `198.51.100.2:${port}` }).verdicts,
    );
    expect(verdicts).toEqual(['agrees', 'differs']);
  });

  test('the end of an IPv6 address is compared', () => {
    const rules = ruleset({
      family: 'inet',
      prerouting: ['ip6 daddr & ::ffff == ::2 dnat ip6 to fd00::3'],
    });
    const row = (host) =>
      `udp 17 29 src=fd00::1 dst=fd01::${host} sport=${host} dport=2 src=fd00::3 dst=fd00::1 sport=2 dport=${host}\n`;
    const addresses = 'lo UNKNOWN ::1/128\nwan UP fd01::9/64\n';
    expect(explained(row(2) + row(4), { rules, addresses }).verdicts).toEqual([
      'agrees',
      'differs',
    ]);
  });

  test('long names, elements and maps read the same wherever a terminal wraps them', () => {
    const name = (host) =>
      `endpoint-7QHWXK2M-a-rather-long-namespace/its-service/tcp/http__10.1.0.${host}/80`;
    const hosts = [20, 21, 22, 23, 24, 25];
    const blocks = [
      '\tmap services {',
      '\t\ttype ipv4_addr . inet_proto . inet_service . ipv4_addr . inet_proto : verdict',
      `\t\telements = { 198.51.100.7 . tcp . 80 . 203.0.113.9 . tcp : goto ${name(21)},`,
      '\t\t\t     198.51.100.2 . tcp . 80 . 203.0.113.9 . tcp comment "the web" : goto spread }',
      '\t}',
      '\tchain spread {',
      `\t\tnumgen random mod 6 vmap { ${hosts.map((host, at) => `${at} : goto ${name(host)}`).join(', ')} }`,
      '\t}',
      ...hosts.flatMap((host) => [`\tchain ${name(host)} {`, `\t\tdnat to 10.1.0.${host}`, '\t}']),
      '',
    ].join('\n');
    const rules = ruleset({
      blocks,
      prerouting: ['ip daddr . meta l4proto . th dport . ip saddr . meta l4proto vmap @services'],
    });
    for (let width = 60; width <= 120; width++) {
      const text = rules.replaceAll(new RegExp(`.{${width}}(?=.)`, 'g'), '$&\n');
      const { verdicts, problems } = under(text);
      expect({ verdicts, problems }, text).toEqual({ verdicts: ['agrees'], problems: [] });
    }
  });

  test('chains on devices and bridges are kept apart from those of routed packets', () => {
    const chain = (attachment) =>
      `\tchain c {\n\t\ttype filter hook ${attachment}; policy drop;\n\t}\n`;
    const rules = `table netdev n {\n${chain('ingress devices = { lan, wan } priority -500')}}\ntable bridge b {\n${chain('forward priority filter')}}\n`;
    expect(ruleSetOf(rules)).toMatchObject({
      tables: [],
      linkTables: [
        {
          layer: 'netdev',
          chains: [
            { onDevices: { hook: 'ingress', devices: ['lan', 'wan'], policy: 'drop', line: 3 } },
          ],
        },
        { layer: 'bridge', chains: [{ base: { hook: 'forward', priority: -200 } }] },
      ],
    });
  });

  test('a helper is known by its type', () => {
    const blocks = '\tct helper files {\n\t\ttype "ftp" protocol tcp\n\t}\n';
    const [{ chains }] = ruleSetOf(
      ruleset({ blocks, prerouting: ['ct helper set "files"'] }),
    ).tables;
    expect(chains[0].rules[0].steps).toEqual([{ kind: 'helper', name: 'ftp' }]);
  });
});

test.each([
  ['anywhere !loopback/8 tcp dpt:http', 'agrees'],
  ['anywhere localhost tcp dpt:http', 'differs'],
  ['203.0.0.9/255.0.0.255 anywhere', 'agrees'],
  ['203.0.0.8/255.0.0.255 anywhere', 'differs'],
  ['office.example.net anywhere', 'unknown'],
  ['anywhere anywhere tcp dpt:zabbix-agent', 'unknown'],
])('iptables -vL with "%s" %s', (cells, verdict) => {
  const rules = columns([`    0     0 DNAT       tcp  --  any    any     ${cells} to:10.1.0.20`]);
  expect(under(rules)).toMatchObject({ verdicts: [verdict], problems: [] });
});

describe('counters between two listings', () => {
  const rise = (before, after, words) =>
    counterRise(ruleSetOf(before), ruleSetOf(after), { file: 'rules', line: lineOf(after, words) });
  const drop = (packets, port) => `[${packets}:0] -A FORWARD -p tcp -m tcp --dport ${port} -j DROP`;

  test('follow a rule that has moved, and not one that is new or was zeroed', () => {
    const before = saved({ filter: [drop(5, 22), drop(9, 23)] });
    const after = saved({ filter: [drop(1, 21), drop(12, 22), drop(2, 23)] }).replace(
      'FORWARD ACCEPT [0',
      'FORWARD ACCEPT [4',
    );
    expect(
      ['dport 21', 'dport 22', 'dport 23', ':FORWARD'].map((words) => rise(before, after, words)),
    ).toEqual([undefined, { least: 7, most: 7 }, undefined, { least: 4, most: 4 }]);
  });

  test('leave a range where iptables -L rounds them', () => {
    expect(rise(columns([], '120K'), columns([], '123K'), 'PREROUTING')).toEqual({
      least: 2000,
      most: 4000,
    });
  });

  test('of nft count only where every match comes before them', () => {
    const listing = (packets) =>
      ruleset({
        prerouting: [
          `counter packets ${packets} bytes 0 tcp dport 22 drop`,
          `tcp dport 23 counter packets ${packets} bytes 0 drop`,
        ],
      });
    expect(['dport 22', 'dport 23'].map((words) => rise(listing(1), listing(3), words))).toEqual([
      undefined,
      { least: 2, most: 2 },
    ]);
  });
});

describe('iptables -L that a terminal wrapped', () => {
  const HEADING = ' pkts bytes target     prot opt in     out     source               destination';
  const LISTING = [
    '# iptables -t nat -nvL',
    'Chain PREROUTING (policy ACCEPT 0 packets, 0 bytes)',
    HEADING,
    '    0     0 RETURN     0    --  docker0 *       0.0.0.0/0            0.0.0.0/0           ',
    '    0     0 DNAT       6    --  !docker0 *       0.0.0.0/0            0.0.0.0/0            tcp dpt:8443 /* the web server of the shop, which is rather long */ to:172.17.0.25:4443',
    '    0     0 DNAT       17   --  !docker0 *       192.168.100.0/24     0.0.0.0/0            udp dpt:5140 to:172.17.0.25:5141',
    '',
  ].join('\n');
  function read(text) {
    const { rules, problems } = readMixed(text);
    return { tables: withoutPlaces(rules.tables), problems };
  }

  test('gives the same rules at any width', () => {
    const whole = read(LISTING);
    expect([whole.tables[0].chains[0].rules.length, whole.problems]).toEqual([3, []]);
    for (let width = 60; width <= 180; width += 4)
      expect(read(LISTING.replace(new RegExp(`.{${width}}(?=.)`, 'g'), '$&\n'))).toEqual(whole);
  });

  test('takes no prose below its last row', () => {
    expect(read(`${LISTING}and that is all of them\n`)).toEqual(read(LISTING));
  });
});
