import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sample, scratch, sosreport } from '../support/files.mjs';
import { CLUSTER, onDisk, openPanel, texts } from '../support/panel.mjs';

const before = sample('before.txt');
const after = sample('after.txt');
const log = sample('ovs-vswitchd.log');
const PAIR = { 'before.txt': before, 'after.txt': after };

const broken = ({ overview }) => overview.shown.verdicts[0].count;
const fileNamed = ({ overview }, name) => overview.inputs.files.find(({ file }) => file === name);

test('files are taken for what they hold, in whatever order they are given', async () => {
  const panel = await openPanel(
    'compare',
    texts({ 'a.log': log, 'after.txt': after, 'before.txt': before }),
  );
  expect(panel.order()).toEqual([['before', 'after']]);
  expect(fileNamed(panel, 'a.log')).toMatchObject({ isUsed: true, takenFor: 'log' });
  expect(panel.overview.shown.flushes[0].evidence[0]).toMatchObject({ file: 'a.log', line: 6 });
});

test.each([
  [
    'a log that is gone',
    { source: { name: 'bad', path: '/no/such/file' }, role: 'log' },
    /no such file/,
  ],
  [
    'a binary log',
    { source: { name: 'bad', text: '\0\x01\x02'.repeat(999) }, role: 'log' },
    /text/,
  ],
  [
    'a list of no endpoints',
    { source: { name: 'bad', text: 'error: forbidden' }, role: 'endpoints' },
    /endpoint/,
  ],
  [
    'a paste that was closed',
    { source: { name: 'bad', text: '' }, lost: 'It was closed.' },
    /It was closed/,
  ],
])('%s is listed as not used, and the result stays', async (_, bad, why) => {
  const panel = await openPanel('compare', [...texts(PAIR), bad]);
  expect(broken(panel)).toBe(9);
  expect(fileNamed(panel, 'bad')).toMatchObject({
    isUsed: false,
    about: expect.stringMatching(why),
  });
});

test('with one dump left a comparison lists it, and with none it still lists its inputs', async () => {
  const panel = await openPanel('compare', texts({ 'before.txt': before, 'a.log': log }));
  expect(panel.overview).toMatchObject({
    shown: { kind: 'snapshot' },
    lack: expect.stringContaining('only one dump'),
  });
  await panel.reopen({ inputs: texts({ 'a.log': log }) });
  expect(panel.overview).toMatchObject({
    shown: undefined,
    lack: expect.stringContaining('No dump'),
  });
  expect(fileNamed(panel, 'a.log')).toBeDefined();
});

test('sosreports go by their times, and not by the letters that end their names', async () => {
  const first = 'sosreport-node1-2026-12-25-xkqpzrm';
  const second = 'sosreport-node1-2026-12-25-bdwnhta';
  const folder = scratch(
    {
      ...sosreport(first, { dump: before, time: '2026-12-25T10:46:26Z' }),
      ...sosreport(second, { dump: after, time: '2026-12-25T10:46:29Z' }),
    },
    onTestFinished,
  );
  const panel = await openPanel(
    'compare',
    [second, first].flatMap((name) => onDisk(path.join(folder, name))),
  );
  expect(panel.order()).toEqual([['10:46:26 UTC', '10:46:29 UTC']]);
  expect(panel.overview.shown.before.title).toBe('…xkqpzrm');
});

test('three dumps go by their names, and can be put in another order', async () => {
  const panel = await openPanel('compare', texts({ 'later.txt': after, ...PAIR }));
  expect(panel.order()).toEqual([['before', 'after', 'later']]);
  await panel.reopen({ corrections: { order: ['before.txt', 'later.txt', 'after.txt'] } });
  expect(panel.order()).toEqual([['before', 'later', 'after']]);
});

test('the two dumps of one paste can change places', async () => {
  const panel = await openPanel('compare', texts({ paste: `${after}and earlier:\n${before}` }));
  expect(broken(panel)).toBe(0);
  await panel.reopen({ corrections: { order: panel.overview.shown.keys.toReversed() } });
  expect(broken(panel)).toBe(9);
});

test('a typed time belongs to its snapshot, and changes no other step', async () => {
  const dumps = Object.fromEntries(
    [before, before, before, after].map((text, index) => [`dump-${index}`, text]),
  );
  const times = { 'dump-2': '2026-12-25T10:46:26Z', 'dump-3': '2026-12-25T10:46:29Z' };
  const panel = await openPanel('compare', texts(dumps), { corrections: { times } });
  expect(panel.overview.shown).toMatchObject({
    keys: ['dump-2', 'dump-3'],
    interval: { seconds: 3 },
  });
  panel.focus('dump-0', 'dump-1');
  expect(panel.overview.shown.before.time).toBeUndefined();
});

