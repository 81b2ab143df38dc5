import { describe, expect, test } from 'vitest';
import { explain } from '../../../src/api/library';
import { evaluatorOf } from '../../../src/core/explain/evaluator';
import { line, lines } from '../../support/core.mjs';
import { incidentFiles } from '../../support/incidents.mjs';
import { explained, lineOf, nftTable, ROUTER, saved } from '../../support/rules.mjs';

const INBOUND = { client: '203.0.113.9:40000', dialled: '198.51.100.2:80' };
const OUTBOUND = { client: '10.1.0.7:4000', dialled: '203.0.113.9:443' };
const TO_20 = '-j DNAT --to-destination 10.1.0.20';
const TO_21 = '-j DNAT --to-destination 10.1.0.21';
const sentTo = (host) => ({ ...INBOUND, server: `10.1.0.${host}:80` });
const nat = (...rules) => saved({ mangle: [], nat: rules });
const under = (rules, entry, network = ROUTER) => explained(line(entry), { rules, ...network });
const verdictsOf = (rules, ...entries) => entries.map((entry) => under(rules, entry).verdicts[0]);

describe('choices', () => {
  test('a random choice agrees with each of its backends, and no other', () => {
    const rules = nat(
      `-A PREROUTING -m statistic --mode random --probability 0.5 ${TO_20}`,
      `-A PREROUTING ${TO_21}`,
    );
    expect(verdictsOf(rules, sentTo(20), sentTo(21), sentTo(22), INBOUND)).toEqual([
      'agrees',
      'agrees',
      'differs',
      'differs',
    ]);
  });

  test('an unknown match is followed both ways', () => {
    const rules = nat(
      `-A PREROUTING -m set --match-set office src ${TO_20}`,
      `-A PREROUTING ${TO_21}`,
    );
    expect(verdictsOf(rules, sentTo(20), sentTo(21), sentTo(22))).toEqual([
      'unknown',
      'unknown',
      'differs',
    ]);
    expect(under(rules, sentTo(20)).entries[0].unknown).toBe('the contents of the ipset office');
  });

  test('it does not matter where both ways end alike', () => {
    const rules = nat(
      `-A PREROUTING -m set --match-set office src ${TO_20}`,
      `-A PREROUTING ${TO_20}`,
    );
    expect(verdictsOf(rules, sentTo(20))).toEqual(['agrees']);
  });

  test('a hash is not computed', () => {
    const rules = nftTable({
      prerouting: [
        'dnat to jhash ip saddr . tcp sport mod 2 seed 0x1 map { 0 : 10.1.0.20, 1 : 10.1.0.21 }:80',
      ],
    });
    expect(verdictsOf(rules, sentTo(20), sentTo(22))).toEqual(['unknown', 'differs']);
  });

  test('chains of one priority may run in either order', () => {
    const table = (name, host) =>
      nftTable({ prerouting: [`dnat to 10.1.0.${host}`] }).replace(
        'table ip t',
        `table ip ${name}`,
      );
    expect(verdictsOf(table('a', 20) + table('b', 21), sentTo(20), sentTo(21))).toEqual([
      'unknown',
      'unknown',
    ]);
    expect(
      verdictsOf(
        table('a', 20) + table('b', 21).replace('dstnat', 'dstnat - 1'),
        sentTo(20),
        sentTo(21),
      ),
    ).toEqual(['differs', 'agrees']);
  });

  test('a DNAT that changes nothing does not count as one', () => {
    const rules = nat(
      '-A PREROUTING -j DNAT --to-destination 203.0.113.9',
      '-A POSTROUTING -m conntrack --ctstate DNAT -j MASQUERADE',
    );
    const redirected = { ...OUTBOUND, dialled: '203.0.113.8:443', server: OUTBOUND.dialled };
    expect(verdictsOf(rules, OUTBOUND, redirected)).toEqual(['agrees', 'differs']);
  });

  test('a range of addresses gives any of them', () => {
    const rules = nat('-A PREROUTING -j DNAT --to-destination 10.1.0.20-10.1.0.22');
    expect(verdictsOf(rules, sentTo(21), sentTo(23))).toEqual(['agrees', 'differs']);
  });
});

