import { expect, onTestFinished, test } from 'vitest';
import { lines } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import {
  BACKEND,
  BYSTANDERS,
  capture,
  clientAt,
  found,
  many,
  STALLED,
  TRANSLATED,
} from '../../../support/findings.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { attach, hosts } from '../../../support/stage.mjs';

const stalls = (dump) => found('stalled', dump);
const stalled = (count, fields) => many(count, { ...TRANSLATED, ...STALLED, ...fields });

test('unacknowledged data that gathers on one backend is a warning', () => {
  expect(stalls(stalled(2) + BYSTANDERS)).toMatchObject([
    { severity: 'warning', count: 2, message: expect.stringContaining(BACKEND) },
  ]);
});

test('a stray one is info, and so are a few among working connections', () => {
  expect(stalls(stalled(1) + BYSTANDERS)).toMatchObject([{ severity: 'info' }]);
  expect(stalls(stalled(4) + many(20, TRANSLATED, 100))).toMatchObject([{ severity: 'info' }]);
});

test('data in flight is no finding', () => {
  expect(stalls(stalled(20, { timeout: 299 }) + BYSTANDERS)).toEqual([]);
});

test('a retransmission just before one dump does not hide what the next node shows', async () => {
  const { warnings } = await diagnosed({
    'gw1/ct.txt': many(4, { timeout: 299 }) + BYSTANDERS,
    'gw2/ct.txt': stalled(4) + BYSTANDERS,
  });
  expect(warnings).toMatchObject([{ code: 'stalled', connectionCount: 4 }]);
});

test('it can gather on an SNAT address, whose servers answer the other uplink', () => {
  const through = (uplink, first, fields) =>
    lines(6, (index) => ({
      client: clientAt(first + index),
      dialled: `203.0.113.${index}:443`,
      seenAs: `${uplink}:${3000 + index}`,
      ...fields,
    }));
  expect(stalls(through('192.0.2.1', 0, STALLED) + through('198.51.100.1', 50))).toMatchObject([
    { severity: 'warning', count: 6, message: expect.stringContaining('SNAT address 192.0.2.1') },
  ]);
});

test('under a short limit every timeout is short, and the check says that it cannot see', async () => {
  const limit = 'net.netfilter.nf_conntrack_tcp_timeout_established = 300\n';
  const { findings, checks } = await diagnosed(stalled(9) + limit);
  expect(findings).toEqual([]);
  expect(checks.find(({ code }) => code === 'stalled').needs).toContain('ESTABLISHED limit');
});

test('a pool that has been idle under a limit of ten minutes is no warning', async () => {
  const limit = 'net.netfilter.nf_conntrack_tcp_timeout_established = 600\n';
  expect((await diagnosed(stalled(9) + limit)).warnings).toEqual([]);
});

test("under that limit, the clients' unacknowledged data settles it", async () => {
  const limit = 'net.netfilter.nf_conntrack_tcp_timeout_established = 600\n';
  const withSockets = (unacknowledged) =>
    diagnosed({
      'gw/ct.txt': lines(3, (index) => ({ client: clientAt(index), ...STALLED })) + limit,
      'client/ss.txt': [0, 1, 2]
        .map((index) => `tcp ESTAB 0 ${unacknowledged} ${clientAt(index)} 10.0.0.2:6443\n`)
        .join(''),
    });
  expect((await withSockets(40)).warnings).toMatchObject([{ code: 'stalled', count: 3 }]);
  expect((await withSockets(0)).warnings).toEqual([]);
});

test('connections that have long stopped retransmitting do not fail now', () => {
  const silentFor = (seconds) => stalls(stalled(9, { timeout: 299 - seconds }) + BYSTANDERS);
  expect(silentFor(120)).toMatchObject([{ severity: 'warning' }]);
  expect(silentFor(121)).toMatchObject([{ severity: 'info' }]);
});

test('where nothing shows the limit, it is info at most', () => {
  expect(stalls(stalled(9))).toMatchObject([{ severity: 'info' }]);
  expect(stalls(stalled(9, { timeout: 50 }))).toEqual([]);
});

test('abandoned connections that age out pass through the same timeouts', () => {
  const ageing = lines(30, (index) => ({ client: clientAt(index), timeout: 20 + index * 30 }));
  expect(stalls(ageing + BYSTANDERS)).toMatchObject([{ severity: 'info' }]);
});

test.each([
  ['stopped', 100, ['stalled']],
  ['stopped soon after the first dump', 108, ['stalled']],
  ['thinned out', 135, []],
  ['went on', 160, []],
])('UDP replies that %s while requests went on', async (_, replies, codes) => {
  const dump = (requestCount, replyCount) =>
    many(2, { protocol: 'udp', timeout: 119, dialled: '10.0.0.8:4500' })
      .replaceAll('dport=4500', `$& packets=${requestCount} bytes=9`)
      .replaceAll('[ASSURED]', `packets=${replyCount} bytes=9 $&`);
  const { warnings } = await diagnosed({
    'a.txt': capture('gw', dump(100, 100)),
    'b.txt': capture('gw', dump(160, replies), 30),
  });
  expect(warnings.map(({ code }) => code)).toEqual(codes);
});

test('UDP that was answered only at its opening has not stalled', async () => {
  const dump = (requests) =>
    many(2, { protocol: 'udp', timeout: 119, dialled: '10.0.0.8:6514' })
      .replaceAll('dport=6514', `$& packets=${requests} bytes=9`)
      .replaceAll('[ASSURED]', 'packets=4 bytes=9 $&');
  const files = { 'a.txt': capture('gw', dump(40)), 'b.txt': capture('gw', dump(900), 30) };
  expect((await diagnosed(files)).findings).toEqual([]);
});

test.skipIf(!HAS_REAL_TABLE)(
  'a real backend that hangs is told from the one that works',
  async () => {
    const [client, gateway, good, bad] = hosts(onTestFinished, 'cli', 'gw', 'good', 'bad');
    attach(client, '10.0.1.2/24', gateway.route(), '10.0.1.1/24');
    attach(good, '10.0.2.2/24', gateway, '10.0.2.1/24');
    attach(bad, '10.0.3.2/24', gateway, '10.0.3.1/24');
    const toService = 'iptables -t nat -A PREROUTING -d 10.96.0.9';
    gateway.run(
      `${toService} -m statistic --mode nth --every 2 --packet 0 -j DNAT --to-destination 10.0.2.2`,
      `${toService} -j DNAT --to-destination 10.0.3.2`,
    );
    await Promise.all([good.listen(80), bad.listen(80)]);
    const flows = await client.open(4, '10.96.0.9:80');
    expect(await flows.ask(10_000)).toBe(4);
    expect((await diagnosed(gateway.collect())).findings).toEqual([]);

    bad.run('iptables -A INPUT -j DROP');
    expect(await flows.ask()).toBe(2);
    const files = await gateway.collectWhen(/( 29[0-8] ESTABLISHED[^]*){2}/);
    expect((await diagnosed(files)).warnings).toMatchObject([
      { code: 'stalled', connectionCount: 2, message: expect.stringContaining('10.0.3.2:80') },
    ]);
  },
);