test('an empty table in one namespace of a sosreport is a table', async () => {
  const netns = (text) => ({
    'sos_commands/conntrack/namespaces/blue/ip_netns_exec_blue_conntrack_-L_-o_extended': text,
  });
  const folder = scratch(
    {
      ...sosreport('sosreport-1', { dump: '', time: '2026-12-25T10:46:26Z', files: netns(before) }),
      ...sosreport('sosreport-2', { dump: '', time: '2026-12-25T10:46:29Z', files: netns('') }),
    },
    onTestFinished,
  );
  const panel = await openPanel(
    'compare',
    [1, 2].flatMap((number) => onDisk(path.join(folder, `sosreport-${number}`))),
  );
  expect(panel.overview.inputs.choices.namespaces).toEqual(['blue']);
  await panel.reopen({ settings: { namespace: 'blue' } });
  expect(panel.overview.shown).toMatchObject({
    before: { size: '18 entries' },
    after: { size: '0 entries' },
  });
});

test('a snapshot can be given to another node, and a file in a folder left out', async () => {
  const panel = await openPanel('diagnose', onDisk(CLUSTER));
  expect(panel.order()).toEqual([
    ['before', 'after'],
    ['before', 'after'],
  ]);
  expect(panel.overview.inputs.contents.slice(0, 2)).toEqual(['2 nodes', '4 snapshots']);

  const routes = fileNamed(panel, 'sample-cluster/node-a/after/ip-route.txt');
  const [{ key }] = panel.overview.tracks[1].snapshots;
  await panel.reopen({ corrections: { removed: [routes.key], nodes: { [key]: 'node-c' } } });
  expect(fileNamed(panel, routes.file).isUsed).toBe(false);
  expect(panel.overview.tracks.map(({ node }) => node).sort()).toEqual([
    'node-a',
    'node-b',
    'node-c',
  ]);
});

test('text that is not saved yet counts, for a file in a folder too', async () => {
  const folder = scratch(PAIR, onTestFinished);
  const panel = await openPanel('compare', onDisk(folder));
  expect(broken(panel)).toBe(9);
  await panel.reopen({ unsaved: { [path.join(folder, 'after.txt')]: before } });
  expect(broken(panel)).toBe(0);
});

test.each([
  ['before.txt', 17],
  ['a.log', 6],
])('a link into %s follows its line through an edit', async (file, line) => {
  const files = { ...PAIR, 'a.log': log };
  const panel = await openPanel('compare', texts(files));
  const anchor = panel.api.anchorAt({ file, line });
  const findIn = async (text) => {
    await panel.reopen({ inputs: texts({ ...files, [file]: text }) });
    return panel.api.findAnchor(anchor, { file, line });
  };
  expect(await findIn(`one\ntwo\n${files[file]}`)).toBe(line + 2);
  expect(
    await findIn(
      files[file]
        .split('\n')
        .toSpliced(line - 1, 1)
        .join('\n'),
    ),
  ).toBeUndefined();
});

test('a snapshot is removed with its context, which passes to no other dump', async () => {
  const files = { 't1/conntrack.txt': before, 't2/conntrack.txt': after };
  const rules = '*nat\n:PREROUTING ACCEPT [0:0]\nCOMMIT\n';
  const folder = scratch({ ...files, 't1/iptables-save.txt': rules }, onTestFinished);
  const panel = await openPanel('diagnose', onDisk(folder));
  const [{ key }, kept] = panel.overview.tracks[0].snapshots;
  await panel.reopen({ corrections: { removedSnapshots: [key] } });
  expect(panel.overview.tracks[0].snapshots).toMatchObject([{ key: kept.key }]);
  const used = panel.overview.inputs.files.filter(({ isUsed }) => isUsed);
  expect(used.map(({ short }) => short)).toEqual(['t2/conntrack.txt']);
});

test('long names keep the part that tells them apart', async () => {
  const stem = 'sosreport-worker-3-prod-example-com-04123456-2026-12-25';
  const names = [`${stem}-xkqjmwp`, `${stem}-bdwzrtn`];
  const folder = scratch(
    {
      ...sosreport(names[0], { dump: before, time: '2026-12-25T10:46:26Z' }),
      ...sosreport(names[1], { dump: after, time: '2026-12-25T10:46:29Z' }),
    },
    onTestFinished,
  );
  const inputs = names.flatMap((name) => onDisk(path.join(folder, name)));
  const { shown, inputs: read } = (await openPanel('compare', inputs)).overview;
  expect([shown.before.title, shown.after.title]).toEqual(['…xkqjmwp', '…bdwzrtn']);
  const { short } = read.files.find(({ file }) => file === shown.after.start.file);
  expect(short).toMatch(/^…bdwzrtn\/[^/]+$/);
});

test('a table that conntrack counted as empty is no problem with the inputs', async () => {
  const empty = 'conntrack v1.4.7 (conntrack-tools): 0 flow entries have been shown.\n';
  const { overview } = await openPanel('compare', texts({ ...PAIR, 'after.txt': empty }));
  expect(overview.shown.after.size).toBe('0 entries');
  expect(overview.inputs.problems).toEqual([]);
});

test('a file of nothing but NULs is no empty dump', async () => {
  const panel = await openPanel('compare', texts({ ...PAIR, lost: '\0'.repeat(2000) }));
  expect(panel.order()).toEqual([['before', 'after']]);
  expect(fileNamed(panel, 'lost').isUsed).toBe(false);
});