describe('what is not known of the node', () => {
  const masquerade = nat('-A POSTROUTING -o wan -j MASQUERADE');
  const masqueraded = { ...OUTBOUND, seenAs: '198.51.100.2:4000' };

  test('is named, with the command that settles it', () => {
    expect(under(masquerade, masqueraded, {}).entries).toMatchObject([
      { verdict: 'unknown', needs: 'ip addr' },
    ]);
    expect(under(masquerade, masqueraded, { addresses: ROUTER.addresses }).entries).toMatchObject([
      { verdict: 'unknown', needs: 'ip route' },
    ]);
    expect(verdictsOf(masquerade, masqueraded)).toEqual(['agrees']);
  });

  test('a packet from the Internet may come in on the uplink that has no default route', () => {
    const network = {
      addresses: `${ROUTER.addresses}wan2 UP 192.0.2.2/24\n`,
      routes: ROUTER.routes,
    };
    const entry = { ...sentTo(20), dialled: '192.0.2.2:80' };
    expect(under(nat(`-A PREROUTING -i wan2 ${TO_20}`), entry, network).verdicts).toEqual([
      'unknown',
    ]);
  });

  test('marks may choose the route where ip rule was not collected', () => {
    const rules = saved({
      mangle: ['-A PREROUTING -j MARK --set-xmark 0x1/0x1'],
      nat: ['-A POSTROUTING -o wan2 -j SNAT --to-source 192.0.2.2'],
    });
    expect(under(rules, { ...OUTBOUND, seenAs: '192.0.2.2:4000' }).entries).toMatchObject([
      { verdict: 'unknown', needs: 'ip rule' },
    ]);
  });

  test("the node's own socket may have a mark", () => {
    const rules = nat('-A OUTPUT -p tcp -m mark ! --mark 0x539/0xfff -j REDIRECT --to-ports 15001');
    const own = { client: '10.1.0.1:4000', dialled: '10.1.0.7:80' };
    expect(verdictsOf(rules, { ...own, server: '127.0.0.1:15001' }, own)).toEqual([
      'agrees',
      'unknown',
    ]);
  });
});

describe('NAT that is not the work of rules', () => {
  const rules = nat(`-A PREROUTING -p tcp -m tcp --dport 21 ${TO_20}`);

  test("OVS's zones get no verdict", () => {
    expect(verdictsOf(rules, { ...sentTo(21), zone: 7 }, sentTo(21))).toEqual([
      undefined,
      'differs',
    ]);
  });

  test('a source port that was changed to avoid a clash agrees', () => {
    expect(verdictsOf(rules, { ...OUTBOUND, seenAs: '10.1.0.7:1025' })).toEqual(['agrees']);
  });

  test('a helper may have made the entry', () => {
    const control = line({
      ...INBOUND,
      dialled: '198.51.100.2:21',
      server: '10.1.0.20:21',
      tail: 'helper=ftp',
    });
    const data = line({
      client: '203.0.113.9:40001',
      dialled: '198.51.100.2:50000',
      server: '10.1.0.20:50000',
    });
    expect(explained(control + data, { rules, ...ROUTER }).verdicts).toEqual(['agrees', 'unknown']);
  });

  test('IPVS may have made it', () => {
    const network = { ...ROUTER, addresses: `${ROUTER.addresses}kube-ipvs0 DOWN 10.96.0.1/32\n` };
    expect(under(rules, sentTo(21), network).entries).toMatchObject([
      { unknown: 'what IPVS does' },
    ]);
  });

  test('a masked address is not judged', () => {
    expect(verdictsOf(rules, { ...sentTo(21), client: '203.0.x.x:4000' })).toEqual(['unknown']);
  });
});

