import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { describe, expect, onTestFinished, test } from 'vitest';
import { diagnose, restore } from '../../../src/api/library';
import { cli } from '../../support/cli.mjs';
import { line, lines } from '../../support/core.mjs';
import { fixturePath, ROOT, sample, scratch } from '../../support/files.mjs';

const NAT = { server: '10.0.0.5:6443' };
const LOST = line(NAT);
const OTHER = line({ client: '10.0.128.9:1000' });
const SAMPLE = ['before.txt', 'after.txt'].map((name) => path.join(ROOT, 'media', 'sample', name));

const inputsOf = (texts) => texts.map((text, at) => ({ name: `dump${at + 1}.txt`, text }));
const restored = (texts, options) => restore(inputsOf(texts), options);
const captured = (second, table, origin = 'host=gw boot-id=b-1') =>
  `# conntrack-lens capture format=1 time=2026-12-25T10:00:${second}Z ${origin}\n${table}`;

/** What becomes of the first entry of the first dump. */
async function outcome(texts, options) {
  const { putBack, leftOut } = await restored(texts, options);
  const [first] = [...putBack.map((entry) => ({ entry, reason: 'put back' })), ...leftOut].sort(
    (a, b) => a.entry.line - b.entry.line,
  );
  return first.reason;
}

describe('by the dump from before', () => {
  test.each([
    ['DNAT', LOST, 'put back'],
    ['a mark', line().replace('mark=0', 'mark=3'), 'put back'],
    ['neither', line(), 'needs-nothing'],
    [
      "no NAT, but the port that another's had to leave",
      line({ dialled: NAT.server }) + line({ ...NAT, seenAs: '10.0.128.4:999' }),
      'put back',
    ],
    ['a handshake', line({ ...NAT, state: 'SYN_SENT', unreplied: true }), 'not-open'],
    ['a closed connection', line({ ...NAT, state: 'TIME_WAIT' }), 'not-open'],
    ['UDP that nobody answered', line({ ...NAT, protocol: 'udp', unreplied: true }), 'not-open'],
    [
      'an offloaded connection',
      LOST.replace('431999 ESTABLISHED ', '').replace('ASSURED', 'OFFLOAD'),
      'put back',
    ],
    ['SCTP', LOST.replace('tcp 6', 'sctp 132'), 'protocol'],
    ['a helper', line({ ...NAT, tail: 'helper=ftp' }), 'helper'],
    ['labels', LOST.replace('use=1', 'use=1 labels=blocked'), 'labels'],
    ['a masked address', LOST.replaceAll('10.0.128.4', '<client>'), 'incomplete'],
    ['a masked port', LOST.replaceAll('46122', '<port>'), 'incomplete'],
    ['a masked zone', line({ ...NAT, zone: '<zone>' }), 'incomplete'],
  ])('an entry with %s', async (_, text, expected) => {
    expect(await outcome([text])).toBe(expected);
  });

  test('under tcp_loose=0, TCP is lost with no NAT too', async () => {
    const context = [{ name: 'sysctl.txt', text: 'net.netfilter.nf_conntrack_tcp_loose = 0\n' }];
    expect(await outcome([line()], { context })).toBe('put back');
  });

  test("in a zone of OVN's, a mark can show a label that the dump does not", async () => {
    const text = line({ ...NAT, zone: 2 }).replace('mark=0', 'mark=196608');
    const log = [{ name: 'ct-zone-list.txt', text: 'GR_node1_dnat 2\nGR_node1_snat 3\n' }];
    expect([await outcome([text], { log }), await outcome([text])]).toEqual(['labels', 'put back']);
  });

  test('what conntrack -D printed serves as the dump', async () => {
    const count = 'conntrack v1.4.7 (conntrack-tools): 1 flow entries have been deleted.\n';
    expect(await outcome([LOST + count])).toBe('put back');
  });
});

