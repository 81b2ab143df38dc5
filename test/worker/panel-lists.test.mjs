import { expect, test } from 'vitest';
import { VERDICTS } from '../../src/core';
import { FIRST_QUERY } from '../../src/protocol/saved-state';
import { line, lines } from '../support/core.mjs';
import { fixture, sample } from '../support/files.mjs';
import { CLUSTER, onDisk, openPanel, texts } from '../support/panel.mjs';

const analysisOf = (text, more = {}) => openPanel('analyze', texts({ dump: text, ...more }));
const comparisonOf = (before, after) => openPanel('compare', texts({ before, after }));

test('entries sort by value, not by text', async () => {
  const panel = await analysisOf(
    line({ dialled: '198.51.100.1:80', timeout: 50 }) +
      line({ dialled: '10.96.0.10:53', timeout: 9 }) +
      'tcp 6 29 ESTABLISHED src=fd00::1 dst=fd00::2 sport=1 dport=22 src=fd00::2 dst=fd00::1 sport=22 dport=1\n' +
      line({ dialled: '10.96.0.9:443' }),
  );
  const timeouts = panel.page({ sort: 'timeout', descending: true }).rows.map((row) => row.timeout);
  expect(timeouts).toEqual(['431999', '50', '29', '9']);
  expect(panel.page({ sort: 'destination' }).rows.map((row) => row.destination.address)).toEqual([
    '10.96.0.9:443',
    '10.96.0.10:53',
    '198.51.100.1:80',
    '[fd00::2]:22',
  ]);
});

test('the grouped list holds every flow once, worst first, and finds each again', async () => {
  const panel = await comparisonOf(
    fixture('busy/vip-deleted/before.txt'),
    fixture('busy/vip-deleted/after.txt'),
  );
  const query = { ...FIRST_QUERY, verdicts: VERDICTS };
  const { rows, matches } = panel.page(query);
  expect(rows.slice(0, 2)).toMatchObject([
    { service: '10.96.0.16:443/tcp' },
    { verdict: 'broken' },
  ]);
  const total = panel.overview.shown.verdicts.reduce((sum, { count }) => sum + count, 0);
  expect(new Set(rows.flatMap((row) => row.id ?? [])).size).toBe(total);
  const isLost = (row, index) => row.kind === 'flow' && panel.api.indexOf(query, row.id) !== index;
  expect(rows.filter(isLost)).toEqual([]);
  const folded = panel.page({ ...query, folding: { open: false, toggled: [] } });
  expect(folded.total).toBe(rows.length - matches);
});

test('a row shows just the new port where the address stayed', async () => {
  const shiftTo = async (seenAs) => {
    const panel = await comparisonOf(line({ seenAs: '192.0.2.1:1000' }), line({ seenAs }));
    return panel.page().rows.at(-1).shift;
  };
  expect(await shiftTo('192.0.2.1:2000')).toMatchObject({ from: '192.0.2.1:1000', onlyPort: 2000 });
  expect(await shiftTo('192.0.2.2:2000')).toMatchObject({
    to: '192.0.2.2:2000',
    onlyPort: undefined,
  });
});

test('a page counts the matches that the verdict toggles hide', async () => {
  const panel = await comparisonOf(sample('before.txt'), sample('after.txt'));
  const { matches, byVerdict } = panel.page({ filter: 'verdict == gone' });
  const gone = panel.overview.shown.verdicts.find(({ verdict }) => verdict === 'gone');
  expect(matches).toBe(0);
  expect(byVerdict).toMatchObject({ gone: gone.count, broken: 0 });
  expect(gone.count).toBeGreaterThan(0);
});

test('a mistake in a filter comes with its place in the text', async () => {
  const panel = await analysisOf(line());
  expect(panel.page({ filter: 'tcp and zoen == 7' }).mistake).toMatchObject({
    offset: 8,
    length: 4,
  });
});

test('the bars count what matches the filter, and each narrows it', async () => {
  const panel = await analysisOf(fixture('busy/zone0-flushed/after.txt'));
  const filter = 'udp or zone == 7';
  const { matches, total, breakdowns } = panel.api.shares(filter);
  expect(matches).toBe(panel.page({ filter }).matches);
  expect(total).toBe(1699);
  for (const bar of breakdowns.flatMap(({ bars }) => bars)) {
    expect(panel.page({ filter: bar.filter }).matches, bar.filter).toBe(bar.count);
  }
});

