import { describe, expect, onTestFinished, test } from 'vitest';
import { lines } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { direct } from '../../../support/flows.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { saved } from '../../../support/rules.mjs';
import { attach, hosts, link } from '../../../support/stage.mjs';

const CODE = 'asymmetric-route';
const PORTS = [41000, 41001, 41002];

const handshakes = (timeout = 114) =>
  lines(PORTS.length, (index) => ({
    client: `10.1.0.5:${PORTS[index]}`,
    dialled: '10.2.0.9:5432',
    state: 'SYN_SENT',
    unreplied: true,
    timeout,
  }));
const clientSockets = (state, unacknowledged) =>
  PORTS.map((port) => `tcp ${state} 0 ${unacknowledged} 10.1.0.5:${port} 10.2.0.9:5432\n`).join('');
const serverSockets = (state) =>
  PORTS.map((port) => `tcp ${state} 0 0 10.2.0.9:5432 10.1.0.5:${port}\n`).join('');
const FIREWALL = 'lo UNKNOWN 127.0.0.1/8\nlan UP 10.1.0.1/24\ndmz UP 10.2.0.1/24\n';
const invalid = (count) => `cpu=0 \tfound=0 invalid=${count} insert_failed=0 drop=0\n`;

async function found(files) {
  return (await diagnosed(files)).findings.filter(({ code }) => code === CODE);
}

test("the client's sockets are open and stuck, and the firewall has seen no answer", async () => {
  const { warnings } = await diagnosed({
    'fw/ct.txt': handshakes(),
    'cli/ss.txt': clientSockets('ESTAB', 5),
  });
  expect(warnings).toMatchObject([{ code: CODE, count: 3, node: 'fw', symptoms: ['no-reply'] }]);
  expect(warnings[0].message).toContain('Replies from 10.2.0.9 go round fw');
});

test('it is found in one paste too', async () => {
  const paste = `root@fw:~# conntrack -L\n${handshakes()}me@cli:~$ ss -tuna\n${clientSockets('ESTAB', 5)}`;
  const withAddresses = `${paste}me@cli:~$ ip -br addr\neth0 UP 10.1.0.5/24\n`;
  expect(await found(withAddresses)).toMatchObject([{ severity: 'warning', count: 3, node: 'fw' }]);
});

test('connections that work all the same, as with direct server return, are a note', async () => {
  const files = { 'lb/ct.txt': handshakes(), 'cli/ss.txt': clientSockets('ESTAB', 0) };
  expect((await diagnosed(files)).findings).toMatchObject([{ code: CODE, severity: 'info' }]);
});

test('connections that were open before the route changed are among its own', async () => {
  const stalled = lines(5, (index) => ({
    client: `10.1.0.5:${42000 + index}`,
    dialled: '10.2.0.9:5432',
    timeout: 295,
  }));
  const files = {
    'fw/ct.txt': handshakes() + stalled + direct(1),
    'cli/ss.txt': clientSockets('ESTAB', 5),
  };
  expect((await diagnosed(files)).warnings).toMatchObject([{ code: CODE, count: 8 }]);
});

test('a server whose sockets have answered is not said to be silent', async () => {
  const { conclusion } = await diagnosed({
    'fw/ct.txt': handshakes(),
    'cli/ss.txt': clientSockets('SYN-SENT', 1),
    'db/ss.txt': serverSockets('SYN-RECV'),
  });
  expect(conclusion).toContain('3 handshakes are answered but never completed');
});

test.each([
  [12, [{ code: CODE, node: 'fw2', count: 3 }]],
  [0, [{ code: 'no-reply' }]],
  [90_000, [{ code: 'no-reply' }]],
])(
  "a second firewall on the server's subnet has no entries, and %i invalid packets",
  async (count, expected) => {
    const { warnings } = await diagnosed({
      'fw1/ct.txt': handshakes(),
      'fw2/ct.txt': '',
      'fw2/addr.txt': 'eth0 UP 10.1.0.3/24\neth1 UP 10.2.0.3/24\n',
      'fw2/stats.txt': invalid(count),
      'cli/ss.txt': clientSockets('SYN-SENT', 1),
      'db/ss.txt': serverSockets('SYN-RECV'),
    });
    expect(warnings).toMatchObject(expected);
  },
);

test('a rule that drops invalid packets makes it a warning, before any data is stuck', async () => {
  const rules =
    '*filter\n:FORWARD ACCEPT [0:0]\n[9:468] -A FORWARD -m conntrack --ctstate INVALID -j DROP\nCOMMIT\n';
  const files = {
    'fw/ct.txt': handshakes(),
    'fw/rules.txt': rules,
    'fw/addr.txt': 'lo UNKNOWN 127.0.0.1/8\n',
    'cli/ss.txt': clientSockets('ESTAB', 0),
  };
  const [finding] = await found(files);
  expect(finding.severity).toBe('warning');
  expect(finding.evidence.at(-1)).toMatchObject({
    file: expect.stringContaining('rules.txt'),
    line: 3,
  });
});

