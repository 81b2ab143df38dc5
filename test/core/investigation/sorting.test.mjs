import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createLoader } from '../../../src/api';
import { select, SELECTIONS } from '../../../src/core';
import { line, NOW } from '../../support/core.mjs';
import { sample, scratch } from '../../support/files.mjs';

const DUMP = line();
const captured = (host, clock) =>
  `# conntrack-lens capture format=1 time=2026-12-25T${clock}Z host=${host} boot-id=1\n${DUMP}`;
const addresses = (...own) =>
  own.map((address, index) => `eth${index} UP ${address}/24\n`).join('');
const route = (gateway) => `default via ${gateway} dev eth0\n`;
const service = (name) =>
  `NAMESPACE   NAME   TYPE        CLUSTER-IP   EXTERNAL-IP   PORT(S)    AGE\nshop        ${name}    ClusterIP   10.0.0.2     <none>        6443/TCP   1d\n`;
const dumpsAt = (...names) => Object.fromEntries(names.map((name) => [name, DUMP]));

async function load(files, corrections = () => undefined) {
  const folder = scratch(files, onTestFinished);
  const inputs = [{ source: { name: 'case', path: folder } }];
  const keyOf = (name) => path.join(folder, name);
  const loaded = await createLoader().load({
    inputs,
    settings: {},
    corrections: corrections(keyOf),
    now: NOW,
  });
  return select(loaded, SELECTIONS.diagnose);
}

const short = (file) => file.replace('case/', '');
const groupingOf = ({ nodes }) =>
  Object.fromEntries(
    nodes.map(({ name, snapshots }) => [name, snapshots.map(({ label }) => short(label))]),
  );
const grouped = async (files, corrections) => groupingOf(await load(files, corrections));
const contextFiles = ({ snapshots }) =>
  snapshots.map(({ pieces }) => [...new Set(pieces.map(({ file }) => short(file)))]);

