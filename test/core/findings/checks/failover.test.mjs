import { describe, expect, onTestFinished, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { captureAt, direct, PICKUP, toVip } from '../../../support/flows.mjs';
import { incidentFiles, THINNINGS } from '../../../support/incidents.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { attach, hosts, link } from '../../../support/stage.mjs';

const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

const recorded = async (name, thin) => diagnosed(thin(await incidentFiles(name)));
const only = (pattern) => (files) =>
  Object.fromEntries(Object.entries(files).filter(([file]) => pattern.test(file)));

test.each([
  ['everything', (files) => files, 29],
  ['the last moment alone', THINNINGS['the last moment alone'], 29],
  ['dumps alone', THINNINGS['dumps alone'], 23],
  ['an old node that has died', only(/gw1\/before|gw2/), 29],
  ['the new node alone', only(/gw2/), 23],
])('with %s it is found, and a standby is not', async (_, thin, connectionCount) => {
  expect((await recorded('ha-failover', thin)).warnings).toMatchObject([
    { code: 'failover', connectionCount, symptoms: expect.arrayContaining(['midstream-pickup']) },
  ]);
  expect(codesOf(await recorded('ha-failover-look-alike', thin))).toEqual([]);
});

test('an old node that has died needs no times, if it translated to the moved address', async () => {
  const thin = (files) => THINNINGS['no times'](only(/gw1\/before|gw2/)(files));
  expect((await recorded('ha-failover', thin)).warnings).toMatchObject([
    { code: 'failover', message: expect.stringContaining('203.0.113.1 moved from gw1 to gw2') },
  ]);
});

test.each([
  [1, []],
  [2, ['failover']],
])(
  "with dumps alone, %i of the old node's connections picked up on the new one",
  async (count, codes) => {
    const through = (address, more) =>
      toVip(count, (n) => ({ server: undefined, seenAs: `${address}:${7000 + n}`, ...more }));
    const files = {
      'gw1/ct.txt': through('192.0.2.1'),
      'gw2/ct.txt': through('192.0.2.2', PICKUP),
    };
    expect(codesOf(await diagnosed(files))).toEqual(codes);
  },
);

test('synchronised state is no fault', async () => {
  const synchronise = (files) => ({
    ...files,
    'gw2/after/conntrack.txt': files['gw1/after/conntrack.txt'],
  });
  expect(codesOf(await recorded('ha-failover', synchronise))).toEqual([]);
});

test('a next hop that picked connections up has not taken them over', async () => {
  const files = {
    'a.txt': captureAt(0, direct(5), 'a'),
    'b.txt': captureAt(0, direct(5, PICKUP), 'b'),
  };
  expect(codesOf(await diagnosed(files))).not.toContain('failover');
});

describe.runIf(HAS_REAL_TABLE)(
  'on two real gateways, of which only the inner address floats',
  () => {
    /** The client has both gateways on one bridge. The server resets what it does not know. */
    async function staged(translation) {
      const [client, one, two, server] = hosts(onTestFinished, 'client', 'one', 'two', 'server');
      client.run(
        'ip link add lan type bridge',
        'ip addr add 10.1.0.9/24 dev lan',
        'ip link set lan up',
      );
      server.run('ip addr add 198.51.100.7/32 dev lo');
      for (const [index, gateway] of [one, two].entries()) {
        link(client, `169.254.${index}.1/30`, gateway.route(), `10.1.0.${index + 2}/24`);
        client.run(`ip link set to-${gateway.name} master lan`);
        attach(gateway, `192.0.${index + 2}.2/24`, server, `192.0.${index + 2}.1/24`);
        gateway.run(translation);
      }
      const float = (gateway, via) => {
        gateway.run('ip addr add 10.1.0.1/24 dev to-client');
        server.run(`ip route replace 10.1.0.0/24 via ${via}`);
        client.run('ip neigh flush dev lan', 'ip route replace default via 10.1.0.1');
      };
      float(one, '192.0.2.2');
      await server.listen(443);
      const open = await client.open(4, '198.51.100.7:443');
      await open.ask();
      const before = { ...one.collect('before/one'), ...two.collect('before/two') };
      one.run('ip addr del 10.1.0.1/24 dev to-client');
      float(two, '192.0.3.2');
      const answered = await open.ask(1000);
      return {
        answered,
        ...(await diagnosed({
          ...before,
          ...one.collect('after/one'),
          ...two.collect('after/two'),
        })),
      };
    }

    test('masqueraded connections fail, and leave no entry on the new node', async () => {
      expect(
        await staged('iptables -t nat -A POSTROUTING -o to-server -j MASQUERADE'),
      ).toMatchObject({
        answered: 0,
        warnings: [{ code: 'failover', connectionCount: 4, node: 'two' }],
      });
    });

    test('connections with no NAT heal, and are no fault', async () => {
      expect(await staged('true')).toMatchObject({ answered: 4, warnings: [] });
    });
  },
);

describe("at one moment, where the old node's entries are translated to an address of the new one", () => {
  const addresses = (...own) =>
    `lo UNKNOWN 127.0.0.1/8\n${own.map((prefix, n) => `eth${n} UP ${prefix}\n`).join('')}`;
  const warningsOn = async (entry, settings = '', others = {}) => {
    const rows = toVip(3, (n) => ({
      server: undefined,
      seenAs: `192.0.2.1:${41000 + n}`,
      ...entry(n),
    }));
    const files = {
      'one/ct.txt': rows + direct(1),
      'one/ip.txt': addresses('10.0.8.2/24', '192.0.2.2/24'),
      'two/ct.txt': settings + line({ protocol: 'udp' }),
      'two/ip.txt': addresses('10.0.8.3/24', '192.0.2.3/24', '192.0.2.1/24'),
      ...others,
    };
    return codesOf(await diagnosed(files)).filter((code) => code === 'failover');
  };
  const randomPort = (n) => ({ seenAs: `192.0.2.1:${7000 + n}` });

  test('those with a rewritten port fail', async () =>
    expect(await warningsOn(randomPort)).toHaveLength(1));

  test('those that keep their port heal, unless the new node picks nothing up', async () => {
    expect(await warningsOn(() => ({}))).toEqual([]);
    expect(await warningsOn(() => ({}), 'net.netfilter.nf_conntrack_tcp_loose = 0\n')).toHaveLength(
      1,
    );
  });

  test('or unless their sockets are stuck', async () => {
    const sockets = { 'client/ss.txt': 'tcp ESTAB 0 40 10.0.8.4:41000 10.0.0.2:6443\n' };
    expect(await warningsOn(() => ({}), '', sockets)).toHaveLength(1);
  });

  test('those that have been idle for hours are of an old failover', async () => {
    expect(await warningsOn((n) => ({ ...randomPort(n), timeout: 420000 }))).toEqual([]);
  });
});

test("clients that go on using the old node's own address as their gateway do not fail", async () => {
  const addresses = (...own) => `lo UNKNOWN 127.0.0.1/8\neth0 UP ${own.join(' ')}\n`;
  const codesAt = async (timeout) => {
    const rows = toVip(3, (n) => ({
      server: undefined,
      seenAs: `192.0.2.2:${41000 + n}`,
      timeout,
    }));
    const files = {
      'one/before/ct.txt': captureAt(0, rows + direct(1), 'one'),
      'one/before/ip.txt': addresses('10.0.8.2/24', '10.0.8.1/24'),
      'one/after/ct.txt': captureAt(100, rows + direct(1), 'one'),
      'one/after/ip.txt': addresses('10.0.8.2/24'),
      'two/after/ct.txt': captureAt(100, line({ protocol: 'udp' }), 'two'),
      'two/after/ip.txt': addresses('10.0.8.3/24', '10.0.8.1/24'),
    };
    return codesOf(await diagnosed(files));
  };
  expect(await codesAt(431999)).not.toContain('failover');
  expect(await codesAt(431950)).toContain('failover');
});
