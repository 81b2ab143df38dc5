import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { investigate } from '../../../src/api';
import { CAPTURE_COMMAND } from '../../../src/core';
import { fixturePath, scratch } from '../../support/files.mjs';
import { HAS_REAL_TABLE } from '../../support/real-table.mjs';
import { attach, hosts } from '../../support/stage.mjs';
import { CONNTRACK, countLine, standInNode } from '../../support/stand-ins.mjs';

async function opened(file) {
  const { snapshots, problems } = await investigate('diagnose', [file], {});
  expect(snapshots).toHaveLength(1);
  const [{ dump, pieces, time }] = snapshots;
  const counters = pieces.filter(({ kind }) => kind === 'counters').map(({ data }) => data);
  return {
    dump,
    time,
    problems,
    counters,
    kinds: [...new Set(pieces.map(({ kind }) => kind))].sort(),
  };
}

const capturedIn = (folder) =>
  path.join(
    folder,
    fs.readdirSync(folder).find((name) => name.startsWith('capture-')),
  );

/** Pastes the copied command into a shell on a stand-in node. */
function pasted(programs, prefix = '', files = {}) {
  const node = standInNode(programs, onTestFinished);
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(node.file(name), text);
  const { status, stderr } = spawnSync(
    path.join(node.bin, 'sh'),
    ['-c', prefix + CAPTURE_COMMAND],
    {
      cwd: node.home,
      env: { PATH: node.bin },
      encoding: 'utf8',
    },
  );
  return { status, stderr, file: capturedIn(node.home) };
}

const EVERY_KIND = ['addresses', 'counters', 'routeRules', 'routes', 'rules', 'sockets'];

describe('a stored capture opens whole', () => {
  test.each([
    ['format-1.conntrack', [], '2026-12-25T10:46:26.584Z'],
    ['format-2.conntrack', [...EVERY_KIND, 'emptyListings'].sort(), '2026-12-25T19:34:18.590Z'],
  ])('%s', async (name, kinds, time) => {
    expect(await opened(fixturePath(`captures/${name}`))).toMatchObject({
      dump: { table: { size: 3 }, host: expect.any(String), bootId: expect.any(String) },
      time: { ms: Date.parse(time) },
      problems: [],
      kinds,
    });
  });
});

describe('the copied command', () => {
  test.each(['', 'sudo ', 'kubectl exec pod -- '])(
    'after "%s" saves the table, and says what it could not get',
    async (prefix) => {
      const { status, stderr, file } = pasted({ conntrack: CONNTRACK }, prefix);
      expect(status).toBe(0);
      expect(stderr).toMatch(/^Could not get nft list ruleset: .*not found/m);
      const { dump } = await opened(file);
      expect(dump.table.size).toBe(18);
      expect(dump.partial).toBeUndefined();
      expect(fs.readFileSync(file, 'utf8')).toContain('failed: nft list ruleset: status 127');
    },
  );

  test.each([
    ['between two entries', 'head -5 "$NODE/table"'],
    ['inside an entry', 'head -c 700 "$NODE/table"'],
  ])('shows that conntrack failed %s', async (_, stump) => {
    const { status, file } = pasted({
      conntrack: `[ $1 = -L ] && ${stump}; echo "Operation failed" >&2; exit 1`,
    });
    expect(status).toBe(1);
    expect((await opened(file)).dump.partial).toBeDefined();
  });

  test.each([0, 2])(
    "takes the kernel's list of %i entries where there is no conntrack",
    async (count) => {
      const entry = (port) =>
        `ipv4     2 udp      17 29 src=10.0.0.1 dst=10.0.0.2 sport=${port} dport=53 src=10.0.0.2 dst=10.0.0.1 sport=53 dport=${port} mark=0 zone=0 use=2\n`;
      const { status, file } = pasted({}, '', {
        'proc-table': [4000, 4001].slice(0, count).map(entry).join(''),
      });
      expect(status).toBe(0);
      expect(await opened(file)).toMatchObject({ dump: { table: { size: count } }, problems: [] });
    },
  );

  test('takes the sockets with a netstat that has no -p', async () => {
    const netstat = `case $1 in *p*) echo "netstat: invalid option -- p" >&2; exit 1;; esac
      echo "Active Internet connections (servers and established)"
      echo "Proto Recv-Q Send-Q Local Address           Foreign Address         State"
      echo "tcp        0      0 0.0.0.0:22              0.0.0.0:*               LISTEN"`;
    const { kinds, problems } = await opened(pasted({ conntrack: CONNTRACK, netstat }).file);
    expect(kinds).toContain('sockets');
    expect(problems).toEqual([]);
  });

  test('asks a conntrack that lists IPv4 alone for IPv6 too, and gives one table', async () => {
    const ipv6 =
      'udp 17 29 src=fd00::1 dst=fd00::2 sport=1 dport=53 src=fd00::2 dst=fd00::1 sport=53 dport=1 mark=0 use=1';
    const listsIpv6 = `[ "$3" = ipv6 ] && { echo "${ipv6}"; echo "${countLine(1)}" >&2; exit; }`;
    const { file } = pasted({
      conntrack: `${listsIpv6}\n${CONNTRACK}`.replaceAll('1.4.7', '1.4.6'),
    });
    expect((await opened(file)).dump.table.size).toBe(19);
  });
});

