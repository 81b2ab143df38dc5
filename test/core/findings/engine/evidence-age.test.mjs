// Evidence that is of another place or time than the table, or that later evidence has overtaken.
import { describe, expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { capture, many, WAITING } from '../../../support/findings.mjs';
import { saved } from '../../../support/rules.mjs';

const STREAM = {
  protocol: 'udp',
  dialled: '10.96.0.5:1812',
  server: '10.2.0.8:1812',
  timeout: 119,
};
const dnatTo = (backend) => `PREROUTING -d 10.96.0.5/32 -j DNAT --to-destination ${backend}`;
const rulesFor = (backend) => saved({ mangle: [], nat: [`-A ${dnatTo(backend)}`] });

const typed = (command, output = '') => `root@gw:~# ${command}\n${output}`;
const LISTING = typed('iptables-save', rulesFor('10.2.0.9'));
const TABLE = typed('conntrack -L', many(3, STREAM));

const deletes = ({ findings }) =>
  findings.some(({ fix }) => fix.some((each) => each.includes('conntrack -D')));

describe('a listing of rules, and commands that change them', () => {
  const edit = typed(`iptables -t nat -I ${dnatTo('10.2.0.8')}`);

  test.each([
    ['an inserted rule', edit],
    ['a rule that is deleted by its number', typed('iptables -t nat -D PREROUTING 1')],
    ['iptables-restore', typed('iptables-restore < new.rules')],
    ['a file that nft loads', typed('nft -f /etc/nftables.conf')],
    ['a flush by nft', typed('nft flush ruleset')],
  ])('is out of date after %s', async (_, command) => {
    const result = await diagnosed(LISTING + command + TABLE);
    expect([deletes(result), result.warnings]).toEqual([false, []]);
    expect(result.conclusion).toContain('But the rules are from another time.');
  });

  test.each([
    ['only tests a file', LISTING + typed('iptables-restore --test new.rules') + TABLE],
    ['comes before it', edit + LISTING + TABLE],
    ['comes after the dump', LISTING + TABLE + edit],
    ['is followed by a new listing', LISTING + edit + LISTING + TABLE],
    ['is of the other family', LISTING + typed('ip6tables -t nat -F') + TABLE],
    ['ran in another namespace', LISTING + typed('ip netns exec a iptables -t nat -F') + TABLE],
    ['failed', `${LISTING}${edit}iptables: No chain/target/match by that name.\n${TABLE}`],
  ])('holds where the command %s', async (_, paste) => {
    expect(deletes(await diagnosed(paste))).toBe(true);
  });
});

test.each([
  ['/proc/812/net', false],
  ['/proc/1/net', true],
  ['/proc/self/net', true],
])("the node's rules judge the table in %s: %s", async (folder, isJudged) => {
  const paste = LISTING + typed(`cat ${folder}/nf_conntrack`, many(3, STREAM));
  expect(deletes(await diagnosed(paste))).toBe(isJudged);
});

describe('entries that conntrack -D printed', () => {
  const unanswered = many(3, { ...STREAM, unreplied: true, timeout: 29 });
  const deletion = typed(
    'conntrack -D -d 10.96.0.5',
    `${unanswered}conntrack v1.4.7 (conntrack-tools): 3 flow entries have been deleted.\n`,
  );

  test('are told, and not deleted again', async () => {
    const result = await diagnosed(LISTING + deletion);
    expect(result.findings).toMatchObject([{ code: 'stale-backend', severity: 'info', fix: [] }]);
    expect(result.conclusion).toContain('the entries are gone now');
  });

  test('between a failure and its cure, leave a note that it later worked', async () => {
    const cured = typed('conntrack -L', many(3, { ...STREAM, server: '10.2.0.9:1812' }));
    const result = await diagnosed(LISTING + typed('conntrack -L', unanswered) + deletion + cured);
    expect(result.findings).toMatchObject([
      { severity: 'info', connectionCount: 3, message: expect.stringMatching(/later worked\.$/) },
    ]);
    expect(result.conclusion).toBe(result.findings[0].message);
  });
});

describe('handshakes that wait in a dump', () => {
  const flows = [1, 2, 3].map((host) => ({
    client: `10.1.0.${host}:5000`,
    dialled: '10.96.0.5:443',
    server: '10.2.0.8:443',
  }));
  const dump = capture('gw', flows.map((flow) => line({ ...flow, ...WAITING })).join(''));
  const taken = Date.parse(/time=(\S+)/.exec(dump)[1]) / 1000;

  test.each([
    ['are answered after it', flows, 4, 'info'],
    ['were answered only before it', flows, -400, 'warning'],
    ['are answered in part', flows.slice(1), 4, 'warning'],
    ['get another backend', flows.map((f) => ({ ...f, server: '10.2.0.9:443' })), 4, 'warning'],
  ])('and, by the events, %s', async (_, answered, seconds, severity) => {
    const events = answered.map((flow) => `[${taken + seconds}.000000]\t [UPDATE] ${line(flow)}`);
    const { findings } = await diagnosed({ 'table.txt': dump, 'events.log': events.join('') });
    expect(findings).toMatchObject([{ code: 'no-reply', severity }]);
    expect(findings[0].message.endsWith('It later worked.')).toBe(severity === 'info');
  });
});

describe('a UDP flow to an old backend, beside tcpdump', () => {
  const request = (second) =>
    `08:00:0${second}.100000 IP 10.1.0.2.7000 > 10.2.0.8.1812: UDP, length 9\n`;
  const reply = (second) =>
    `08:00:0${second}.200000 IP 10.2.0.8.1812 > 10.1.0.2.7000: UDP, length 9\n`;

  test.each([
    ['replies come', request(1) + reply(1) + request(2) + reply(2) + request(3), false],
    ['replies have stopped', request(1) + reply(1) + request(2) + request(4) + request(6), true],
    ['no reply shows', request(1), true],
  ])('%s', async (_, packets, isDeleted) => {
    const table = typed('conntrack -L', line({ ...STREAM, client: '10.1.0.2:7000' }));
    const result = await diagnosed(LISTING + table + typed('tcpdump -n udp', packets));
    expect([deletes(result), result.warnings.length > 0]).toEqual([isDeleted, isDeleted]);
  });
});

test.each([
  ['a port that Docker forwards', '192.0.2.1:1812', '172.17.0.2:1812', 0],
  ['a pod', '10.96.0.5:1812', '10.244.7.2:1812', 1],
])("every namespace's endpoints, and %s", async (_, dialled, server, warnings) => {
  const endpoints =
    'NAMESPACE   NAME   ENDPOINTS        AGE\nshop        web    10.244.1.3:80    9d\n';
  const toWeb = line({ dialled: '10.96.0.9:80', server: '10.244.1.3:80' });
  const table = typed('conntrack -L', many(3, { ...STREAM, dialled, server }) + toWeb);
  const result = await diagnosed(table + typed('kubectl get endpoints -A', endpoints));
  expect(result.warnings).toHaveLength(warnings);
});
