import { describe, expect, test } from 'vitest';
import { compared, flushesIn, inputOf, investigated, line, lines } from '../../support/core.mjs';
import { claimsIn } from '../../support/logs.mjs';

const sudo = (command) =>
  `2026-03-04T10:00:05+00:00 n1 sudo[51]: root : TTY=pts/0 ; USER=root ; COMMAND=/usr/bin/${command}`;
const TOOL = 'conntrack v1.4.7 (conntrack-tools):';
const EMPTIED = `${TOOL} connection tracking table has been emptied.`;

describe.each([
  ['typed', (command) => command],
  ['under sudo', sudo],
])('a command %s', (_, traceOf) => {
  test.each([
    ['conntrack -F', 'every zone'],
    ['conntrack --fl -f ipv6', 'every zone'],
    ['conntrack -F conntrack 2>/dev/null', 'every zone'],
    ['conntrack -D -w 12 -p tcp', 'tcp entries in zone 12'],
    ['conntrack --del -d10.0.0.2 -pudp --dport=53', 'udp entries to 10.0.0.2:53'],
    ['conntrack -Dw 7', 'zone 7'],
    ['conntrack -D -f ipv6', 'IPv6 entries'],
    ['conntrack -D -s 10.0.0.0/8', 'some entries'],
    ['conntrack -D -d $VIP', 'some entries'],
    ['conntrack -D -d 10.0.0.2 --state CLOSE', 'some entries to 10.0.0.2'],
    ['conntrack -L -w 0 | grep 6443 > before.txt; conntrack -F', 'every zone'],
    ['sh -c "echo now; conntrack -D -w 3"', 'zone 3'],
    ['nsenter -t 1 -n conntrack -F', 'every zone'],
    ['nsenter -t 4711 -m conntrack -F', 'every zone'],
    ['docker run --net=host tools conntrack -F', 'every zone'],
    ['conntrackd -C /etc/conntrackd.conf -F', 'every zone'],
    ['ovs-appctl dpctl/flush-conntrack zone=3', 'zone 3'],
    ['ovs-appctl dpctl/flush-conntrack zone=$Z', 'some entries'],
    ["ovs-dpctl flush-conntrack 'ct_nw_dst=10.0.0.2,ct_nw_proto=6'", 'tcp entries to 10.0.0.2'],
    ['ovs-ofctl ct-flush-zone br-int 5', 'zone 5'],
    ['ovs-ofctl ct-flush br-int zone=5', 'zone 5'],
    ['ovs-ofctl -O OpenFlow15 ct-flush br-int zone=5 mark=0x1', 'some entries in zone 5'],
  ])('is a likely flush: %s', (command, scope) =>
    expect(claimsIn(traceOf(command))).toEqual([`likely: ${scope}`]),
  );

  test.each([
    'conntrack -F -w 5',
    'conntrack -F -p udp',
    'conntrack -F expect',
    'conntrack -D --dport 53 -p udp',
    'conntrack -D --help',
    'conntrack -L',
    'conntrackd -f internal',
    'conntrackd -F expect',
    'iptables -F',
    'grep "conntrack -F" /root/.bash_history',
    'grep -E "a|conntrack -F" messages',
    'git commit -m "Run conntrack -F at boot"',
    'echo conntrack -F',
  ])('deletes nothing: %s', (command) => expect(claimsIn(traceOf(command))).toEqual([]));

  test.each([
    ['ssh n2 conntrack -F', 'on another host'],
    ['ssh n2 "date; sudo conntrack -F"', 'on another host'],
    ['ansible all -a "conntrack -F"', 'on another host'],
    ['docker exec web conntrack -F', 'in a container'],
    ['kubectl -n shop exec db -- conntrack -F', 'in a container'],
    ['oc rsh ovs-x ovs-appctl dpctl/flush-conntrack', 'in a container'],
    ['ip netns exec blue conntrack -F', 'in another network namespace'],
    ['nsenter -t 4711 -n conntrack -F', 'in another network namespace'],
  ])('is only a hint when it ran elsewhere: %s', (command, place) =>
    expect(flushesIn(traceOf(command)).flushes).toMatchObject([
      { strength: 'possible', source: expect.stringContaining(place) },
    ]),
  );
});

test.each([
  ['type=PROCTITLE msg=audit(1798196161.979:12): proctitle=636F6E6E747261636B002D46', 'every zone'],
  [
    'type=USER_CMD msg=audit(1798196161.979:12): cmd=636F6E6E747261636B202D44202D772037 terminal=pts/0',
    'zone 7',
  ],
  [
    'type=EXECVE msg=audit(1798196161.979:12): argc=4 a0="conntrack" a1="-D" a2="-w" a3="7"',
    'zone 7',
  ],
  ["Running command: ['conntrack', '-D', '-p', 'tcp', '-w', '4097']", 'tcp entries in zone 4097'],
  ['[root@n1 ansible]# conntrack -F', 'every zone'],
  [': 1798196161:0;conntrack -F', 'every zone'],
  ['(root) CMD (/usr/sbin/conntrack -F)', 'every zone'],
  ['I ran `conntrack -F` and it came back - for a while.', 'every zone'],
])('other traces: %s', (line, scope) => expect(claimsIn(line)).toEqual([`likely: ${scope}`]));

test.each([
  'sudo[9]: alice : command not allowed ; COMMAND=/usr/sbin/conntrack -F',
  '$ conntrack -F\n-bash: conntrack: command not found',
  `$ conntrack -F\n${TOOL} Operation failed: sorry, you must be root`,
  `# conntrack -D -s 192.0.2.1\n${TOOL} 0 flow entries have been deleted.`,
])('a command that failed is no flush: %s', (text) => expect(claimsIn(text)).toEqual([]));

test("the tool's answer is about the place where its command ran", () => {
  expect(claimsIn(`$ conntrack -F\n${EMPTIED}`)).toEqual(['proven: every zone']);
  expect(claimsIn(`$ docker exec web conntrack -F\n${EMPTIED}`)).toEqual(['possible: every zone']);
});

test("for a namespace's dumps, its own commands count and the host's do not", () => {
  const log = [
    'ip netns exec blue conntrack -D -w 1',
    'ip netns exec red conntrack -D -w 2',
    'conntrack -D -w 3',
  ].join('\n');
  const dump = inputOf('dump', 'dump', `$ ip netns exec blue conntrack -L\n${line()}`);
  const { flushes } = investigated('analyze', [dump, inputOf('log', 'log', log)]);
  expect(flushes.map(({ strength, scope }) => `${strength}: zone ${scope.zone}`)).toEqual([
    'likely: zone 1',
    'possible: zone 2',
    'possible: zone 3',
  ]);
});

test.each([
  ['ip netns exec gw', 'ip netns exec gw', 'likely'],
  ['ssh n1', 'ssh n1 sudo', 'likely'],
  ['ssh n1', 'ssh n2', 'possible'],
  ['ip netns exec gw', '', 'possible'],
])(
  'in a session that lists under "%s", a flush under "%s" is %s',
  (listing, flushing, strength) => {
    const dump = (server) =>
      `$ ${listing} conntrack -L\n${lines(2, (n) => ({ client: `10.0.8.4:${4000 + n}`, server }))}`;
    const session = `${dump('10.0.0.5:6443')}$ ${flushing} conntrack -F\n${dump('10.0.0.6:6443')}`;
    const logged = compared([session]).flushes.filter((flush) => flush.lines.length > 0);
    expect(logged.map((flush) => flush.strength)).toEqual([strength]);
  },
);
