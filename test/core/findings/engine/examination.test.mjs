import { expect, test } from 'vitest';
import { analyzed, line, lines } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { fixture, sample } from '../../../support/files.mjs';
import {
  BACKEND,
  capture,
  clientAt,
  many,
  TRANSLATED,
  WAITING,
  waitingFor,
  warningsIn,
} from '../../../support/findings.mjs';

const ENDPOINTS = '10.0.0.5\n';
const STALE = { protocol: 'udp', timeout: 119, dialled: '10.0.0.2:5060', server: '10.0.0.6:5060' };
const withEndpoints = (input) =>
  diagnosed(input, { endpoints: { name: 'endpoints', text: ENDPOINTS } });

test.each([
  'busy/quiet/before.txt',
  'busy/quiet/after.txt',
  'ovn/db-recreate-default/before.dump-conntrack.txt',
  'pastes/11-ovs-dump-two-zones.txt',
])('%s raises no warning', (file) => {
  expect(warningsIn(analyzed(fixture(file)))).toEqual([]);
});

test('a flow seen on two nodes, translated on the first, raises no warning', () => {
  const paste = `node1:\n${line(TRANSLATED)}node2:\n${line({ dialled: BACKEND })}`;
  expect(analyzed(paste).findings).toEqual([]);
});

test('warnings come first, and then the finding with more connections', () => {
  const tunnel = many(9, { protocol: 'udp', dialled: '10.0.0.9:4789', unreplied: true });
  const few = many(3, waitingFor('10.0.0.7:80'));
  const more = many(5, waitingFor('10.0.0.8:80'));
  expect(analyzed(tunnel + few + more).findings).toMatchObject([
    { severity: 'warning', count: 5 },
    { severity: 'warning', count: 3 },
    { severity: 'info', count: 9 },
  ]);
});

test('connections that fail come before a table that only fills', () => {
  const tunnel = many(120, { protocol: 'udp', dialled: '10.0.0.9:4789', unreplied: true });
  const { findings } = analyzed(tunnel + many(3, waitingFor(BACKEND)));
  expect(warningsIn({ findings }).map(({ code }) => code)).toEqual(['no-reply', 'tunnel-tracked']);
});

test('a dead backend in 25 zones is one finding, whose fix has every entry', async () => {
  const dump = lines(50, (index) => ({
    ...STALE,
    client: clientAt(index),
    zone: 1 + (index % 25),
  }));
  const { findings } = await withEndpoints(dump);
  expect(findings).toMatchObject([{ code: 'stale-backend', connectionCount: 50 }]);
  expect(new Set(findings[0].fix).size).toBe(50);
});

test('on two nodes it is one finding too, whose fix says where to run each command', async () => {
  const { findings } = await withEndpoints({
    'a.txt': capture('node-a', many(2, STALE)),
    'b.txt': capture('node-b', many(1, STALE, 50)),
  });
  expect(findings).toMatchObject([{ connectionCount: 3 }]);
  expect(findings[0].fix.map((command) => command.slice(0, 12))).toEqual([
    '# On node-a:',
    'conntrack -D',
    'conntrack -D',
    '# On node-b:',
    'conntrack -D',
  ]);
});

test('what is only odd does not join a warning of the same cause', async () => {
  const tunnel = (count) =>
    many(count, { protocol: 'udp', dialled: '10.0.0.9:4789', unreplied: true });
  const { findings } = await diagnosed({
    'a.txt': capture('node-a', tunnel(120)),
    'b.txt': capture('node-b', tunnel(2) + many(200, {}, 500)),
  });
  expect(findings).toMatchObject([{ severity: 'warning', count: 120, node: 'node-a' }]);
});

test('a cause takes in a symptom on its connections, and leaves one on others', async () => {
  const query = { protocol: 'udp', dialled: '10.0.0.10:53', unreplied: true, timeout: 25 };
  const cause = many(3, query) + many(5, { ...query, server: '10.0.3.3:53', unreplied: false }, 50);
  const { warnings } = await diagnosed(cause + many(4, waitingFor(BACKEND), 100));
  expect(warnings).toMatchObject([
    { code: 'nat-missing', symptoms: ['no-reply'] },
    { code: 'no-reply', connectionCount: 4 },
  ]);
});

test('a symptom stays when a cause explains only some of its connections', async () => {
  const stuck = (count, fields, first) =>
    many(count, { ...WAITING, server: '10.0.0.6:5060', ...fields }, first);
  const direct = stuck(2, { dialled: '10.0.0.6:5060' }, 50);
  const { warnings } = await withEndpoints(stuck(3) + direct);
  expect(warnings.map(({ code }) => code)).toEqual(['stale-backend', 'no-reply']);
});

test('a table that a flush left empty is still compared with the one before', async () => {
  const log = '2026-03-04T10:00:05.000Z|00064|ct_dpif|DBG|system@ovs-system: ct_flush: zone 0\n';
  const { warnings } = await diagnosed({
    '1.txt': capture('n', many(9, TRANSLATED)),
    '2.txt': capture(
      'n',
      'conntrack v1.4.7 (conntrack-tools): 0 flow entries have been shown.\n',
      9,
    ),
    'ovs-vswitchd.log': log,
  });
  expect(warnings).toMatchObject([{ code: 'flush' }]);
});

test('a connection in several zones counts once, as its client dialled it', async () => {
  const dump =
    many(2, { ...WAITING, dialled: BACKEND, zone: 7 }) +
    many(2, { ...WAITING, ...TRANSLATED, zone: 3 });
  expect((await diagnosed(dump)).findings).toMatchObject([
    {
      count: 4,
      connections: ['tcp 10.1.0.0:20000 10.0.0.2:6443', 'tcp 10.1.0.1:20001 10.0.0.2:6443'],
    },
  ]);
});

test('a check counts the findings that are not listed', async () => {
  const dump = lines(26, (index) => ({
    ...waitingFor(`10.0.5.${index % 13}:80`),
    client: clientAt(index),
  }));
  const { findings, checks } = await diagnosed(dump);
  expect(findings).toHaveLength(10);
  expect(checks.find(({ code }) => code === 'no-reply').unlisted).toBe(3);
});

test.each([
  ['first', (broken, working) => `broken:\n${broken}\nworking:\n${working}`],
  ['last', (broken, working) => `working:\n${working}\nbroken:\n${broken}`],
])('a ticket can quote the broken entry %s', async (_, ticket) => {
  const udp = { protocol: 'udp', unreplied: true };
  const { warnings } = await diagnosed(ticket(line(udp), line({ ...udp, ...TRANSLATED })));
  expect(warnings.map(({ code }) => code)).toContain('nat-missing');
});

test("a finding's filter lists its entries and no others", () => {
  const dump = sample('after.txt');
  const { findings } = analyzed(dump);
  expect(findings).not.toEqual([]);
  for (const { filter, count, lines: first } of findings) {
    const listed = analyzed(dump, { filter }).entries.map((entry) => entry.line);
    expect(listed, filter).toHaveLength(count);
    expect(listed).toEqual(expect.arrayContaining(first));
  }
});
