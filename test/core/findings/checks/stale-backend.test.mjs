import { expect, onTestFinished, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { capture, found, many, TRANSLATED } from '../../../support/findings.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import {
  clusterTable,
  gatewayStage,
  loadNft,
  onRouter,
  warningsOf,
  WITH_NFT,
} from '../../../support/nat-stage.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { saved } from '../../../support/rules.mjs';
import { attach, hosts, UNACKNOWLEDGED } from '../../../support/stage.mjs';

const endpoints = 'NAME ENDPOINTS AGE\nkubernetes 10.0.0.5:6443 9d\n';
const GONE = { server: '10.0.0.6:6443', timeout: 288 };
const stale = (dump, options) => found('stale-backend', dump, options);

test('a backend that the endpoint list lacks is a warning', () => {
  expect(stale(line(GONE) + many(2, TRANSLATED), { endpoints })).toMatchObject([
    { severity: 'warning', count: 1, lines: [1] },
  ]);
});

test('a list that kubectl abridged gives only info', () => {
  const abridged = endpoints.replace(' 9d', ' + 3 more... 9d');
  expect(stale(line(GONE), { endpoints: abridged })).toMatchObject([{ severity: 'info' }]);
});

test('an entry that is closing is harmless', () => {
  expect(stale(line({ ...GONE, state: 'TIME_WAIT', timeout: 50 }), { endpoints })).toEqual([]);
});

test('ages show a backend that newer flows no longer reach', () => {
  const old = line({ ...GONE, tail: 'delta-time=9000' });
  const newer = (count) => many(count, { ...TRANSLATED, tail: 'delta-time=5' });
  expect(stale(old + newer(10))).toMatchObject([{ severity: 'info', lines: [1] }]);
  expect(stale(old + newer(9)), 'nine can miss one of two backends by chance').toEqual([]);
});

const TO_DB = { client: '10.1.0.7:4000', dialled: '10.96.0.5:5432' };
const TO_OLD = { ...TO_DB, server: '172.17.0.8:5432' };
const STREAM = { ...TO_OLD, protocol: 'udp', timeout: 119 };
const rules = saved({
  mangle: [],
  nat: ['-A PREROUTING -d 10.96.0.5/32 -j DNAT --to-destination 172.17.0.9'],
});
const severities = async (dump, files = { rules }) =>
  (await onRouter('stale-backend', dump, files)).map(({ severity }) => severity);

test.each([
  ['UDP that goes on', STREAM, ['warning']],
  ['UDP that goes one way', { ...STREAM, timeout: 29, unreplied: true }, ['warning']],
  ['TCP whose data is not acknowledged', { ...TO_OLD, timeout: 288 }, ['warning']],
  ['TCP that drains', TO_OLD, ['info']],
  ['UDP that has been silent for a minute', { ...STREAM, timeout: 60 }, ['info']],
  ['TCP that has closed', { ...TO_OLD, state: 'TIME_WAIT', timeout: 100 }, []],
  ['UDP to the backend of the rule', { ...STREAM, server: '172.17.0.9:5432' }, []],
])('by the rules, %s', async (_, entry, expected) => {
  expect(await severities(line(entry) + line({ client: '10.1.0.8:1', timeout: 431000 }))).toEqual(
    expected,
  );
});

test('one stalled connection beside one that is answered now is no dead backend', async () => {
  const dump = line({ ...TO_OLD, timeout: 288 }) + line({ ...TO_OLD, client: '10.1.0.8:1' });
  expect(await severities(dump)).toEqual(['info']);
});

test('UDP that goes on is no fault while its backend answers another client', async () => {
  const exchange = (timeout) =>
    line({ ...STREAM, client: '10.1.0.8:1', timeout }).replace(' [ASSURED]', '');
  expect(await severities(line(STREAM) + exchange(29))).toEqual(['info']);
  expect(await severities(line(STREAM) + exchange(17))).toEqual(['warning']);
});

test("a Service's own endpoints count, and no other's", async () => {
  expect(await severities(line(STREAM), { objects: clusterTable(['172.17.0.9'], 'UDP') })).toEqual([
    'warning',
  ]);
  expect(await severities(line(STREAM), { objects: clusterTable(['172.17.0.8'], 'UDP') })).toEqual(
    [],
  );
});

test('a hostPort is in no endpoint list', async () => {
  const all = `$ kubectl get endpoints -A\n${endpoints}`;
  expect(await severities(line({ ...STREAM, dialled: '198.51.100.2:5432' }), { all })).toEqual([]);
  expect(await severities(line(STREAM), { all })).toEqual(['warning']);
});

test('DNAT that the listed rules have no part in is not stale', async () => {
  const dump = [1, 2].map((host) => line({ ...STREAM, dialled: `10.97.0.${host}:5432` })).join('');
  expect(await severities(dump)).toEqual([]);
});

test.each([
  [
    'many ports of one backend',
    (at) => ({ dialled: `10.96.0.5:${at}`, server: `172.17.0.8:${at}` }),
  ],
  ['many backends of one address', (at) => ({ server: `172.17.0.${at}:5432` })],
])('%s are one finding', async (_, fieldsAt) => {
  const dump = [21, 22, 23].map((at) =>
    line({ ...STREAM, client: `10.1.0.7:${at}`, ...fieldsAt(at) }),
  );
  expect(await onRouter('stale-backend', dump.join(''), { rules })).toMatchObject([
    { count: 3, message: expect.stringContaining('The same holds for 2 more connections') },
  ]);
});