describe('by what came later', () => {
  const MOVED = { server: '10.0.0.6:6443' };
  test.each([
    ['is gone', '', 'put back'],
    ['is still there', LOST, 'intact'],
    ['has an unanswered pickup', line({ ...MOVED, unreplied: true, timeout: 299 }), 'put back'],
    ['has closed', line({ ...NAT, state: 'TIME_WAIT', timeout: 100 }), 'closed'],
    ['gave way to a new connection', line(MOVED), 'replaced'],
    ['gave way to a handshake', line({ ...MOVED, state: 'SYN_SENT', unreplied: true }), 'replaced'],
  ])('an entry that %s', async (_, later, expected) => {
    expect(await outcome([LOST + OTHER, later + OTHER])).toBe(expected);
  });

  test("an answered pickup is told from a new connection by the node's own limit", async () => {
    const later = line({ ...MOVED, timeout: 500 }) + OTHER;
    const limit = 'net.netfilter.nf_conntrack_tcp_timeout_unacknowledged = 600\n';
    expect(await outcome([LOST + OTHER, later])).toBe('replaced');
    expect(await outcome([LOST + OTHER, later + limit])).toBe('put back');
  });

  test('an entry that came back without its mark', async () => {
    expect(await outcome([LOST.replace('mark=0', 'mark=3'), LOST])).toBe('put back');
  });

  test('all are left out after a reboot', async () => {
    const dumps = [captured(10, LOST), captured(40, OTHER, 'host=gw boot-id=b-2')];
    const { script, leftOut } = await restored(dumps);
    expect(leftOut).toMatchObject([{ reason: 'rebooted' }]);
    expect(script).not.toContain('46122');
  });

  test('events show which were reset', async () => {
    const { putBack, leftOut } = await restore(path.dirname(fixturePath('masquerade/before.txt')));
    expect(leftOut.filter(({ reason }) => reason === 'reset')).toHaveLength(4);
    expect(putBack).toHaveLength(4);
  });

  const rulesTo = (rule) =>
    `*nat\n:PREROUTING ACCEPT [0:0]\n:INPUT ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\n:POSTROUTING ACCEPT [0:0]\n${rule}\nCOMMIT\n`;
  const dnat = (backend) =>
    rulesTo(`-A PREROUTING -d 10.0.0.2/32 -j DNAT --to-destination ${backend}`);
  const snat = (address) =>
    rulesTo(`-A POSTROUTING -s 10.0.128.4/32 -j SNAT --to-source ${address}`);
  const addresses = (address) => `lo UNKNOWN 127.0.0.1/8\neth0 UP ${address}/24\n`;
  const service = (backend) =>
    'NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE\napi ClusterIP 10.0.0.2 <none> 6443/TCP 1d\n\n'.replaceAll(
      ' ',
      '   ',
    ) + `NAME   ENDPOINTS   AGE\napi   ${backend}:6443   1d\n`;
  const MASQUERADED = line({ seenAs: '192.0.2.1:5000' });
  test.each([
    ['the same backend in the rules', LOST, '', dnat('10.0.0.5'), 'put back'],
    ['another backend in the rules', LOST, '', dnat('10.0.0.6'), 'backend-gone'],
    ['its rule deleted', LOST, dnat('10.0.0.5'), rulesTo(''), 'backend-gone'],
    ['NAT that was never in the rules', LOST, rulesTo(''), rulesTo(''), 'put back'],
    [
      'a mark, and a DNAT rule that is newer than it',
      line().replace('mark=0', 'mark=3'),
      '',
      dnat('10.0.0.6'),
      'put back',
    ],
    ['its backend among the endpoints', LOST, '', service('10.0.0.5'), 'put back'],
    ['its backend not among them', LOST, '', service('10.0.0.6'), 'backend-gone'],
    ['another SNAT address in the rules', MASQUERADED, '', snat('192.0.2.2'), 'snat-gone'],
    [
      'an address that the node lost',
      MASQUERADED,
      addresses('192.0.2.1'),
      addresses('192.0.2.2'),
      'snat-gone',
    ],
    [
      'an address that was never its own',
      MASQUERADED,
      addresses('192.0.2.2'),
      addresses('192.0.2.2'),
      'put back',
    ],
  ])('an entry with %s', async (_, entry, earlier, later, expected) => {
    expect(await outcome([entry + OTHER + earlier, OTHER + later])).toBe(expected);
  });

  test('before planned work, TCP that has outlived its rule is kept', async () => {
    expect(await outcome([LOST + dnat('10.0.0.6')])).toBe('put back');
  });
});

describe('of several dumps', () => {
  const open = (first) => lines(20, (at) => ({ ...NAT, client: `10.0.128.4:${first + at}` }));
  const strays = (first) =>
    lines(10, (at) => ({
      client: NAT.server,
      dialled: `10.0.128.4:${first + at}`,
      unreplied: true,
      timeout: 299,
    }));
  const TWO_FLUSHES = [
    captured(10, open(2000)),
    captured(15, strays(2000)),
    captured(20, open(3000)),
    captured(25, open(3000) + OTHER),
    captured(
      30,
      strays(3000) + line({ ...NAT, client: '10.0.128.4:3015', state: 'CLOSE', timeout: 4 }),
    ),
    captured(45, strays(3000)),
  ];

  test('it takes the last before the latest flush, and follows its entries to the end', async () => {
    const { before, after, putBack, leftOut } = await restored(TWO_FLUSHES);
    expect([before.file, after.file]).toEqual(['dump4.txt', 'dump6.txt']);
    expect(putBack).toHaveLength(19);
    expect(leftOut.map(({ reason }) => reason)).toEqual(['closed', 'needs-nothing']);
  });

  test('a flush under idle connections counts, though nothing proves it', async () => {
    const dumps = [captured(10, open(2000)), captured(20, ''), captured(30, OTHER)];
    const { putBack, problems } = await restored(dumps);
    expect(putBack).toHaveLength(20);
    expect(problems).not.toContainEqual(expect.objectContaining({ code: 'no-flush' }));
  });

  test('it urges the script only where the dumps show a flush', async () => {
    const ended = await restored([captured(10, LOST + OTHER), captured(20, OTHER)]);
    expect(ended.putBack).toHaveLength(1);
    expect(ended.conclusion).toMatch(/no flush, so they may simply have ended/);
    expect((await restored(TWO_FLUSHES)).conclusion).toMatch(/Run it there as root, soon\.$/);
  });

  test('with no flush it takes the last, and says so', async () => {
    const { before, problems } = await restored([10, 20, 30].map((at) => captured(at, LOST)));
    expect(before.file).toBe('dump3.txt');
    expect(problems).toMatchObject([{ code: 'no-flush' }]);
  });
});