test('a text of two dumps is two snapshots, of which either can be listed', async () => {
  const panel = await analysisOf(`${sample('before.txt')}then:\n${sample('after.txt')}`);
  expect(panel.page().matches).toBe(16);
  panel.focus(panel.overview.tracks[0].snapshots[0].key);
  expect(panel.page().matches).toBe(18);
});

test('the fix of a finding has a command for each of its entries', async () => {
  const toBackend = (server) => (index) => ({
    protocol: 'udp',
    unreplied: true,
    client: `10.0.1.1:${2000 + index}`,
    dialled: '10.96.0.10:53',
    server,
  });
  const panel = await openPanel('analyze', [
    ...texts({
      dump: lines(50, toBackend('10.244.4.96:53')) + line(toBackend('10.244.4.97:53')(50)),
    }),
    ...texts({ endpoints: 'NAME ENDPOINTS AGE\ndns 10.244.4.97:53 9d\n' }, 'endpoints'),
  ]);
  const { first: cause } = panel.overview.diagnosis;
  expect(cause).toMatchObject({ code: 'stale-backend', hasFix: true });
  const { text, about } = panel.api.fix(cause.index);
  expect(text.split('\n')).toHaveLength(50);
  expect(about).toBe('50 commands');
  expect(panel.page({ filter: cause.listings[0].filter }).matches).toBe(50);
});

test('a connection is followed through its zones in the order of its translations', async () => {
  const panel = await analysisOf(
    line({ dialled: '10.0.0.5:6443', seenAs: '192.0.2.1:46122', zone: 3 }) +
      line({ client: '10.7.7.7:7' }) +
      line({ server: '10.0.0.5:6443', zone: 2 }) +
      line({ zone: 9 }),
  );
  const { entries } = panel.api.detail(0);
  expect(entries.map(({ label }) => label)).toEqual(['zone 9', 'zone 2', 'zone 3']);
  expect(entries.map(({ isOtherHop }) => isOtherHop)).toEqual([true, true, false]);
  expect(panel.api.detail(1).trace).toBeUndefined();
});

test('a failing connection has names, and a trace over both nodes that stops before its pod', async () => {
  const panel = await openPanel('diagnose', onDisk(CLUSTER));
  panel.focus(panel.overview.tracks[0].snapshots[1].key);
  const [row] = panel.page({ filter: 'reply.src == 10.244.2.225 and state == SYN_SENT' }).rows;
  expect(row).toMatchObject({
    destination: { name: 'shop/db' },
    translations: [{ kind: 'DNAT', to: { name: 'shop/db-zdwdg' } }],
  });
  const [request, ...later] = panel.api.detail(row.id).trace.legs;
  expect(request).toMatchObject({ nodes: ['node-a', 'node-b'], end: 'stops' });
  expect(later).toEqual([]);
  const shown = request.steps.filter(({ isFolded }) => !isFolded);
  expect(shown.at(0)).toMatchObject({ step: 'nat', lines: { 0: { line: 84 } } });
  expect(shown.at(-1)).toMatchObject({ node: 'node-b', step: 'route', outcome: 'stops' });
  expect(shown.map(({ outcome }) => outcome)).not.toContain('passes');
});

test('finding nothing is no all-clear while checks could not run', async () => {
  const { diagnosis } = (await analysisOf(line())).overview;
  expect(diagnosis).toMatchObject({ tone: 'doubt', first: undefined, told: [{ line: 1 }] });
  expect(diagnosis.checks.find(({ ran }) => !ran).remark).toMatch(/^needs /);
});

test('the commands for what is listed delete those entries alone', async () => {
  const { api } = await analysisOf(line() + line({ client: '10.7.7.7:7' }));
  const { text, about } = api.deletion({ ...FIRST_QUERY, filter: '10.7.7.7' });
  expect(text).toMatch(/^conntrack -D -p tcp -s 10\.7\.7\.7 .*$/);
  expect(about).toBe('1 command');
});

test('a flag may be typed as conntrack prints it', async () => {
  const panel = await analysisOf(line() + line({ client: '10.7.7.7:7', unreplied: true }));
  expect(panel.page({ filter: '[UNREPLIED]' }).rows).toMatchObject([{ id: 1 }]);
});