test('a warning does not take in the entries that are only odd', async () => {
  const draining = line({
    ...TO_OLD,
    client: '10.1.0.9:1',
    dialled: '10.96.0.5:80',
    server: '172.17.0.8:80',
  });
  expect(await onRouter('stale-backend', line(STREAM) + draining, { rules })).toMatchObject([
    { severity: 'warning', count: 1 },
    { severity: 'info', count: 1 },
  ]);
});

test('a backend that only changed its port is not called gone', async () => {
  const moved = rules.replace('172.17.0.9', '172.17.0.8:6432');
  const [{ message }] = await onRouter('stale-backend', line(STREAM), { rules: moved });
  expect(message).toContain('to port 5432 of 172.17.0.8, which the rules no longer have');
});

test.each([
  ['that sent all the time and has stopped', [119, 115], 6, 'info'],
  ['that paused as long before', [115, 115], 6, 'warning'],
  ['that went on, and now waits for an answer', [119, 115], 30, 'warning'],
  ['that went on, and waits longer', [119, 111], 30, 'warning'],
  ['that stopped midway between two dumps', [119, 111], 16, 'info'],
])('UDP %s', async (_, [before, after], seconds, severity) => {
  const { findings } = await diagnosed({
    'before/dump': capture('gw', line({ ...STREAM, timeout: before })),
    'after/dump': capture('gw', line({ ...STREAM, timeout: after }), seconds),
    'after/rules': rules,
  });
  expect(findings).toMatchObject([{ code: 'stale-backend', severity }]);
});

test.each([
  ['masquerade its containers', ['-A POSTROUTING -s 172.17.0.0/16 -j MASQUERADE'], ['warning']],
  ['know nothing of that network', ['-A POSTROUTING -s 10.1.0.0/24 -j MASQUERADE'], []],
])('the only published port is removed from rules that %s', async (_, nat, expected) => {
  const published = line({ ...STREAM, client: '203.0.113.9:4000', dialled: '198.51.100.2:5432' });
  expect(await severities(published, { rules: saved({ mangle: [], nat }) })).toEqual(expected);
});

test.skipIf(!HAS_REAL_TABLE)(
  'staged: TCP over IPv6 drains from a backend of an nft map, which then dies',
  async () => {
    const [client, gw, server] = hosts(onTestFinished, 'client', 'gw', 'server');
    gw.route();
    attach(client, 'fd00:1::2/64', gw, 'fd00:1::1/64');
    attach(server, 'fd00:2::2/64', gw, 'fd00:2::1/64');
    const sendTo = (backend) =>
      loadNft(gw, {
        family: 'inet',
        prerouting: [`dnat ip6 to tcp dport map { 80 : ${backend} }`],
      });
    sendTo('fd00:2::2');
    await server.listen(80);
    const flows = await client.open(2, '[fd00:96::1]:80');
    expect(await flows.ask(10_000)).toBe(2);
    sendTo('fd00:2::3');
    expect(await flows.ask()).toBe(2);
    // The client delays its ACK of the answer.
    await gw.collectWhen(/(\d{6} ESTABLISHED[^]*){2}/);
    expect(await warningsOf(gw.collect('gw', WITH_NFT))).toEqual([]);
    server.run('ip addr flush dev to-gw');
    expect(await flows.ask()).toBe(0);
    const files = await gw.collectWhen(UNACKNOWLEDGED, 'gw', WITH_NFT);
    expect(await warningsOf(files)).toEqual([['stale-backend', 2]]);
  },
);

test.skipIf(!HAS_REAL_TABLE)(
  'staged: the only DNAT rule is removed under 40 UDP senders, and the fix deletes them',
  async () => {
    const { client, gw } = gatewayStage();
    gw.run('iptables -t nat -A PREROUTING -p udp --dport 514 -j DNAT --to 203.0.113.2');
    const flows = await client.open(40, '10.1.0.1:514', { protocol: 'udp' });
    await flows.ask(1);
    const before = gw.collect('gw/before');
    gw.run('iptables -t nat -F');
    await flows.ask(1);
    const { warnings } = await diagnosed({ ...gw.collect('gw/after'), ...before });
    expect(warnings).toMatchObject([{ code: 'stale-backend', connectionCount: 40 }]);
    gw.run(...warnings[0].fix);
    await flows.ask(1);
    expect(await warningsOf({ ...gw.collect('gw/after'), ...before })).toEqual([]);
  },
);

test('a slow sender is in use if it has sent since an earlier snapshot already lacked its backend', async () => {
  const dump = (seconds, timeout) => capture('node', line({ ...STREAM, timeout }), seconds);
  const later = { 'after/conntrack.txt': dump(300, 100), 'after/rules.txt': rules };
  const earlier = (text) => ({ 'before/conntrack.txt': dump(0, 110), 'before/rules.txt': text });
  expect(await warningsOf({ ...earlier(rules), ...later })).toEqual([['stale-backend', 1]]);
  expect(await warningsOf({ ...earlier(rules.replace('17.0.9', '17.0.8')), ...later })).toEqual([]);
});