test.each([
  ['a dead server', { 'cli/ss.txt': clientSockets('SYN-SENT', 1) }],
  [
    'lost replies',
    { 'cli/ss.txt': clientSockets('SYN-SENT', 1), 'db/ss.txt': serverSockets('SYN-RECV') },
  ],
  [
    'handshakes that were in flight',
    { 'fw/ct.txt': handshakes(119), 'cli/ss.txt': clientSockets('ESTAB', 5) },
  ],
])('look-alike: %s', async (_, files) => {
  expect(await found({ 'fw/ct.txt': handshakes(), ...files })).toEqual([]);
});

test('with no sockets, invalid packets that begin with the fault make it likely', async () => {
  const series = (before, after) => ({
    'before/fw.txt': lines(1, () => ({})) + invalid(before),
    'after/fw.txt': handshakes() + invalid(after),
  });
  expect(await found(series(0, 27))).toMatchObject([
    { severity: 'info', message: expect.stringContaining('may go round') },
  ]);
  const drops = saved({ filter: ['-A FORWARD -m conntrack --ctstate INVALID -j DROP'] });
  expect(
    await found({ ...series(0, 27), 'after/rules.txt': drops, 'after/addr.txt': FIREWALL }),
  ).toMatchObject([{ severity: 'warning', message: expect.stringContaining('probably') }]);
  expect(await found(series(0, 0))).toEqual([]);
  expect(await found(series(90_000, 90_027))).toEqual([]);
});

test('one reading of the counter is a note, if these handshakes could account for all of it', async () => {
  expect(await found(handshakes() + invalid(27))).toMatchObject([{ severity: 'info' }]);
  expect(await found(handshakes() + invalid(90_027))).toEqual([]);
});

describe.skipIf(!HAS_REAL_TABLE)('on real kernels, over IPv6', () => {
  /** A firewall between a client and a server, and a second router beside it that tracks nothing. */
  async function staged(misroute) {
    const [client, firewall, bypass, server] = hosts(onTestFinished, 'cli', 'fw', 'r2', 'srv');
    attach(client, 'fd00:1::2/64', firewall.route(), 'fd00:1::1/64');
    attach(server, 'fd00:2::2/64', firewall, 'fd00:2::1/64');
    link(client, 'fd00:3::2/64', bypass, 'fd00:3::1/64');
    link(server, 'fd00:4::2/64', bypass, 'fd00:4::1/64');
    bypass.run(
      'sysctl -qw net.ipv6.conf.all.forwarding=1',
      'ip route add fd00:1::/64 via fd00:3::2',
      'ip route add fd00:2::/64 via fd00:4::2',
    );
    firewall.run('ip6tables -A FORWARD -m conntrack --ctstate INVALID -j DROP');
    await server.listen(5432);
    const open = (count) => client.open(count, '[fd00:2::2]:5432', { sourceAddress: 'fd00:1::2' });
    expect(await (await open(1)).ask(10_000)).toBe(1);
    misroute({ client, firewall, server });
    expect(await (await open(2)).ask(3000)).toBe(0);
    return { fw: firewall.collect(), cli: client.collect(), srv: server.collect() };
  }

  test('replies go round the firewall, as either end shows', async () => {
    const { fw, cli, srv } = await staged(({ server }) =>
      server.run('ip route add fd00:1::/64 via fd00:4::1'),
    );
    for (const files of [
      { ...fw, ...cli },
      { ...fw, ...srv },
      { ...fw, ...cli, ...srv },
    ]) {
      expect((await diagnosed(files)).warnings).toMatchObject([
        { code: CODE, count: 2, node: 'fw' },
      ]);
    }
  });

  test('requests go round the firewall, which then has no entry', async () => {
    const { fw, srv } = await staged(({ client }) =>
      client.run('ip route add fd00:2::/64 via fd00:3::1'),
    );
    expect((await diagnosed({ ...fw, ...srv })).warnings).toMatchObject([
      { code: CODE, message: expect.stringContaining('Requests to fd00:2::2 go round fw') },
    ]);
  });

  test('look-alike: replies that are dropped on their usual way', async () => {
    const drop = 'ip6tables -t raw -A PREROUTING -p tcp --sport 5432 -j DROP';
    const { fw, srv } = await staged(({ firewall }) => firewall.run(drop));
    expect(await found({ ...fw, ...srv })).toEqual([]);
  });
});