describe('it refuses', () => {
  const OVS =
    'tcp,orig=(src=10.0.128.4,dst=10.0.0.2,sport=1,dport=2),reply=(src=10.0.0.5,dst=10.0.128.4,sport=2,dport=1)';
  const ROUTEROS =
    ' 0  SAC protocol=tcp src-address=10.0.0.1:1 dst-address=10.0.0.2:2 reply-src-address=10.0.0.5:2 reply-dst-address=10.0.0.1:1 tcp-state=established timeout=23h59m\n';
  test.each([
    ["the userspace datapath's table, by its ids", [`${OVS},id=0,status=0\n`], 'userspace-tracker'],
    [
      'the same, by its command',
      [`$ ovs-appctl dpctl/dump-conntrack netdev@ovs-netdev\n${OVS}\n`],
      'userspace-tracker',
    ],
    ["RouterOS's table", [ROUTEROS], 'other-tracker'],
    ['events', [`[DESTROY] ${LOST}`], 'only-events'],
    ['an empty dump from before', ['', LOST], 'no-entries'],
    ['dumps in the wrong order', [sample('after.txt'), sample('before.txt')], 'wrong-order'],
    [
      'dumps of two nodes',
      [captured(10, LOST, 'host=a'), captured(20, LOST, 'host=b')],
      'two-nodes',
    ],
    [
      'dumps of two namespaces',
      [captured(10, LOST, 'netns=1'), captured(20, LOST, 'netns=2')],
      'two-namespaces',
    ],
    ['a name that is no name', [captured(10, LOST, "host=gw boot-id=1'2")], 'odd-name'],
  ])('%s', async (_, texts, code) => {
    await expect(restored(texts)).rejects.toMatchObject({ sentence: { code } });
  });
});

test('the script holds no text of a file, and no file name', async () => {
  const text = `${LOST.replace('use=1', 'secctx=MARKER use=1')}${LOST.replaceAll('10.0.128.4', '<MARKER>')}`;
  const { script, putBack } = await restore({ name: 'MARKER.txt', text });
  expect(putBack).toHaveLength(1);
  expect(script).not.toContain('MARKER');
});

test('a script that is saved beside the dumps is taken for no input', async () => {
  const files = { 'before.txt': sample('before.txt'), 'after.txt': sample('after.txt') };
  const folder = scratch(files, onTestFinished);
  const { conclusion } = await diagnose(folder);
  fs.writeFileSync(path.join(folder, 'restore.sh'), (await restore(folder)).script);
  expect(await diagnose(folder)).toMatchObject({ conclusion, logs: [], problems: [] });
});

test.each([
  ['verdict == broken and src == 10.0.128.4', SAMPLE, 5],
  ['zone == 7', SAMPLE.slice(0, 1), 3],
])('the filter %s narrows it', async (filter, dumps, count) => {
  expect((await restore(dumps, { filter })).putBack).toHaveLength(count);
});

describe('the command line', () => {
  test('prints the script, and says on standard error what it covers', async () => {
    const { script, conclusion } = await restore(SAMPLE);
    expect(conclusion).toContain('covers 9 connections');
    expect(cli(['restore', ...SAMPLE])).toEqual({
      status: 0,
      stdout: script,
      stderr: `${conclusion}\n`,
    });
  });

  test('prints JSON that fits the schema, as the library returns it', async () => {
    const schema = JSON.parse(
      fs.readFileSync(path.join(ROOT, 'docs', 'report.schema.json'), 'utf8'),
      (_, value) => (value?.properties ? { ...value, additionalProperties: false } : value),
    );
    const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
    const printed = JSON.parse(cli(['restore', ...SAMPLE, '--format', 'json']).stdout);
    validate(printed);
    expect(validate.errors).toBeNull();
    expect(printed).toStrictEqual(await restore(SAMPLE));
    expect(printed.putBack.length + printed.leftOut.length).toBe(printed.before.entries);
  });

  test.each([
    ['csv', /^put-back,3,tcp/m],
    ['markdown', /## Entries \(9\)/],
  ])('lists the entries as %s', (format, expected) => {
    expect(cli(['restore', ...SAMPLE, '--format', format]).stdout).toMatch(expected);
  });

  test('refuses --anonymize', () => {
    expect(cli(['restore', ...SAMPLE, '--anonymize'])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('needs the real addresses'),
    });
  });
});

test.each(['compare', 'diagnose'])(
  '%s names the cure of a flush, and of nothing else',
  (command) => {
    expect(cli([command, ...SAMPLE]).stdout).toMatch(/^[^\n]*broke\.\n\nTo undo it.*restore/);
    expect(cli([command, SAMPLE[0], SAMPLE[0]]).stdout).not.toContain('restore');
  },
);