describe('nodes', () => {
  test.each([
    ['node/moment', (node, moment) => `${node}/${moment}/conntrack.txt`],
    ['moment/node', (node, moment) => `${moment}/${node}/conntrack.txt`],
    ['one flat folder', (node, moment) => `${node}-${moment}.txt`],
    ['a folder for each node', (node, moment) => `${node}/conntrack_${moment}.out`],
  ])('are told from moments in %s', async (_, place) => {
    const ofNode = (node) => ['before', 'after'].map((moment) => place(node, moment));
    expect(await grouped(dumpsAt(...ofNode('gw1'), ...ofNode('gw2')))).toEqual({
      gw1: ofNode('gw1'),
      gw2: ofNode('gw2'),
    });
  });

  test.each([
    ['round0', 'round1'],
    ['snap-a', 'snap-b'],
  ])('are not made of moments such as %s', async (...moments) => {
    const names = moments.map((moment) => `gw/${moment}/ct`);
    expect(Object.values(await grouped(dumpsAt(...names)))).toEqual([names]);
  });

  test('that have no dump keep their moments apart in one flat folder', async () => {
    const socket = 'tcp ESTAB 0 0 10.0.8.4:41000 10.0.0.2:6443\n';
    const files = {
      'gw-before.txt': `${DUMP}${socket}`,
      'gw-after.txt': `${DUMP}${socket}`,
      'app-before-ss.txt': socket,
      'app-after-ss.txt': socket,
    };
    expect(Object.values(await grouped(files))).toContainEqual([
      'app-before-ss.txt',
      'app-after-ss.txt',
    ]);
  });

  test('keep apart when an IPv6 address moves, which Linux lists first', async () => {
    const listed = (...own) => `eth0 UP ${own.map((host) => `fd00::${host}/64`).join(' ')}\n`;
    const files = {
      ...dumpsAt('gw1/before/ct', 'gw1/after/ct', 'gw2/after/ct'),
      'gw1/before/addr': listed(1, 2),
      'gw1/after/addr': listed(2),
      'gw2/after/addr': listed(1, 3),
    };
    expect(await grouped(files)).toEqual({
      gw1: ['gw1/before/ct', 'gw1/after/ct'],
      gw2: ['gw2/after/ct'],
    });
  });

  test("go by a capture's host before any name", async () => {
    const files = {
      'before.txt': captured('edge', '10:00:00'),
      'after.txt': captured('inner', '10:00:30'),
    };
    expect(await grouped(files)).toEqual({ edge: ['before.txt'], inner: ['after.txt'] });
  });

  test('go by their own addresses before the names of folders', async () => {
    const files = {
      ...dumpsAt('1/ct', '2/ct', '3/ct'),
      '1/addr': addresses('10.0.0.11'),
      '2/addr': addresses('10.0.0.12'),
      '3/addr': addresses('10.0.0.11'),
    };
    expect(Object.values(await grouped(files))).toEqual([['1/ct', '3/ct'], ['2/ct']]);
  });

  test('are not joined by the addresses that Docker and libvirt give to every host', async () => {
    const common = 'docker0 UP 172.17.0.1/16\nvirbr0 UP 192.168.122.1/24\n';
    const files = {
      ...dumpsAt('before/ct', 'after/ct'),
      'before/addr': addresses('10.0.0.11') + common,
      'after/addr': addresses('10.0.0.12') + common,
    };
    expect(Object.keys(await grouped(files))).toHaveLength(2);
  });

  test('stay apart when a floating address moves from one to the other', async () => {
    const files = {
      ...dumpsAt('before/ct', 'after/ct'),
      'before/addr': 'eth0 UP 10.0.0.11/24 10.0.0.1/24\n',
      'after/addr': 'eth0 UP 10.0.0.12/24 10.0.0.1/24\n',
    };
    expect(Object.keys(await grouped(files))).toHaveLength(2);
  });

  test('with names that could be moments are one if they made the same translation', async () => {
    const translated = line({ server: '10.0.0.5:6443' });
    const other = line({ client: '10.9.9.9:1000' });
    expect(
      Object.keys(await grouped({ 'monday.txt': translated, 'tuesday.txt': translated })),
    ).toHaveLength(1);
    expect(
      Object.keys(await grouped({ 'castor.txt': translated, 'pollux.txt': other })),
    ).toHaveLength(2);
  });

  test('take their names from the cluster, and the logs that bear those names', async () => {
    const node = (name, address) => ({
      kind: 'Node',
      apiVersion: 'v1',
      metadata: { name },
      status: { addresses: [{ type: 'InternalIP', address }] },
    });
    const items = [node('worker-a', '10.0.0.11'), node('worker-b', '10.0.0.12')];
    const { nodes } = await load({
      ...dumpsAt('x/ct', 'y/ct'),
      'x/addr': addresses('10.0.0.11'),
      'y/addr': addresses('10.0.0.12'),
      'nodes.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 4),
      'logs/worker-b.log': sample('ovs-vswitchd.log'),
    });
    expect(nodes.map(({ name, logs }) => [name, logs.length])).toEqual([
      ['worker-a', 0],
      ['worker-b', 1],
    ]);
  });

  test('need no dump: a client with only its addresses is a node too', async () => {
    const files = { 'fw/conntrack.txt': DUMP, 'client/addr.txt': addresses('10.0.128.4') };
    expect(await grouped(files)).toEqual({ fw: ['fw/conntrack.txt'], client: ['client/addr.txt'] });
  });
});

