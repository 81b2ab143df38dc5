import { describe, expect, onTestFinished, test } from 'vitest';
import { deleteCommands } from '../../../src/core/shell/delete-commands';
import { entriesOf, line } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { HAS_REAL_TABLE, realTable } from '../../support/real-table.mjs';

const deleteCommand = (entry, tracker = 'netfilter', place = {}) =>
  deleteCommands([entry], tracker, place).lines.find((each) => !each.startsWith('#'));
const commandFor = (text, ...where) => deleteCommand(entriesOf(text)[0], ...where);

test('a command names both tuples and the zone', () => {
  expect(commandFor(line({ server: '10.0.0.5:8443', zone: 7 }))).toBe(
    'conntrack -D -p tcp -s 10.0.128.4 -d 10.0.0.2 --sport 46122 --dport 6443 ' +
      '-r 10.0.0.5 -q 10.0.128.4 --reply-port-src 8443 --reply-port-dst 46122 -w 7',
  );
});

test("an entry of Open vSwitch's gets that tracker's command", () => {
  expect(commandFor(line({ zone: 7 }), 'ovs')).toBe(
    'ovs-appctl dpctl/flush-conntrack zone=7 ' +
      'ct_nw_src=10.0.128.4,ct_nw_dst=10.0.0.2,ct_nw_proto=6,ct_tp_src=46122,ct_tp_dst=6443',
  );
});

test('a port of 0, which Open vSwitch reads as any port, gets no command there', () => {
  expect(commandFor(line({ client: '10.0.128.4:0' }), 'ovs')).toBeUndefined();
});

test.each(['netfilter', 'ovs'])('no text from a file enters a command for %s', (tracker) => {
  const [entry] = entriesOf(line());
  const text = '$(echo x)';
  const spoiled = [
    { ...entry, zone: text },
    ...['src', 'dst', 'sport', 'dport'].map((key) => ({
      ...entry,
      original: { ...entry.original, [key]: text },
    })),
  ];
  expect(deleteCommands(spoiled, tracker, {})).toMatchObject({
    lines: [],
    leftOut: spoiled.length,
  });
  const maskedReply = { ...entry, reply: { ...entry.reply, src: text } };
  expect(deleteCommand(maskedReply, tracker)).not.toContain(text);
});

test.each(['netfilter', 'ovs'])('an entry with no protocol gets no command for %s', (tracker) => {
  expect(commandFor(line().replace(/^.*?src=/, 'src='), tracker)).toBeUndefined();
});

test('GRE entries, whose keys conntrack does not compare, are counted as left out', () => {
  const gre =
    'gre 47 24 src=10.0.0.1 dst=10.0.0.2 srckey=0x1 dstkey=0x2 ' +
    'src=10.0.0.2 dst=10.0.0.1 srckey=0x2 dstkey=0x1 mark=0 use=1\n';
  const { lines } = deleteCommands(entriesOf(gre + line()), 'netfilter', {});
  expect(lines).toEqual([commandFor(line()), '# Entries for which no command is safe: 1']);
});

test.each([4, 41, 50, 51, 112])(
  'protocol %i, for which an old library empties the table, gets no command',
  (protocol) => {
    const tuples = 'src=10.0.0.1 dst=10.0.0.2 src=10.0.0.2 dst=10.0.0.1';
    const entries = entriesOf(`unknown ${protocol} 599 ${tuples} mark=0 use=1\n`);
    expect(deleteCommands(entries, 'netfilter', {})).toMatchObject({ lines: [], leftOut: 1 });
  },
);

test.each([
  ['icmpv6', 'src=fd00::1,dst=fd00::2,id=7,type=128,code=0'],
  ['dccp', 'src=10.0.0.1,dst=10.0.0.2,sport=7,dport=8'],
  ['udplite', 'src=10.0.0.1,dst=10.0.0.2,sport=7,dport=8'],
])('%s, which fails or aborts in Open vSwitch, gets no command there', (protocol, tuple) => {
  const entries = entriesOf(`${protocol},orig=(${tuple}),reply=(${tuple}),zone=7\n`);
  expect(deleteCommands(entries, 'ovs', {})).toMatchObject({ lines: [], leftOut: 1 });
});