describe('bounds', () => {
  test('a loop is unknown', () => {
    const rules = nat('-A PREROUTING -j A', '-A A -g B', '-A B -g A');
    expect(under(rules, sentTo(20)).entries).toMatchObject([
      { unknown: 'chains that jump in a loop' },
    ]);
  });

  test('300 unknown matches in a row do not double the work each time', () => {
    const marking = Array.from(
      { length: 300 },
      (_, at) => `-A PREROUTING -m set --match-set s${at} src -j MARK --set-xmark 0x1/0x1`,
    );
    const rules = nat(...marking, `-A PREROUTING ${TO_20}`);
    expect(verdictsOf(rules, sentTo(20), sentTo(21))).toEqual(['agrees', 'differs']);
  });

  test('ways that never meet again are given up', { tags: 'large' }, () => {
    const marking = Array.from(
      { length: 31 },
      (_, at) =>
        `-A PREROUTING -m set --match-set s${at} src -j MARK --set-xmark ${2 ** at}/${2 ** at}`,
    );
    const { entries } = under(nat(...marking, `-A PREROUTING ${TO_20}`), sentTo(21));
    expect(entries).toMatchObject([{ unknown: 'more ways through the rules than are followed' }]);
  });

  test('a Service of 1,000 backends is still decided', () => {
    const backends = Array.from(
      { length: 1000 },
      (_, at) =>
        `-A PREROUTING -m statistic --mode random --probability 0.1 -j DNAT --to-destination 10.2.${at >> 8}.${at & 255}`,
    );
    expect(
      verdictsOf(nat(...backends), { ...INBOUND, server: '10.2.3.231:80' }, sentTo(20)),
    ).toEqual(['agrees', 'differs']);
  });
});

test('each of many rules and elements is found by its own packets alone', () => {
  const hosts = Array.from({ length: 40 }, (_, at) => at + 1);
  const dump = lines(80, (at) => ({
    client: `10.1.0.7:${1000 + at}`,
    dialled: `10.96.${at >> 1}.1:80`,
    server: `172.17.0.${(at >> 1) + (at & 1)}:80`,
  }));
  const expected = Array.from({ length: 80 }, (_, at) =>
    at > 1 && at % 2 === 0 ? 'agrees' : 'differs',
  );
  const inTurn = nat(
    ...hosts.map(
      (host) => `-A PREROUTING -d 10.96.${host}.1/32 -j DNAT --to-destination 172.17.0.${host}`,
    ),
  );
  const byMap = nftTable({
    prerouting: [
      `dnat to ip daddr map { ${hosts.map((host) => `10.96.${host}.0/24 : 172.17.0.${host}`).join(', ')} }`,
    ],
  });
  for (const rules of [inTurn, `$ nft list ruleset\n${byMap}`])
    expect(explained(dump, { rules, ...ROUTER }).verdicts).toEqual(expected);
});

describe('the rule that drops a packet', () => {
  const filtered = (...filter) => saved({ filter, nat: [`-A PREROUTING ${TO_20}`] });

  test('is found for the direction that it stops, with its counter', () => {
    const rules = filtered('[7:420] -A FORWARD -s 10.1.0.20/32 -j DROP');
    expect(under(rules, sentTo(20)).traced(0).steps.at(-1)).toMatchObject({
      direction: 'reply',
      lines: [{ line: lineOf(rules, 'DROP') }],
      counter: 'counted',
    });
  });

  test('is not reached by an established connection that was accepted before', () => {
    const rules = filtered('-A FORWARD -m conntrack --ctstate ESTABLISHED -j ACCEPT').replace(
      ':FORWARD ACCEPT',
      ':FORWARD DROP',
    );
    expect(
      under(rules, sentTo(20))
        .traced(0)
        .courses.map(({ stop }) => stop),
    ).toEqual([undefined]);
    const opening = { ...sentTo(20), state: 'SYN_SENT', unreplied: true };
    expect(under(rules, opening).traced(0).steps.at(-1)).toMatchObject({ kind: 'policy' });
  });

  test('says when it is not certain', () => {
    const { traced } = under(filtered('-A FORWARD -m set --match-set bad src -j DROP'), sentTo(20));
    expect(traced(0).open.sentence.message).toContain('ipset bad');
  });

  test('is found for a packet with no entry, as is NOTRACK', () => {
    const rules = saved({
      raw: ['-A PREROUTING -p udp -j NOTRACK'],
      filter: ['-A FORWARD -m conntrack --ctstate INVALID -j DROP'],
    });
    const evaluator = evaluatorOf(under(rules, OUTBOUND).snapshot.context);
    const packet = (protocol) => ({
      protocol,
      source: { address: '10.1.0.7', port: 1 },
      destination: { address: '203.0.113.9', port: 2 },
    });
    expect(evaluator.fateOf(packet(17)).notrack.line).toBe(lineOf(rules, 'NOTRACK'));
    expect(evaluator.fateOf(packet(6))).toEqual({});
    expect(evaluator.fateOf(packet(6), 'invalid').drop.rule.line).toBe(lineOf(rules, 'INVALID'));
  });
});