describe('order', () => {
  test.each([
    [['before.txt', 'after.txt', 'later.txt']],
    [['good.txt', 'bad.txt']],
    [['dump-2.txt', 'dump-9.txt', 'dump-10.txt']],
    [['1-bad.txt', '2-good.txt']],
    [['before.txt', 'at-030s.txt', 'at-120s.txt', 'after.txt']],
    [['ct-2026-12-24T23-59.txt', 'ct-2026-12-25T00-01.txt']],
  ])('goes by the names %j', async (names) => {
    expect(Object.values(await grouped(dumpsAt(...names)))).toEqual([names]);
  });

  test('goes by times before names', async () => {
    const files = {
      'before.txt': captured('n1', '10:00:30'),
      'after.txt': captured('n1', '10:00:00'),
    };
    expect(await grouped(files)).toEqual({ n1: ['after.txt', 'before.txt'] });
  });

  test('goes by names where one time is local and the other has a zone', async () => {
    const files = {
      ...dumpsAt('before/ct', 'after/ct'),
      'before/when': 'Fri Dec 25 15:30:00 IST 2026\n',
      'after/when': 'Fri Dec 25 10:00:30 UTC 2026\n',
    };
    expect(Object.values(await grouped(files))).toEqual([['before/ct', 'after/ct']]);
  });

  test('takes a time from the date beside a dump', async () => {
    const files = {
      ...dumpsAt('1/ct', '2/ct'),
      '1/when': 'Fri Dec 25 10:00:30 UTC 2026\n',
      '2/when': 'Fri Dec 25 10:00:00 UTC 2026\n',
    };
    expect(Object.values(await grouped(files))).toEqual([['2/ct', '1/ct']]);
  });

  test('within one text is that of its lines', async () => {
    const text = `Broken:\n${line({ server: '10.0.0.5:6443' })}\nAnd then:\n${DUMP}`;
    const { snapshots } = await load({ 'ticket.txt': text });
    expect(snapshots.map(({ dump }) => dump.table.line[0])).toEqual([2, 5]);
  });

  test('has no part in a text that quotes one table in two greps', async () => {
    const text = `TCP:\n${DUMP}\nUDP:\n${line({ protocol: 'udp' })}`;
    expect((await load({ 'ticket.txt': text })).snapshots).toMatchObject([
      { dump: { table: { size: 2 } } },
    ]);
  });
});

describe('context', () => {
  test('serves the dump beside it', async () => {
    const files = {
      ...dumpsAt('before/ct', 'after/ct'),
      'before/r': route('10.0.0.1'),
      'after/r': route('10.0.1.1'),
    };
    expect(contextFiles(await load(files))).toEqual([['before/r'], ['after/r']]);
  });

  test('in one flat folder serves the dump that it is named for', async () => {
    const files = {
      ...dumpsAt('ct-before', 'ct-after'),
      'routes-before': route('10.0.0.1'),
      'routes-after': route('10.0.1.1'),
    };
    expect(contextFiles(await load(files))).toEqual([['routes-before'], ['routes-after']]);
  });

  test('is placed by its own folders, not by those that lead to the incident', async () => {
    const files = {
      ...dumpsAt('new/case-1/1/ct', 'new/case-1/2/ct'),
      'new/case-1/1/r': route('10.0.0.1'),
      'new/case-1/2/r': route('10.0.1.1'),
    };
    expect(contextFiles(await load(files))).toEqual([['new/case-1/1/r'], ['new/case-1/2/r']]);
  });

  test('serves the dump of its moment from a neighbouring folder', async () => {
    const files = {
      ...dumpsAt('before/netfilter/ct', 'after/netfilter/ct'),
      'after/system/when': 'Fri Dec 25 10:00:30 UTC 2026\n',
    };
    expect(contextFiles(await load(files))).toEqual([[], ['after/system/when']]);
  });

  test('of the cluster keeps its own date, which dates no node', async () => {
    const files = {
      'node/ct': DUMP,
      'cluster/svc': service('db'),
      'cluster/when': 'Fri Dec 25 09:00:00 UTC 2026\n',
    };
    const { snapshots, inputs } = await load(files);
    expect(snapshots).toMatchObject([
      { time: undefined, pieces: [{ savedAt: { ms: Date.parse('2026-12-25T09:00Z') } }] },
    ]);
    expect(inputs.filter(({ unused }) => unused)).toEqual([]);
  });

  test("of one node never serves another's dump", async () => {
    const files = { ...dumpsAt('gw1/ct', 'gw2/ct'), 'gw1/r': route('10.0.0.1') };
    expect(contextFiles(await load(files))).toEqual([['gw1/r'], []]);
  });

  test("of the cluster serves every node, at its folder's moment", async () => {
    const files = {
      ...dumpsAt('gw1/before/ct', 'gw1/after/ct', 'gw2/after/ct'),
      'cluster/before/svc': service('old'),
      'cluster/after/svc': service('new'),
    };
    expect(contextFiles(await load(files))).toEqual([
      ['cluster/before/svc'],
      ['cluster/after/svc'],
      ['cluster/after/svc'],
    ]);
  });
});