test.each([
  [{ node: 'gw1' }, /^# On gw1:\nconntrack -D/],
  [{ node: 'a;$(b)\nc' }, /^# On a___b__c:\nconntrack -D/],
  [{ namespace: { by: 'name', name: 'qrouter-1' } }, /^ip netns exec qrouter-1 conntrack -D/],
  [{ namespace: { by: 'name', name: 'a;b' } }, /^$/],
  [{ namespace: { by: 'name', name: '-all' } }, /^$/],
  [{ namespace: { by: 'process', pid: 42 } }, /^nsenter -t 42 -n conntrack -D/],
  [{ namespace: { by: 'container', name: 'edge' } }, /^# Inside the container edge:\nconntrack/],
])('commands say where they run: %j', (place, expected) => {
  const { lines } = deleteCommands(entriesOf(line()), 'netfilter', place);
  expect(lines.join('\n')).toMatch(expected);
});

test("Open vSwitch's commands name the datapath, or say that it may be needed", () => {
  const linesAt = (place) => deleteCommands(entriesOf(line()), 'ovs', place).lines.join('\n');
  expect(linesAt({ datapath: 'netdev@ovs-netdev' })).toMatch(/^\S+ \S+ netdev@ovs-netdev zone=0 /);
  expect(linesAt({})).toMatch(/^# With several datapaths/);
});

describe.skipIf(!HAS_REAL_TABLE)('on a real table', () => {
  const V4 = '-s 10.0.0.1 -d 10.0.0.2 -r 10.0.0.2 -q 10.0.0.1';
  const V6 = '-s fd00::1 -d fd00::2 -r fd00::2 -q fd00::1';
  const ports = (client, seenAs = client) =>
    `--sport ${client} --dport 53 --reply-port-src 53 --reply-port-dst ${seenAs}`;
  /** Each differs from a neighbour in one thing only. */
  const LOOK_ALIKES = [
    `-p udp ${V4} ${ports(1)}`,
    `-p udp ${V4} ${ports(1)} -w 7`,
    `-p udp ${V4} ${ports(1, 5)} --orig-zone 5`,
    `-p udp ${V4} ${ports(1, 9)} --orig-zone 9`,
    `-p udp ${V4} ${ports(2)} --orig-zone 5`,
    `-p udp ${V4} ${ports(2)} --reply-zone 5`,
    `-p udp ${V4} ${ports(3, 2)} --reply-zone 9`,
    `-p tcp ${V4} ${ports(1)} --state ESTABLISHED`,
    `-p udp ${V6} ${ports(1)}`,
    `-p udp ${V6} ${ports(1)} -w 7`,
    `-p icmp ${V4} --icmp-type 8 --icmp-code 0 --icmp-id 0`,
    `-p icmp ${V4} --icmp-type 8 --icmp-code 0 --icmp-id 1`,
    `-p icmp ${V4} --icmp-type 13 --icmp-code 0 --icmp-id 1`,
    `-p icmpv6 ${V6} --icmpv6-type 128 --icmpv6-code 0 --icmpv6-id 1`,
    `-p icmpv6 ${V6} --icmpv6-type 128 --icmpv6-code 0 --icmpv6-id 2`,
  ];
  const identity = ({ protocol, zone, original, reply }) =>
    JSON.stringify({ protocol, zone, original, reply });
  const identities = (entries) => entries.map(identity).sort();

  function filled() {
    const table = realTable(onTestFinished);
    const refill = () =>
      table.run('conntrack -F', ...LOOK_ALIKES.map((entry) => `conntrack -I ${entry} -t 600`));
    refill();
    return { ...table, refill };
  }

  test.each([
    ['whole', (entry) => entry],
    ['with its reply masked', (entry) => ({ ...entry, reply: { ...entry.reply, src: '<x>' } })],
  ])('the command for an entry, %s, deletes it and no look-alike', (_, shown) => {
    const table = filled();
    const entries = entriesOf(table.list());
    expect(entries).toHaveLength(LOOK_ALIKES.length);
    for (const entry of entries) {
      const command = deleteCommand(shown(entry));
      table.run(command);
      const others = entries.filter((other) => other !== entry);
      expect(identities(entriesOf(table.list())), command).toEqual(identities(others));
      table.refill();
    }
  });

  test("a finding's commands delete all of its entries, in every kind of zone, and no other", async () => {
    const DEAD = '10.244.0.5';
    const ZONES = ['', '-w 7', '-w 8', '--orig-zone 5', '--orig-zone 9'];
    const table = realTable(onTestFinished);
    // Each client port has the same original tuple in every zone, and both backends among them.
    const inserts = Array.from({ length: 60 }, (_, index) => {
      const port = 2000 + Math.floor(index / ZONES.length);
      const backend = index % 2 === 0 ? DEAD : '10.244.0.6';
      const tuples = `-s 10.0.0.1 -d 10.96.0.10 -r ${backend} -q 10.0.0.1 ${ports(port, 3000 + index)}`;
      return `conntrack -I -p udp ${tuples} ${ZONES[index % ZONES.length]} -t 29`;
    });
    table.run(...inserts);
    const listed = table.list();
    const endpoints = 'NAME   ENDPOINTS       AGE\ndns    10.244.0.6:53   1d\n';
    const services =
      'NAME   TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)   AGE\n' +
      'dns    ClusterIP   10.96.0.10   <none>        53/UDP    1d\n';
    const { findings } = await diagnosed({
      'ct.txt': listed,
      'ep.txt': endpoints,
      'svc.txt': services,
    });
    const stale = findings.filter(({ code }) => code === 'stale-backend');
    const commandsOf = ({ fix }) => fix.filter((each) => !each.startsWith('#'));
    expect(stale.map((finding) => commandsOf(finding).length)).toEqual([30]);

    table.run(...stale[0].fix);
    const healthy = entriesOf(listed).filter(({ reply }) => reply.src !== DEAD);
    expect(identities(entriesOf(table.list()))).toEqual(identities(healthy));
  });

  test('an entry that was made again with another backend is spared', () => {
    const table = realTable(onTestFinished);
    const insert = (backend) =>
      `conntrack -I -p udp -s 10.0.0.1 -d 10.96.0.10 -r ${backend} -q 10.0.0.1 ${ports(1)} -t 600`;
    table.run(insert('10.244.0.5'));
    const command = commandFor(table.list());
    table.run('conntrack -F', insert('10.244.0.6'), `${command} || true`);
    expect(entriesOf(table.list())).toHaveLength(1);
  });
});