test.skipIf(!HAS_REAL_TABLE)(
  'on a real node it takes every kind of context, and changes nothing',
  async () => {
    const [client, gateway] = hosts(onTestFinished, 'cli', 'gw');
    attach(client, '10.0.1.2/24', gateway.route(), '10.0.1.1/24');
    gateway.run('iptables -t nat -A PREROUTING -d 10.96.0.1 -j DNAT --to-destination 10.0.1.1');
    gateway.run('ipset create pool hash:net', 'ipset add pool 10.0.0.0/8');
    gateway.run('ip link add br.1 type bridge', 'sysctl -q net.ipv4.conf.br/1.rp_filter=2');
    await gateway.listen(80);
    await client.open(3, '10.96.0.1:80');
    const state = () =>
      gateway.run('sysctl net.netfilter', 'iptables -t nat -S', 'iptables -S', 'ip route');
    const before = state();
    const folder = scratch({}, onTestFinished);
    gateway.run(`cd ${folder}`, CAPTURE_COMMAND);
    expect(await opened(capturedIn(folder))).toMatchObject({
      dump: { table: { size: 3 } },
      kinds: [...EVERY_KIND, 'emptyListings', 'ipsets', 'links', 'neighbours', 'qdiscs'].sort(),
      problems: [],
      counters: expect.arrayContaining([
        expect.objectContaining({ stack: expect.anything() }),
        expect.objectContaining({
          settings: expect.arrayContaining([
            expect.objectContaining({ name: 'ipv4.rp_filter', scope: 'br.1', value: 2 }),
          ]),
        }),
      ]),
    });
    expect(state()).toBe(before);
  },
);

test.skipIf(!HAS_REAL_TABLE)(
  "Open vSwitch's table, zones and limits are taken only in the namespace that has its links",
  async () => {
    const [node] = hosts(onTestFinished, 'ovs');
    const tools = scratch(
      {
        'ovs-vsctl': `#!/bin/sh\necho '{ct-zone-shop_web="7"}'\n`,
        'ovs-appctl': `#!/bin/sh
          case "$*" in
            *nconns*) echo 1;;
            *dump-dps*) echo netdev@ovs-netdev;;
            *limits*) echo 'default limit=0';;
            *) echo 'udp,orig=(src=10.0.0.1,dst=10.0.0.2,sport=1,dport=2),reply=(src=10.0.0.2,dst=10.0.0.1,sport=2,dport=1),zone=7';;
          esac\n`,
      },
      onTestFinished,
    );
    const captured = () => {
      const folder = scratch({}, onTestFinished);
      node.run(`chmod +x ${tools}/*`, `cd ${folder}`, `PATH=${tools}:$PATH ${CAPTURE_COMMAND}`);
      return opened(capturedIn(folder));
    };
    expect((await captured()).kinds).not.toContain('zones');
    node.run('ip link add br-int type bridge', 'ip link add ovs-netdev type bridge');
    expect(await captured()).toMatchObject({
      dump: { tracker: { name: 'ovs' }, table: { size: 1 } },
      kinds: expect.arrayContaining(['zones', 'zoneLimits']),
      problems: [],
    });
  },
);