test('each NAT rule has its entries, and those that it would translate today', () => {
  const rules = nat(`-A PREROUTING -i wan ${TO_20}`, '-A POSTROUTING -o wan -j MASQUERADE');
  const dump = line(sentTo(20)) + line({ ...sentTo(21), client: '203.0.113.9:1' });
  expect(explained(dump, { rules, ...ROUTER }).explainer.entriesByRule()).toEqual([
    { rule: { file: 'rules', line: lineOf(rules, 'DNAT') }, rows: [0], differing: [1] },
    { rule: { file: 'rules', line: lineOf(rules, 'MASQ') }, rows: [], differing: [] },
  ]);
});

test('the summary names both ends and the rule, or what a new connection would get', () => {
  const rules = nat(`-A PREROUTING ${TO_20}`);
  const network = { ...ROUTER, hosts: '127.0.0.1 localhost\n10.1.0.20 web\n203.0.113.9 office\n' };
  const rule = `rules:${lineOf(rules, 'DNAT')}`;
  expect(under(rules, sentTo(20), network).entries[0].summary).toBe(
    `office (203.0.113.9) dialled 198.51.100.2:80, and was sent to web (10.1.0.20). DNAT by ${rule}.`,
  );
  expect(under(rules, sentTo(21), network).entries[0].summary).toBe(
    `office (203.0.113.9) dialled 198.51.100.2:80, and was sent to 10.1.0.21. Today's rules would send it to web (10.1.0.20) by ${rule}, with no SNAT.`,
  );
});

describe('anonymising keeps the verdicts and hides what the rules name', () => {
  const verdictsIn = ({ entries }) => entries.map(({ rules }) => rules.verdict);
  async function expectSameWhenAnonymized(dump, texts, secrets) {
    const context = Object.entries(texts).map(([name, text]) => ({ name, text }));
    const plain = await explain({ name: 'dump', text: dump }, { context });
    const hidden = await explain({ name: 'dump', text: dump }, { context, anonymize: true });
    expect(new Set(verdictsIn(plain))).toContain('differs');
    expect(verdictsIn(hidden)).toEqual(verdictsIn(plain));
    expect(JSON.stringify(hidden)).not.toMatch(secrets);
  }

  test("of a real kube-proxy's", async () => {
    const files = await incidentFiles('kube-udp-service-deleted-nftables');
    const [dump, ...context] = ['conntrack', 'nft-ruleset', 'ip-addr', 'ip-route'].map(
      (name) => files[`node-a/after/${name}.txt`],
    );
    await expectSameWhenAnonymized(dump, { ...context }, /10\.244\.2\.137|shop/);
  });

  test('with wildcards, ranges and ipsets', async () => {
    const rules = nat(
      '-A PREROUTING -p udp -m set --match-set payroll src -j DNAT --to-destination 10.1.0.9',
      '-A PREROUTING -i wa+ -m iprange --src-range 203.0.113.5-203.0.113.20 -j DNAT --to-destination 10.1.0.19-10.1.0.21',
    );
    const dump = [
      sentTo(20),
      { ...sentTo(22), client: '203.0.113.9:1' },
      { ...INBOUND, protocol: 'udp', server: '10.1.0.9:80' },
    ]
      .map(line)
      .join('');
    await expectSameWhenAnonymized(dump, { rules, ...ROUTER }, /payroll|203\.0\.113/);
  });
});