describe('files', () => {
  test('are taken for what they hold, whatever their names', async () => {
    const { inputs } = await load({
      'a.log': DUMP,
      'conntrack.txt': sample('ovs-vswitchd.log'),
      'dump.txt': route('10.0.0.1'),
    });
    expect(inputs.map(({ takenFor }) => takenFor)).toEqual([['dump'], ['log'], ['routes']]);
  });

  test('that hold a dump and then events serve as both', async () => {
    const text = `$ conntrack -L\n${DUMP}$ conntrack -E\n[DESTROY] ${line({ client: '10.0.128.4:1000' })}`;
    const { inputs, snapshots } = await load({ 'session.txt': text });
    expect(inputs[0].takenFor).toEqual(['dump', 'log']);
    expect(snapshots).toMatchObject([{ dump: { table: { size: 1 } } }]);
  });

  test('of events stand in for a dump only where there is none', async () => {
    const events = { 'events.txt': `[NEW] ${DUMP}` };
    expect((await load(events)).snapshots).toMatchObject([{ dump: { notSnapshot: 'events' } }]);
    expect((await load({ ...events, 'ct.txt': DUMP })).snapshots).toMatchObject([
      { label: 'case/ct.txt' },
    ]);
  });

  test('that are of no use are listed with the reason, and stop nothing', async () => {
    const files = {
      'conntrack.txt': DUMP,
      'cut.gz': Buffer.from([0x1f, 0x8b, 8]),
      'notes.md': `We saw this:\n${DUMP}`,
      'picture.png': Buffer.alloc(5000, 1),
      'shopping.txt': 'milk\n',
      'table.conntrack.unfinished': DUMP,
    };
    const { inputs, snapshots } = await load(files);
    expect(inputs.map(({ unused }) => unused?.code)).toEqual([
      undefined,
      'damaged',
      'quotes-entries',
      'not-text',
      'not-recognized',
      'unfinished',
    ]);
    expect(snapshots).toHaveLength(1);
  });
});

describe('a correction', () => {
  const FILES = dumpsAt('1.txt', '2.txt', '3.txt');

  test.each([
    ['removes a file', (key) => ({ removed: [key('2.txt')] }), [['1.txt', '3.txt']]],
    [
      'gives an order',
      (key) => ({ order: [key('3.txt'), key('1.txt')] }),
      [['3.txt', '2.txt', '1.txt']],
    ],
    [
      'gives a node',
      (key) => ({ nodes: { [key('2.txt')]: 'other' } }),
      [['1.txt', '3.txt'], ['2.txt']],
    ],
    [
      'gives times',
      (key) => ({
        times: Object.fromEntries(
          [3, 2, 1].map((number, index) => [key(`${number}.txt`), `2026-12-25T10:0${index}:00Z`]),
        ),
      }),
      [['3.txt', '2.txt', '1.txt']],
    ],
  ])('%s', async (_, corrections, expected) => {
    expect(Object.values(await grouped(FILES, corrections))).toEqual(expected);
  });
});
